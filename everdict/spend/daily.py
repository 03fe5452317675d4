"""Spend over whole days. Sums are folded out of the ledger afterwards, to keep checkpoints lean."""

from collections.abc import Sequence
from datetime import date

from django.db import OperationalError, connection, transaction
from django.db.models import Max

from everdict.spend.ledger import Total
from everdict.spend.models import Charge, DailySpend, Folded
from everdict.workspaces.models import Workspace

BATCH = 20_000
"""How many charges one transaction folds, and how many a reader would sooner add up than fold."""

_KEY = ("workspace_id", "per_schedule", "day", "schedule", "purpose", "spender", "model")
_SUMS = ("calls", "input_tokens", "output_tokens", "usd", "priced_calls")
_COLUMNS = ", ".join(_KEY + _SUMS)
_LEDGER, _DAYS, _FOLDED = (model._meta.db_table for model in (Charge, DailySpend, Folded))

# The upper bound is there to make PostgreSQL read the range from the index.
_UNFOLDED = (
    f"id > (SELECT coalesce(max(through), 0) FROM {_FOLDED}) AND id <= (SELECT max(id) FROM {_LEDGER})"
)


def _by_day(per_schedule: bool, where: str) -> str:
    """A query that adds charges up into rows like those of `DailySpend`."""
    names = "schedule, '', '', ''" if per_schedule else "'', purpose, spender, substr(model, 1, 200)"
    # Both databases spell a UTC time with its date first, and cutting text is far quicker than Trunc.
    return f"""
        SELECT workspace_id, {per_schedule}, substr(CAST(at AS text), 1, 10), {names},
               count(*), sum(input_tokens), sum(output_tokens), coalesce(sum(usd), 0), count(usd)
        FROM {_LEDGER} WHERE {where} GROUP BY 1, 3, {"4" if per_schedule else "5, 6, 7"}
    """


def last_charge() -> int:
    return Charge.objects.aggregate(last=Max("pk"))["last"] or 0


def folded_through() -> int:
    return Folded.objects.values_list("through", flat=True).first() or 0


def fold(batches: int | None = None) -> None:
    """Bring the daily sums up to date, or `batches` nearer to it. Any number of processes may at once."""
    if (start := folded_through()) == last_charge():
        return
    end = _last_settled()
    Folded.objects.get_or_create(pk=1)
    additions = ", ".join(f"{name} = {_DAYS}.{name} + excluded.{name}" for name in _SUMS)
    for low in range(start, end, BATCH)[:batches]:
        high = min(low + BATCH, end)
        with transaction.atomic(), connection.cursor() as cursor:
            if not Folded.objects.filter(through=low).update(through=high):
                return
            for per_schedule in (False, True):
                cursor.execute(
                    f"INSERT INTO {_DAYS} ({_COLUMNS}) {_by_day(per_schedule, 'id > %s AND id <= %s')} "
                    f"ON CONFLICT ({', '.join(_KEY)}) DO UPDATE SET {additions}",
                    [low, high],
                )


def _last_settled() -> int:
    """An id below which no charge can still appear, or 0 if that cannot be told right now."""
    if connection.vendor == "sqlite":
        return last_charge()
    # PostgreSQL commits ids out of order. This lock is granted once every insert under way has ended.
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL lock_timeout = '100ms'; LOCK TABLE {_LEDGER} IN SHARE MODE")
            return last_charge()
    except OperationalError:
        return 0


def totals(
    workspace: Workspace, first: date, last: date, by: Sequence[str] = ()
) -> dict[tuple[str, ...], Total]:
    """The total for each combination of the `DailySpend` columns in `by`, up to the very last call."""
    assert set(by) <= {"day", "schedule"} or set(by) <= {"day", "purpose", "spender", "model"}
    if not connection.in_atomic_block and last_charge() - folded_through() > BATCH:
        fold()
    groups, per_schedule = ", ".join(("workspace_id", *by)), "schedule" in by
    # One statement sees one moment, so a fold that commits meanwhile is counted exactly once.
    sql = f"""
        SELECT {groups}, {", ".join(f"sum({name})" for name in _SUMS)}
        FROM (
            SELECT {_COLUMNS} FROM {_DAYS} WHERE per_schedule = {per_schedule}
            UNION ALL {_by_day(per_schedule, _UNFOLDED)}
        ) AS days
        WHERE workspace_id = %s AND day BETWEEN %s AND %s GROUP BY {groups}
    """
    with connection.cursor() as cursor:
        cursor.execute(sql, [workspace.pk, first.isoformat(), last.isoformat()])
        return {
            tuple(key): Total(
                int(calls), int(tokens_in), int(out), round(usd, 10) if priced else None, int(calls - priced)
            )
            for _, *key, calls, tokens_in, out, usd, priced in cursor.fetchall()
        }


def total(workspace: Workspace, first: date, last: date) -> Total:
    return totals(workspace, first, last).get((), Total())
