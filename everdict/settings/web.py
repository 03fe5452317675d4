"""Settings for serving pages and the API."""

from everdict.settings import core

INSTALLED_APPS = [*core.INSTALLED_APPS, "django.contrib.sessions", "django.contrib.staticfiles"]
ROOT_URLCONF = "everdict.urls"
STATIC_URL = "/static/"
