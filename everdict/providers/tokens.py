"""Reads a `usage` object, whichever provider's names it has."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from everdict.spend.usage import Usage

Count = Annotated[int, Meta(ge=0, le=10**9)] | None


class _Details(Struct):
    cached_tokens: Count = None
    cache_write_tokens: Count = None
    ephemeral_1h_input_tokens: Count = None


class _Reported(Struct):
    prompt_tokens: Count = None
    completion_tokens: Count = None
    prompt_tokens_details: _Details | None = None
    input_tokens: Count = None
    output_tokens: Count = None
    input_tokens_details: _Details | None = None
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = None
    cache_creation: _Details | None = None
    cache_read_tokens: Count = None
    cache_write_tokens: Count = None


_NO_DETAILS = _Details()


def read_usage(reported: object) -> Usage | None:
    """None unless it holds token counts, so that the call is unpriced rather than free."""
    try:
        counts = msgspec.convert(reported, _Reported, strict=False)
    except msgspec.ValidationError:
        return None
    details = counts.prompt_tokens_details or counts.input_tokens_details or _NO_DETAILS
    read, written = counts.cache_read_input_tokens or 0, counts.cache_creation_input_tokens or 0
    # Anthropic alone leaves cached tokens out of the input count.
    total = counts.prompt_tokens or (counts.input_tokens or 0) + read + written
    output = counts.completion_tokens or counts.output_tokens or 0
    if not total and not output:
        return None
    return Usage(
        total,
        output,
        read or details.cached_tokens or counts.cache_read_tokens or 0,
        written or details.cache_write_tokens or counts.cache_write_tokens or 0,
        (counts.cache_creation or _NO_DETAILS).ephemeral_1h_input_tokens or 0,
    )
