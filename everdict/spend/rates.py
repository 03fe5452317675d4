"""What a model charges. Rates are looked up once, so that pricing a call is a few multiplications."""

from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from everdict.specs import Spec, Usd
from everdict.spend.usage import Usage

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice


class Tier(Struct, frozen=True):
    """USD per million tokens, for all of a call whose input is longer than `above` tokens."""

    above: int
    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float


class Rates(Struct, frozen=True):
    """`tiers` are in rising order. `source` says where the prices came from, for the ledger."""

    tiers: list[Tier]
    source: str
    per_call: float = 0.0
    until: datetime | None = None  # When the list changes them, if it says.

    def cost(self, usage: Usage) -> float:
        tier = self.tiers[0]
        for higher in self.tiers:
            if usage.input_tokens > higher.above:
                tier = higher
        fresh = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
        millionths = (
            fresh * tier.input
            + usage.output_tokens * tier.output
            + usage.cache_read_tokens * tier.cache_read
            + max(usage.cache_write_tokens - usage.cache_write_1h_tokens, 0) * tier.cache_write
            + usage.cache_write_1h_tokens * tier.cache_write_1h
        )
        return millionths / 1e6 + self.per_call


class PriceSpec(Spec):
    """A user's own prices, in USD per million tokens. Cached tokens cost as input unless priced here."""

    input: Usd
    output: Usd
    cache_read: Usd | None = None
    cache_write: Usd | None = None
    cache_write_1h: Usd | None = None

    def rates(self) -> Rates:
        return Rates([self.tier(0)], "override")

    def tier(self, above: int) -> Tier:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        write_1h = write if self.cache_write_1h is None else self.cache_write_1h
        return Tier(above, self.input, self.output, read, write, write_1h)


def look_up(provider: str, model: str, base_url: str | None, now: datetime) -> Rates | None:
    """The list price at `now`, or None if there is none. Loading the list is slow."""
    import genai_prices
    from genai_prices.data_snapshot import get_snapshot

    listing = get_snapshot()
    try:
        sellers = [listing.find_provider(None, None, base_url).id]
    except LookupError:
        # An unknown address is taken for a gateway to the two vendors. Other makers' models can be run
        # on one's own machine, where their list price would be wrong.
        sellers = [provider, "openai", "anthropic"]
    for seller in sellers:
        try:
            _, found = listing.find_provider_model(model, None, seller, None)
        except LookupError:
            continue
        source = f"genai-prices {genai_prices.__version__} {seller}/{found.id}"
        rates = from_listing(found.get_prices(now), source)
        return rates and structs.replace(rates, until=_next_change(found, now))
    return None


def listed_models(seller: str) -> list[str]:
    from genai_prices.data_snapshot import get_snapshot

    return [model.id for model in get_snapshot().find_provider(None, seller, None).models]


def _next_change(model: "ModelInfo", now: datetime) -> datetime | None:
    from genai_prices.types import StartDateConstraint, TimeOfDateConstraint

    changes = []
    for price in model.prices if isinstance(model.prices, list) else ():
        if isinstance(price.constraint, StartDateConstraint):
            changes.append(datetime.combine(price.constraint.start_date, time(), UTC))
        elif isinstance(price.constraint, TimeOfDateConstraint):
            for edge in (price.constraint.start_time, price.constraint.end_time):
                today = datetime.combine(now.date(), edge, edge.tzinfo or UTC)
                changes.append(now + (today - now) % timedelta(days=1))
    return min((change for change in changes if change > now), default=None)


def from_listing(price: "ModelPrice", source: str) -> Rates | None:
    """None for a model that is charged by something other than tokens or calls."""
    listed: dict[str, Any] = {
        name: rate
        for name in PriceSpec.__struct_fields__
        if (rate := getattr(price, f"{name}_mtok")) is not None
    }
    if not listed and not price.requests_kcount and any(vars(price).values()):
        return None
    starts = {0, *(tier.start for rate in listed.values() for tier in getattr(rate, "tiers", ()))}
    tiers = []
    for start in sorted(starts):
        prices = {"input": 0.0, "output": 0.0} | {name: _above(rate, start) for name, rate in listed.items()}
        tiers.append(PriceSpec(**prices).tier(start))
    return Rates(tiers, source, _above(price.requests_kcount or 0, 0) / 1000)


def _above(rate: Any, start: int) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
