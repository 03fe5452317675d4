"""Requests and replies as bytes."""

from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from msgspec import inspect
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from everdict import specs
from everdict.errors import Invalid, Refusal
from everdict.specs import documents
from everdict.specs.scalars import TOO_DEEP

MAX_BODY_BYTES = 32 * 2**20

encode = msgspec.json.Encoder(enc_hook=str).encode


class TooLarge(Refusal):
    code = "too_large"
    status = 413


def check_size(request: Request, limit: int) -> None:
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limit:
        raise TooLarge(f"the request is larger than {limit >> 20} MB. Send less at a time.")


def read_json(text: str) -> Any:
    try:
        return documents.json_decoder().decode(text)
    except ValueError as error:
        raise Invalid(f"the body is not valid JSON: {error}.") from None
    except RecursionError:
        raise Invalid(f"the body {TOO_DEEP}") from None


def read_body(request: Request) -> Any:
    check_size(request, MAX_BODY_BYTES)
    if request.stream is None:
        return {}
    if request.content_type.partition(";")[0].strip().lower() != JsonParser.media_type:
        raise UnsupportedMediaType("", f"Send the body with `Content-Type: {JsonParser.media_type}`.")
    return request.data


def read_query(kind: Any, request: Request) -> Any:
    """A parameter whose field is a list may be repeated."""
    shape = inspect.type_info(kind)
    assert isinstance(shape, inspect.StructType)
    lists = {field.encode_name for field in shape.fields if isinstance(field.type, inspect.ListType)}
    given: dict[str, object] = {}
    for name, values in request.query_params.lists():
        if name not in lists and len(values) > 1:
            raise Invalid("is given twice. Keep one.", name)
        given[name] = values if name in lists else values[0]
    return specs.parse(kind, given)


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return read_json(documents.decode(stream.read()))


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else encode(data) + b"\n"


class AlwaysJson(DefaultContentNegotiation):
    """An endpoint has one kind of reply, so `Accept` and `?format=` have nothing to choose."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return JsonRenderer(), JsonRenderer.media_type
