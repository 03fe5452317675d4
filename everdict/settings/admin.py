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

_HUE = 277
_SHADES = {
    **{"50": (96, 0.018), "100": (93, 0.034), "200": (87, 0.065), "300": (79, 0.115), "400": (70, 0.16)},
    **{"500": (66, 0.18), "600": (51, 0.24), "700": (46, 0.23), "800": (40, 0.19), "900": (36, 0.14)},
    "950": (26, 0.09),
}

UNFOLD = {
    "SITE_TITLE": "Everdict",
    "SITE_HEADER": "Everdict",
    "SITE_SYMBOL": "balance",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/everdict/icon.svg"}],
    "STYLES": ["/static/everdict/admin.css"],
    "SCRIPTS": ["/static/everdict/admin.js"],
    "COLORS": {
        "primary": {step: f"oklch({light}% {chroma} {_HUE})" for step, (light, chroma) in _SHADES.items()}
    },
}
