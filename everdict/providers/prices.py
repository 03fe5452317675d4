"""The rates that a model's calls are charged at."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from django.utils import timezone

from everdict.providers.spec import ModelSpec
from everdict.specs import digest
from everdict.spend.models import KnownRates
from everdict.spend.rates import Rates, look_up


def rates_for(spec: ModelSpec) -> Rates | None:
    """A list price is kept until the list is upgraded, or says itself that the price has changed."""
    if spec.price:
        return spec.price.rates()
    key, now = digest([spec.provider, spec.model, spec.base_url, _edition()]), timezone.now()
    if known := KnownRates.objects.filter(key=key).first():
        kept: Rates | None = msgspec.convert(known.rates, Rates | None)
        if not (kept and kept.until and kept.until <= now):
            return kept
    rates = look_up(spec.provider, spec.model, spec.base_url, now)
    KnownRates.objects.bulk_create(
        [KnownRates(key, msgspec.to_builtins(rates))],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["rates"],
    )
    return rates


@cache
def _edition() -> tuple[int, int]:
    """Tells one installed price list from another without importing it."""
    package = find_spec("genai_prices")
    assert package
    listing = Path(str(package.origin)).with_name("data.py").stat()
    return listing.st_size, listing.st_mtime_ns
