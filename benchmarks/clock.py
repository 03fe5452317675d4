"""The clock under load: 10,000 schedules, 1,000 due at once, one edit a second, and what idling costs.

python -m benchmarks.clock [--cluster] [--schedules 10000] [--due 1000]
"""

import argparse
import os
import tempfile
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import django
import psutil

from tests.installation import Installation
from tests.projects import project, write
from tests.servers.databases import Postgres, Redis
from tests.servers.mock import Mock
from tests.waiting import wait_for

IDLE_SECONDS = 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cluster", action="store_true", help="PostgreSQL, Redis, a beat and two workers")
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--due", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        env = cluster_settings(stack) if options.cluster else {}
        install = stack.enter_context(Installation(folder, **env))
        for command in (
            ["migrate"],
            ["apply", write(folder, project(stack.enter_context(Mock()).url, count=1))],
        ):
            assert (result := install.run(*command)).code == 0, result.err
        os.environ |= install.env | {"DJANGO_SETTINGS_MODULE": "everdict.settings.core"}
        django.setup()
        seed(options.schedules)
        if options.cluster:
            processes = [
                install.spawn("celery", "-A", "everdict", "beat"),
                install.worker(),
                install.worker(),
            ]
        else:
            processes = [install.start("serve", "--port", 0)]
        wait_for(lambda: install.query("SELECT 1 FROM schedules_presence WHERE part = 'clock'"), every=0.2)
        print(f"Idle with {options.schedules:,} schedules: {idle_share(processes):.2%} of a core")
        before = cpu_seconds(processes)
        burst(options.due)
        each = (cpu_seconds(processes) - before) / options.due
        print(f"CPU for each run, without the database's: {each * 1000:.0f} ms")


def cluster_settings(stack):
    """The environment for a PostgreSQL and a Redis that last as long as `stack`."""
    postgres = stack.enter_context(Postgres(durable=True))
    return {
        "EVERDICT_DATABASE_URL": postgres.url(postgres.new_database()),
        "EVERDICT_BROKER_URL": stack.enter_context(Redis()).url,
        "EVERDICT_SECRET_KEY": "k" * 64,
    }


def seed(count):
    """Copies of the project's schedule, each with its beat row, that are not due for half a year."""
    from django.db import transaction

    from schedules import periodic
    from schedules.models import Schedule

    columns = Schedule.objects.values().get() | {
        "id": None,
        "next_fire_at": datetime.now(UTC) + timedelta(days=180),
    }
    Schedule.objects.update(next_fire_at=columns["next_fire_at"])
    zones = "UTC", "Asia/Seoul", "America/New_York", "Europe/Berlin"
    copies = [
        Schedule(
            **columns
            | {"key": f"s{n}", "name": f"s{n}", "cron": f"{n % 60} {n % 23} 1 1 *", "timezone": zones[n % 4]}
        )
        for n in range(count - 1)
    ]
    with transaction.atomic():
        for schedule in Schedule.objects.bulk_create(copies, batch_size=500):
            periodic.mirror(schedule)


def idle_share(processes):
    time.sleep(3)
    before, began = cpu_seconds(processes), time.monotonic()
    time.sleep(IDLE_SECONDS)
    return (cpu_seconds(processes) - before) / (time.monotonic() - began)


def cpu_seconds(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def burst(due):
    from schedules.models import Run, Schedule, Status

    moment = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=4)
    Schedule.objects.filter(pk__in=Schedule.objects.order_by("-pk").values("pk")[:due]).update(
        next_fire_at=moment
    )
    over = threading.Event()
    editor = threading.Thread(target=edit, args=[over])
    editor.start()
    try:
        wait_for(lambda: Run.objects.count() == due)
        print(f"{due:,} runs stored {time.time() - moment.timestamp():.2f} s after their time")
        wait_for(lambda: Run.objects.filter(status=Status.SUCCEEDED).count() == due, timeout=300, every=0.2)
        print(f"All of them, one trial each, succeeded after {time.time() - moment.timestamp():.1f} s")
    finally:
        over.set()
        editor.join()


def edit(over):
    from everdict.workspaces.access import Actor, Role
    from schedules import editing
    from schedules.models import Schedule

    for schedule in Schedule.objects.order_by("pk")[:300]:
        editing.update(Actor(schedule.workspace, Role.MEMBER), schedule, {"cron": "0 0 29 2 *"})
        if over.wait(1):
            return


if __name__ == "__main__":
    main()
