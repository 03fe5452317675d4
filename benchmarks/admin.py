"""Times every admin page on a workspace with 1,000 scorecards and 1,000,000 trials.

    python -m benchmarks.admin [--scorecards 1000] [--cases 500]

Two real runs, the second a regression, are copied to make up the rest. A page is timed from request
to last byte inside the process, and its figure is the median of five.
"""

import argparse
import os
import statistics
import tempfile
import time
import uuid
from datetime import timedelta
from pathlib import Path

TARGET_MS = 300
TRIALS = 2
SCHEDULES = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scorecards", type=int, default=1000)
    parser.add_argument("--cases", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"EVERDICT_HOME": home, "DJANGO_SETTINGS_MODULE": "everdict.settings"}
        import django

        django.setup()
        fill(Path(home), options.scorecards, options.cases)
        report()


def fill(home: Path, scorecards: int, cases: int) -> None:
    from everdict import database
    from everdict.workspaces.access import Actor, Role, open_workspace
    from everdict.workspaces.sections import SECTIONS
    from schedules.models import Schedule
    from tests.admin.furnishing import furnish, work
    from tests.servers.mock import Mock

    database.prepare()
    actor = Actor(open_workspace("default"), Role.OPERATOR)
    with Mock() as server:
        furnish(actor, server, home)
        rows = [
            {"id": f"n{n}", "task": f"Task {n}", "expected": "o", "tags": [f"t{n % 8}"]} for n in range(cases)
        ]
        graders = [{"id": "contains", "config": {"value": "broken", "negate": True}}]
        SECTIONS["datasets"].save(actor, {"id": "large", "cases": rows, "graders": graders})
        SECTIONS["views"].save(actor, {"id": "all", "dimensions": ["schedule", "harness_version"]})
        payload = {"dataset": "large", "harness": "private", "trials": TRIALS}
        for number in range(SCHEDULES):
            SECTIONS["schedules"].save(
                actor, {"name": f"large{number}", "cron": "0 3 * * *", "scorecard": payload}
            )
        schedules = list(Schedule.objects.filter(name__startswith="large"))
        runs = [work(actor, server, schedules[0], state) for state in ("", "broken")]
    for number in range(scorecards - len(runs)):
        copy(runs[number % 2].pk, schedules[number % SCHEDULES], timedelta(days=1 + number // SCHEDULES))


def copy(run_id: uuid.UUID, schedule: object, age: timedelta) -> None:
    from django.db import connection, transaction

    from evaluation.comparison.models import Review
    from evaluation.scorecards.models import Scorecard, StoredTally, Trial
    from schedules.models import Run

    def again(row, **columns):
        for name, value in {"pk": None, **columns}.items():
            setattr(row, name, value)
        row.save(force_insert=True)
        return row

    run, source = Run.objects.get(pk=run_id), Scorecard.objects.get(run=run_id)
    at, original = run.created_at - age, source.pk
    names = ", ".join(field.column for field in Trial._meta.fields if field.name not in ("id", "scorecard"))
    with transaction.atomic(), connection.cursor() as cursor:
        run = again(run, pk=uuid.uuid4(), schedule=schedule, scheduled_for=at)
        scorecard = again(source, run=run)
        again(StoredTally.objects.get(pk=original), scorecard=scorecard)
        again(Review.objects.get(pk=original), scorecard=scorecard, schedule=schedule, answered_at=at)
        for row in (run, scorecard):
            type(row).objects.filter(pk=row.pk).update(created_at=at)
        table = Trial._meta.db_table
        cursor.execute(
            f"INSERT INTO {table} (scorecard_id, {names}) "
            f"SELECT %s, {names} FROM {table} WHERE scorecard_id = %s",
            [scorecard.pk, original],
        )


def report() -> None:
    from evaluation.scorecards.models import Scorecard, Trial
    from tests.admin.surfing import Surfer, route_of

    surfer = Surfer()
    latest, earlier = Scorecard.objects.filter(dataset__name="large").order_by("-created_at")[:2]
    card = f"/admin/scorecards/{latest}/"
    paths = [
        *(card + rest for rest in ("", "?show=failed&page=5", "diff/", f"diff/?baseline={earlier}")),
        f"{card}trials/{latest.trials.last().pk}/",
        *(f"/admin/{rest}" for rest in ("scorecards/?page=20", "runs/?page=40", "schedules/large0/")),
        *(f"/admin/{rest}" for rest in ("datasets/large/", "datasets/large/?q=499", "views/all/")),
        *(page.url for page in surfer.crawl(each=1) if "export" not in page.url),
    ]
    timings = []
    for path in paths:
        samples = []
        for _ in range(5):
            began, cpu = time.perf_counter(), time.process_time()
            if (status := surfer.client.get(path).status_code) != 200:
                raise SystemExit(f"{path} answered {status}, so the timing means nothing.")
            samples.append((time.perf_counter() - began, time.process_time() - cpu))
        wall, cpu = (1000 * statistics.median(column) for column in zip(*samples, strict=True))
        timings.append((wall, cpu, f"{route_of(path)} {path.partition('?')[2][:24]}"))
    print(f"{Scorecard.objects.count():,} scorecards, {Trial.objects.count():,} trials, {len(timings)} pages")
    for wall, cpu, name in sorted(timings, reverse=True)[:12]:
        print(f"{name:<40}{wall:6.0f} ms {cpu:6.0f} CPU ms")
    print(f"The median page takes {statistics.median(wall for wall, _, _ in timings):.0f} ms.")
    print(f"{sum(wall > TARGET_MS for wall, _, _ in timings)} pages take over {TARGET_MS} ms.")


if __name__ == "__main__":
    main()
