"""Finds the spans in OTLP JSON files without keeping them, so that files may be larger than memory."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from evaluation.traces.spans.protobuf import mapping
from everdict.errors import Halt

MAX_DOCUMENT_BYTES = 256 * 2**20


class Place(Struct, frozen=True, gc=False):
    """Where one span lies in its file."""

    trace_id: str
    start: float
    service: str
    offset: int
    length: int
    checksum: int


class _Head(Struct, rename="camel"):
    trace_id: str
    start_time_unix_nano: int


class _Scope(Struct):
    spans: list[Raw] = []


class _Resource(Struct, frozen=True):
    attributes: object = None


class _Group(Struct, rename="camel"):
    resource: _Resource = _Resource()
    scope_spans: list[_Scope] = []


class _Export(Struct, rename="camel"):
    resource_spans: list[_Group] | None = None
    resource_logs: Raw = Raw()
    resource_metrics: Raw = Raw()


_export, _head = msgspec.json.Decoder(_Export), msgspec.json.Decoder(_Head, strict=False)


def scan(path: Path) -> Iterator[Place]:
    """A file is one export request, or one on each line as the collector writes them."""
    with path.open("rb") as file:
        for count, (line, offset, document) in enumerate(_documents(file)):
            try:
                yield from _places(document, offset)
            except (ValueError, RecursionError) as error:
                # The collector may be halfway through its last line.
                if not count or document.endswith(b"\n"):
                    cause = str(error).replace("`", "")
                    raise Halt(
                        f"{path}: line {line}: is not OTLP JSON ({cause}). Mend or remove it."
                    ) from None


def _documents(file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    offset = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
    file.seek(offset)
    first = True
    for line, text in enumerate(iter(lambda: file.readline(MAX_DOCUMENT_BYTES + 1), b""), 1):
        if not text.isspace():
            if first and not text.rstrip().endswith(b"}"):
                text += file.read(MAX_DOCUMENT_BYTES + 1 - len(text))
            if len(text) > MAX_DOCUMENT_BYTES:
                raise Halt(
                    f"{file.name}: line {line}: an export is over {MAX_DOCUMENT_BYTES:,} bytes. Split it."
                )
            first = False
            yield line, offset, text
        offset += len(text)


def _places(document: bytes, offset: int) -> Iterator[Place]:
    export = _export.decode(document)
    if export.resource_spans is None and not (export.resource_logs or export.resource_metrics):
        raise ValueError("it has no resourceSpans")
    position = 0
    for group in export.resource_spans or ():
        service = str(mapping(group.resource.attributes).get("service.name", "unknown_service"))
        for span in (span for scope in group.scope_spans for span in scope.spans):
            head, position = _head.decode(span), document.index(span, position)
            if not 0 <= head.start_time_unix_nano < 2**64:
                raise ValueError("startTimeUnixNano is out of range")
            start = head.start_time_unix_nano / 1e9
            yield Place(head.trace_id, start, service, offset + position, len(span), crc32(span))
            position += len(span)
