"""Settings for the admin."""

# Ours comes first, so that its templates replace Unfold's, as Unfold's replace Django's.
ADMIN_APPS = [
    "everdict.admin",
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.messages",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["everdict.admin.tags", "schedules.template_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
LOGOUT_REDIRECT_URL = "admin:login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]

_STEPS = (50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 950)
_LIGHTNESS = (96, 93, 87, 79, 70, 66, 51, 46, 40, 36, 26)
_CHROMA = (0.02, 0.03, 0.07, 0.12, 0.16, 0.18, 0.24, 0.23, 0.19, 0.14, 0.09)
_INDIGO = {
    str(step): f"oklch({lightness}% {chroma} 277)"
    for step, lightness, chroma in zip(_STEPS, _LIGHTNESS, _CHROMA, strict=True)
}

UNFOLD = {
    "SITE_TITLE": "Everdict",
    "SITE_HEADER": "Everdict",
    "SITE_SYMBOL": "balance",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/everdict/icon.svg"}],
    "STYLES": ["/static/everdict/admin.css"],
    "SCRIPTS": ["/static/everdict/admin.js"],
    "COLORS": {"primary": _INDIGO},
}
