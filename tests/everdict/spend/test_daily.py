import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta

import pytest
from django.db import connection, transaction

from everdict.spend import daily, ledger, periods
from everdict.spend.breakdown import break_down
from everdict.spend.ledger import Total
from everdict.spend.models import Charge, DailySpend
from everdict.workspaces.access import open_workspace
from tests.everdict.spend.charging import MAY, charge

ALWAYS = (date.min, date.max)


def on_own_connection(work):
    try:
        return work()
    finally:
        connection.close()


def test_sums_equal_the_ledger_however_much_of_it_is_folded(operator, monkeypatch):
    monkeypatch.setattr(daily, "BATCH", 7)
    chance, mine = random.Random(1), operator.workspace
    for _ in range(6):
        for _ in range(12):
            owner, usd = chance.choice([mine, open_workspace("other")]), chance.choice([None, 0, 0.25, 3])
            charge(
                owner,
                usd,
                MAY + timedelta(days=chance.randrange(3)),
                model=chance.choice("ab"),
                schedule=chance.choice("xy"),
            )
        daily.fold(chance.randrange(3))
        for by in ("model", "schedule"):
            assert daily.totals(mine, *ALWAYS, [by]) == ledger.totals(
                Charge.objects.filter(workspace=mine), by
            )
    assert DailySpend.objects.exists()


def test_folds_at_once_count_nothing_twice(operator, transactional_db, monkeypatch):
    monkeypatch.setattr(daily, "BATCH", 3)
    for _ in range(60):
        charge(operator.workspace, 1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(on_own_connection, [daily.fold] * 4))
    daily.fold()
    assert DailySpend.objects.get(per_schedule=False).usd == 60


@pytest.mark.cluster
def test_a_charge_that_commits_after_a_later_one_is_not_skipped(operator, transactional_db):
    written, finish = threading.Event(), threading.Event()

    def slow_checkpoint():
        with transaction.atomic():
            charge(operator.workspace, 1)
            written.set()
            finish.wait(60)

    with ThreadPoolExecutor() as pool:
        pool.submit(on_own_connection, slow_checkpoint)
        written.wait(60)
        charge(operator.workspace, 2)
        daily.fold()
        finish.set()
    daily.fold()
    assert DailySpend.objects.get(per_schedule=False).usd == 3


def test_spend_is_broken_down_and_unpriced_calls_are_never_zero(operator, cli):
    midnight = datetime(2026, 5, 14, tzinfo=UTC)
    charge(operator.workspace, 1, midnight - timedelta(microseconds=1), schedule="nightly")
    daily.fold()
    charge(operator.workspace, 2, midnight, spender="facts", schedule="nightly")
    charge(operator.workspace, None, midnight, purpose="agent", spender="bot", model="local")
    charge(operator.workspace, 50, midnight + timedelta(days=1))
    usage = break_down(operator.workspace, last=midnight.date())
    assert usage.total == Total(3, 30, 0, 3, 1)
    parts = (usage.by_day, usage.by_schedule, usage.by_model, usage.by_agent, usage.by_judge)
    assert [[(line.id, line.usd) for line in lines] for lines in parts] == [
        [("2026-05-13", 1), ("2026-05-14", 2)],
        [("nightly", 3), ("", None)],
        [("gpt-4o", 3), ("local", None)],
        [("bot", None)],
        [("facts", 2), ("tone", 1)],
    ]
    assert "3 calls, at least $3.00 (1 unpriced)" in cli("usage", "--from=2026-05-01", "--to=2026-05-14").out
    assert cli("usage", "--from=2026-05-15", "--to=2026-05-14").code == 2


@pytest.mark.parametrize(
    ("unit", "first", "end"),
    [("day", "02-29", "03-01"), ("week", "02-28", "03-06"), ("month", "02-01", "03-01")],
)
def test_periods_follow_the_utc_calendar(unit, first, end):
    period = periods.around(datetime.fromisoformat("2028-03-01T08:00+09:00"), unit)
    assert (f"{period.start:%m-%d}", f"{period.end:%m-%d}") == (first, end)
