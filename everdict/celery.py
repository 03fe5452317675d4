"""The Celery app: `celery -A everdict worker` and `celery -A everdict beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "everdict.settings")

from django.conf import settings

app = Celery("everdict")
app.conf.update(
    broker_url=settings.BROKER_URL or "memory://",
    broker_transport_options={"socket_connect_timeout": 2}
    if settings.CLUSTER
    else {"polling_interval": 0.01},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    task_default_queue="default",
    task_ignore_result=True,
    # A message is only a hint, so it may be lost: the sweeper sends another.
    task_publish_retry=False,
    # A run's calls share one event loop, so a thread for each run is enough.
    worker_pool="threads",
    worker_concurrency=16,
    worker_prefetch_multiplier=1,
    worker_hijack_root_logger=False,
    CELERY_DB_REUSE_MAX=10_000,
)
app.autodiscover_tasks()
