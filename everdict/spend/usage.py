"""What one call used."""

from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True):
    """Token counts. `input_tokens` includes the cached ones, and `output_tokens` the reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    cache_write_1h_tokens: int = 0  # The part of `cache_write_tokens` that is kept for an hour.


class Bill(Struct, frozen=True):
    """One answered call, as it goes to the ledger. `usd` is None when the call has no known price."""

    model: str = ""
    usage: Usage = Usage()
    usd: float | None = None
    price_source: str = ""
