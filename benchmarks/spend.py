"""How long the spend pages take on a large ledger: `python -m benchmarks.spend [CHARGES] [SCHEDULES]`.

It uses a scratch home. Set EVERDICT_DATABASE_URL to an empty database to measure PostgreSQL.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime

import django


def timed(name: str, work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(f"{name:<44}{min(times) * 1000:>10,.1f} ms")
    return min(times)


def measure(charges: int, schedules: int) -> None:
    from django.db import transaction

    from everdict import database
    from everdict.spend import daily, ledger
    from everdict.spend.breakdown import break_down
    from everdict.spend.models import Charge
    from everdict.workspaces.access import open_workspace
    from schedules import forecast
    from schedules.models import Run, Schedule

    database.prepare()
    workspace, now = open_workspace("default"), datetime(2026, 5, 29, tzinfo=UTC)

    def spend(count: int) -> None:
        """Each schedule's agent and two judges, on each of 28 days."""
        rows = (
            (
                *(workspace.pk, None, f"s{number // 3 % schedules}"),
                f"2026-05-{1 + number * 28 // count:02} 03:00:00",
                *("judge" if number % 3 else "agent", f"spender{number % 3}", "gpt-4o", "list"),
                *(500, 60, 0, 0, 0.002),
            )
            for number in range(count)
        )
        with transaction.atomic():
            ledger.CHARGES.write(rows)

    work = {"workspace": workspace, "kind": "scorecard", "payload": {"dataset": "d", "harness": "h"}}
    stored = Schedule.objects.bulk_create(
        Schedule(key=f"s{n}", name=f"s{n}", cron=f"{n % 60} {n % 7} * * *", next_fire_at=now, **work)
        for n in range(schedules)
    )
    ended = {"scheduled_for": now, "status": "succeeded", "healthy": True, "usd": 1.0}
    Run.objects.bulk_create(Run(schedule=each, **ended, **work) for each in stored)
    spend(charges)

    print(f"{charges:,} charges, {schedules:,} schedules")
    scan = timed("One sum straight from the ledger", lambda: ledger.total(Charge.objects.all()), 1)
    timed("Folding it all, once", daily.fold, 1)
    page = timed("Usage, every breakdown", lambda: break_down(workspace, last=now.date()))
    timed("Budget with forecast", lambda: forecast.standing(workspace, datetime.now(UTC).replace(2026, 5, 2)))
    spend(daily.BATCH)
    timed(
        f"Usage with {daily.BATCH:,} charges not yet folded", lambda: break_down(workspace, last=now.date())
    )
    print(f"The usage page takes {page / scan:.3f} of the time of that one sum.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"EVERDICT_HOME": home, "DJANGO_SETTINGS_MODULE": "everdict.settings.core"}
        django.setup()
        sizes = [*map(int, sys.argv[1:])]
        measure(*sizes, *(2_000_000, 100)[len(sizes) :])
