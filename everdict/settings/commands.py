"""Settings for the commands that serve no pages and run no clock."""

from django.apps import AppConfig

from everdict.settings import core
from everdict.settings.core import *  # noqa: F403


class BeatOnDemand(AppConfig):
    """django-celery-beat's models import all of Celery, so they wait until a command changes their rows."""

    name = "django_celery_beat"
    default_auto_field = "django.db.models.AutoField"

    def import_models(self) -> None:
        assert self.apps
        self.models = self.apps.all_models[self.label]


INSTALLED_APPS = [
    f"{__name__}.BeatOnDemand" if app == BeatOnDemand.name else app for app in core.INSTALLED_APPS
]
