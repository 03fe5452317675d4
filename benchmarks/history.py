"""Backup, restore and retention on a long history: 1,000 scorecards of 1,000 trials.

python -m benchmarks.history [--postgres] [--scorecards 1000]
"""

import argparse
import os
import tempfile
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

import django

from benchmarks.processes import everdict
from tests.projects import project, write
from tests.servers.databases import Postgres
from tests.servers.mock import Mock

CASES = 1000
VIEWS = {
    "versions": {"dimensions": ["harness_version"]},
    "tags-by-week": {"dimensions": ["tag", "week"]},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="restore into PostgreSQL, and go on there")
    parser.add_argument("--scorecards", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        first, second = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        env = {}
        if options.postgres:
            postgres = stack.enter_context(Postgres(durable=True))
            env["EVERDICT_DATABASE_URL"] = postgres.url(postgres.new_database())
        file = write(first, content(stack.enter_context(Mock()).url))
        everdict(first, "runschedule", file, "--name", "nightly")
        with ProcessPoolExecutor(1, get_context("spawn")) as filler:  # A child's peak memory includes ours.
            filler.submit(fill, first, options.scorecards - 1).result()
        print(f"{options.scorecards:,} scorecards, {options.scorecards * CASES:,} trials")
        print(f"{'backup of SQLite':<34}{everdict(first, 'backup', second / 'backup.zip')}")
        commands = [
            "restore backup.zip",
            "secret list",  # What any command takes to start.
            "doctor",
            "backup again.zip",
            "prune --older-than 0",
        ]
        for command in commands:
            print(f"{command:<34}{everdict(second, *command.split(), **env)}", flush=True)


def content(url):
    content = project(url, CASES, concurrency=64)
    for number, case in enumerate(content["datasets"][0]["cases"]):
        case["tags"] = [f"topic{number % 10}"]
        case["expected"] += "?" * (number % 7 == 0)
    content["views"] = [{"id": name, "filters": {"from": "-22d"}, **view} for name, view in VIEWS.items()]
    content["schedules"] += [
        {"name": f"report-{name}", "report": {"view": name, "compare": "previous-period"}} for name in VIEWS
    ]
    return content


def fill(folder, times):
    for name in [name for name in os.environ if name.startswith("EVERDICT_")]:
        del os.environ[name]
    os.environ |= {"HOME": str(folder), "DJANGO_SETTINGS_MODULE": "everdict.settings.core"}
    django.setup()
    repeat_the_run(times)


def repeat_the_run(times):
    """Copies of the one real run and all its rows, an hour apart."""
    from django.db import connection, transaction

    from evaluation.scorecards.models import Scorecard, StoredTally, Trial

    scorecard, tally = Scorecard.objects.get(), StoredTally.objects.get()
    original, run = scorecard.pk, scorecard.run
    columns = ", ".join(field.column for field in Trial._meta.fields[2:])
    with transaction.atomic(), connection.cursor() as cursor:
        for _ in range(times):
            run.pk, run.scheduled_for = uuid.uuid4(), run.scheduled_for - timedelta(hours=1)
            run.save(force_insert=True)
            scorecard.pk, scorecard.run = None, run
            scorecard.save(force_insert=True)
            StoredTally.objects.create(scorecard=scorecard, encoded=tally.encoded)
            cursor.execute(
                f"INSERT INTO scorecards_trial (scorecard_id, {columns}) "
                f"SELECT %s, {columns} FROM scorecards_trial WHERE scorecard_id = %s",
                [scorecard.pk, original],
            )


if __name__ == "__main__":
    main()
