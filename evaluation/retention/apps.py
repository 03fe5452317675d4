from django.apps import AppConfig
from django.conf import settings


class RetentionConfig(AppConfig):
    name = "evaluation.retention"

    def ready(self) -> None:
        from schedules import duties

        if settings.RETENTION_DAYS:
            duties.housekeeping("evaluation.prune", every=3600)
