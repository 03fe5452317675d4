"""Writes calls to the ledger and adds them up."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db.models import Count, QuerySet, Sum
from msgspec import Struct

from everdict.database import Row, Table
from everdict.spend.models import Charge
from everdict.spend.usage import Bill
from everdict.wording import counted, dollars

CHARGES = Table(
    Charge,
    (
        *("workspace_id", "run_id", "schedule", "at", "purpose", "spender", "model", "price_source"),
        *("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "usd"),
    ),
)


class Call(Struct, frozen=True):
    """A bill, and on whose behalf it was run up."""

    purpose: str
    spender: str
    bill: Bill

    def row(self, workspace_id: int, run_id: UUID | None = None, schedule: str = "") -> Row:
        bill, usage = self.bill, self.bill.usage
        return (
            workspace_id,
            run_id and run_id.hex,
            schedule,
            # Both databases read this spelling as UTC.
            str(datetime.now(UTC))[:-6],
            self.purpose,
            self.spender,
            bill.model,
            bill.price_source,
            usage.input_tokens,
            usage.output_tokens,
            usage.cache_read_tokens,
            usage.cache_write_tokens,
            bill.usd,
        )


class Total(Struct, frozen=True):
    """`usd` covers the priced calls, and is None when there are none."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None
    unpriced_calls: int = 0

    def __add__(self, other: "Total") -> "Total":
        priced = [usd for usd in (self.usd, other.usd) if usd is not None]
        return Total(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            round(sum(priced), 10) if priced else None,
            self.unpriced_calls + other.unpriced_calls,
        )

    def __str__(self) -> str:
        calls = counted(self.calls, "call")
        if self.usd is None:
            return f"{calls}, unpriced" if self.calls else calls
        if self.unpriced_calls:
            return f"{calls}, at least {dollars(self.usd)} ({self.unpriced_calls:,} unpriced)"
        return f"{calls}, {dollars(self.usd)}"


def totals(charges: QuerySet[Charge], *by: Any) -> dict[tuple[Any, ...], Total]:
    """The total for each combination of the columns in `by`."""
    groups = charges.values_list(*by).annotate(
        Count("pk"), Sum("input_tokens"), Sum("output_tokens"), Sum("usd"), Count("usd")
    )
    return {
        tuple(key): Total(calls, tokens_in, tokens_out, usd and round(usd, 10), calls - priced)
        for *key, calls, tokens_in, tokens_out, usd, priced in groups.order_by()
    }


def total(charges: QuerySet[Charge]) -> Total:
    return sum(totals(charges, "workspace_id").values(), Total())
