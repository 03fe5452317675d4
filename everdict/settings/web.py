"""Settings for serving pages and the API."""

from urllib.parse import urlsplit

from everdict.loopback import is_loopback
from everdict.settings import admin, core

INSTALLED_APPS = [
    *admin.ADMIN_APPS,
    *core.INSTALLED_APPS,
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "everdict.api.no_auth.guard",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
ROOT_URLCONF = "everdict.urls"
WSGI_APPLICATION = "everdict.wsgi.application"

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # Files are served from the installed packages, with nothing to collect.

# Links are built from PUBLIC_URL, and a foreign host name gains nothing without a key or a login.
ALLOWED_HOSTS = core.env.list("EVERDICT_ALLOWED_HOSTS", default=[]) or ["*"]

_public = urlsplit(core.PUBLIC_URL)
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
# HSTS for subdomains, and its preloading, are for the owner of the whole domain to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_REDIRECT_EXEMPT = [r"^(health|metrics)$"]  # Probes reach each process directly.
elif is_loopback(_public.hostname or ""):
    # These ask for TLS, which traffic that stays on the machine does not need.
    SILENCED_SYSTEM_CHECKS += ["security.W004", "security.W008", "security.W012", "security.W016"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        f"everdict.api.authentication.{name}" for name in ("Key", "Login", "Nobody")
    ],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "everdict.api.wire.AlwaysJson",
    "DEFAULT_PARSER_CLASSES": ["everdict.api.wire.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["everdict.api.wire.JsonRenderer"],
    "DEFAULT_SCHEMA_CLASS": "everdict.api.schema.AutoSchema",
    "EXCEPTION_HANDLER": "everdict.api.failures.handle",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Everdict",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/",
    "POSTPROCESSING_HOOKS": ["everdict.api.schema.add_components"],
}
