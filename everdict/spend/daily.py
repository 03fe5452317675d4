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

_KEY = ("workspace_id", "day", "schedule", "purpose", "spender", "model")
_SUMS = ("calls", "input_tokens", "output_tokens", "usd", "priced_calls")
_LEDGER, _DAYS, _FOLDED = (model._meta.db_table for model in (Charge, DailySpend, Folded))

# Both databases spell a UTC time with its date first, and cutting text is far quicker than Django's Trunc.
_CHARGES_BY_DAY = f"""
    SELECT workspace_id, substr(CAST(at AS text), 1, 10) AS day, schedule, purpose, spender,
           substr(model, 1, 200) AS model, count(*) AS calls, sum(input_tokens) AS input_tokens,
           sum(output_tokens) AS output_tokens, coalesce(sum(usd), 0) AS usd, count(usd) AS priced_calls
    FROM {_LEDGER} WHERE {{}} GROUP BY 1, 2, 3, 4, 5, 6
"""
_FOLD = f"""
    INSERT INTO {_DAYS} ({", ".join(_KEY + _SUMS)}) {_CHARGES_BY_DAY.format("id > %s AND id <= %s")}
    ON CONFLICT ({", ".join(_KEY)})
    DO UPDATE SET {", ".join(f"{name} = {_DAYS}.{name} + excluded.{name}" for name in _SUMS)}
"""
# One statement sees one moment, so a fold that commits meanwhile is counted neither twice nor not at all.
# The upper bound is there to make PostgreSQL read the range from the index.
_UNFOLDED = (
    f"id > (SELECT coalesce(max(through), 0) FROM {_FOLDED}) AND id <= (SELECT max(id) FROM {_LEDGER})"
)
_ALL_DAYS = f"SELECT {', '.join(_KEY + _SUMS)} FROM {_DAYS} UNION ALL {_CHARGES_BY_DAY.format(_UNFOLDED)}"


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
    for low in range(start, end, BATCH)[:batches]:
        high = min(low + BATCH, end)
        with transaction.atomic(), connection.cursor() as cursor:
            if not Folded.objects.filter(through=low).update(through=high):
                return
            cursor.execute(_FOLD, [low, high])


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
    assert set(by) <= set(_KEY)
    if not connection.in_atomic_block and last_charge() - folded_through() > BATCH:
        fold()
    groups = ", ".join(("workspace_id", *by))
    sql = (
        f"SELECT {groups}, {', '.join(f'sum({name})' for name in _SUMS)} FROM ({_ALL_DAYS}) AS days "
        f"WHERE workspace_id = %s AND day BETWEEN %s AND %s GROUP BY {groups}"
    )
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
