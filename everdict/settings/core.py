"""What every process needs. Workers and beat load only this."""

from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from everdict import home, logs

env = environ.Env()

HOME: Path = home.create(env.str("EVERDICT_HOME", "") or "~/.everdict")
BROKER_URL: str = env.str("EVERDICT_BROKER_URL", "")
CLUSTER = bool(BROKER_URL)
DRAIN_SECONDS: float = env.float("EVERDICT_DRAIN_SECONDS", 20.0)
PUBLIC_URL: str = env.str("EVERDICT_PUBLIC_URL", "http://127.0.0.1:8787").rstrip("/")

_retention: str = env.str("EVERDICT_RETENTION_DAYS", "") or "0"
if not (_retention.isdecimal() and len(_retention) <= 5):
    raise ImproperlyConfigured("EVERDICT_RETENTION_DAYS must be a whole number of days, such as 90.")
RETENTION_DAYS = int(_retention)

SECRET_KEY: str = env.str("EVERDICT_SECRET_KEY", "")
if CLUSTER and not SECRET_KEY:
    raise ImproperlyConfigured(
        "EVERDICT_BROKER_URL is set but EVERDICT_SECRET_KEY is not. "
        "Give every process of the cluster the same long random value."
    )
SECRET_KEY = SECRET_KEY or home.secret_key(HOME)

_database: dict[str, Any] = (
    env.db_url("EVERDICT_DATABASE_URL")
    if env.str("EVERDICT_DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "everdict.sqlite3"}
)
_OPTIONS: dict[str, dict[str, object]] = {
    "django.db.backends.sqlite3": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    },
    "django.db.backends.postgresql": {
        "connect_timeout": 10,
        # A frozen process must not keep its row locks for longer than its lease.
        "options": "-c idle_in_transaction_session_timeout=15s",
    },
}
if _database.get("ENGINE") not in _OPTIONS:
    raise ImproperlyConfigured("EVERDICT_DATABASE_URL must start with postgres:// or sqlite://.")
_database["OPTIONS"] = _OPTIONS[_database["ENGINE"]] | _database.get("OPTIONS", {})
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "everdict.workspaces",
    "everdict.spend",
    "everdict.providers",
    "everdict.alerts",
    "schedules",
    "evaluation.catalog",
    "evaluation.scorecards",
    "evaluation.comparison",
    "evaluation.traces",
    "evaluation.reports",
    "evaluation.retention",
    "chores",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django_celery_beat",
]

USE_I18N = False
TIME_ZONE = "UTC"

LOGGING_CONFIG = None  # Django's own set-up imports its error pages, to mail them to admins.
logs.configure(env.str("EVERDICT_LOG_LEVEL", "WARNING").upper())
