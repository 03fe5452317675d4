from celery import shared_task
from django.conf import settings
from django.db import close_old_connections

from evaluation.retention import pruning
from everdict.workspaces.models import Workspace


@shared_task(name="evaluation.prune")
def prune() -> None:
    """Its periodic task outlives the setting, so this asks again."""
    close_old_connections()
    for workspace in Workspace.objects.all() if settings.RETENTION_DAYS else ():
        pruning.drop(workspace, settings.RETENTION_DAYS)
