"""The rates that a model's calls are charged at."""

from datetime import UTC, datetime

import msgspec

from everdict.providers.spec import ModelSpec
from everdict.specs import digest
from everdict.spend.models import KnownRates
from everdict.spend.rates import Rates, look_up


def rates_for(spec: ModelSpec) -> Rates | None:
    if spec.price:
        return spec.price.rates()
    key, today = digest([spec.provider, spec.model, spec.base_url]), datetime.now(UTC).date()
    known = KnownRates.objects.filter(key=key, day=today).first()
    if known is None:
        known = KnownRates(key, today, msgspec.to_builtins(look_up(spec.provider, spec.model, spec.base_url)))
        KnownRates.objects.bulk_create(
            [known], update_conflicts=True, unique_fields=["key"], update_fields=["day", "rates"]
        )
    rates: Rates | None = msgspec.convert(known.rates, Rates | None)
    return rates
