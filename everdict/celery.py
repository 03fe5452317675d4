"""The Celery app: `celery -A everdict worker` and `celery -A everdict beat`."""

import os
import sys
from pathlib import Path

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "everdict.settings.core")

from django.conf import settings

app = Celery("everdict")

# Celery puts the working directory first on the path, where a user's `evaluation` folder would hide ours.
if Path.cwd() != Path(__file__).resolve().parent.parent:
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]

app.conf.update(
    broker_url=settings.BROKER_URL or "memory://localhost/",
    broker_transport_options={"socket_connect_timeout": 2}
    if settings.CLUSTER
    else {"polling_interval": 0.05},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    beat_scheduler="schedules.clock.beat:Clock",
    task_default_queue="default",
    task_ignore_result=True,
    # A message is only a hint, so it may be lost: the sweeper sends another.
    task_publish_retry=False,
    # A run's calls share one event loop, so a thread for each run is enough.
    worker_pool="threads",
    worker_concurrency=16,
    # In memory, Celery acknowledges only every two seconds, and would stall on a small window.
    worker_prefetch_multiplier=1 if settings.CLUSTER else 256,
    worker_enable_remote_control=settings.CLUSTER,
    worker_hijack_root_logger=False,
    CELERY_DB_REUSE_MAX=10_000,
)
app.autodiscover_tasks()
