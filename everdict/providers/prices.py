"""The rates that a model's calls are charged at."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import msgspec
from django.utils import timezone

from everdict.loopback import is_loopback
from everdict.providers.spec import ModelSpec
from everdict.specs import digest
from everdict.spend.models import KnownRates
from everdict.spend.rates import Rates, listed_models, look_up

_Offer = tuple[str, str, str | None]  # A wire format, a model and an address.


def rates_for(spec: ModelSpec) -> Rates | None:
    """A list price is kept until the list is upgraded, or says itself that the price has changed."""
    if spec.price:
        return spec.price.rates()
    # An address on this machine names no seller, so its prices are those of no address at all.
    remote = not is_loopback(urlsplit(spec.base_url or "").hostname or "")
    offer = (spec.provider, spec.model, spec.base_url if remote else None)
    if known := KnownRates.objects.filter(key=_key(offer)).first():
        kept: Rates | None = msgspec.convert(known.rates, Rates | None)
        if not (kept and kept.until and kept.until <= timezone.now()):
            return kept
    return _learn([offer])[0]


def learn_vendor_rates(**signal: Any) -> None:
    """`migrate` loads the list, so that no run of the two vendors' models has to."""
    # `flush` sends the same signal without `apps`, and migrating one app may leave the table unmade.
    if "apps" in signal and KnownRates._meta.model_name in signal["apps"].all_models["spend"]:
        _learn(
            [(seller, model, None) for seller in ("openai", "anthropic") for model in listed_models(seller)]
        )


def _learn(offers: list[_Offer]) -> list[Rates | None]:
    found = {_key(offer): look_up(*offer, timezone.now()) for offer in offers}
    KnownRates.objects.bulk_create(
        [KnownRates(key, msgspec.to_builtins(rates)) for key, rates in found.items()],
        update_conflicts=True,
        unique_fields=["key"],
        update_fields=["rates"],
    )
    return list(found.values())


def _key(offer: _Offer) -> str:
    return digest([*offer, _edition()])


@cache
def _edition() -> tuple[int, int]:
    """Tells one installed price list from another without importing it."""
    package = find_spec("genai_prices")
    assert package
    listing = Path(str(package.origin)).with_name("data.py").stat()
    return listing.st_size, listing.st_mtime_ns
