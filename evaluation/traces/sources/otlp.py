"""Files of OTLP JSON, such as the OpenTelemetry Collector's file exporter writes."""

import asyncio
import math
import os
import threading
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from glob import glob
from pathlib import Path
from typing import Any, ClassVar, Self
from zlib import crc32

import msgspec

from evaluation.traces.sources.base import MAX_BATCH_BYTES, Reader, Source
from evaluation.traces.sources.otlp_files import scan
from evaluation.traces.spans.protobuf import WireSpan, mapping
from evaluation.traces.spans.span import Span
from evaluation.traces.spans.tree import assemble
from evaluation.traces.trace import Listed, Page, Trace, Window
from everdict.errors import Halt, Outage
from everdict.outbound.responses import TooLarge
from everdict.specs import Text
from everdict.supplies import Supplies

_LONGEST_TRACE = 86400
_SUFFIXES = (".json", ".jsonl", ".ndjson")


class Otlp(Source, tag="otlp"):
    """`path` is a file, a folder or a pattern."""

    reads_host: ClassVar[bool] = True
    takes_scores: ClassVar[bool] = False

    path: Text

    def locate(self, folder: Path) -> Self:
        return msgspec.structs.replace(self, path=str(folder.absolute() / Path(self.path).expanduser()))

    def connect(self, supplies: Supplies) -> Reader:
        return _Reader(Path(self.path))


class _CamelSpan(WireSpan, rename="camel"):
    trace_id: str
    span_id: str
    start_time_unix_nano: int | str
    end_time_unix_nano: int | str | None = None
    parent_span_id: str | None = None


@dataclass(slots=True)
class _Entry:
    start: float
    services: tuple[str, ...] = ()
    places: "array[int]" = field(default_factory=lambda: array("q"))  # File, offset, length, checksum, …


class _Index:
    """Where the spans that started after `since` lie."""

    def __init__(self, path: Path, since: float) -> None:
        self.since, self.files = since, _files(path)
        self._reading = threading.Lock()
        self.services: set[str] = set()
        self.entries: dict[str, _Entry] = {}
        for number, file in enumerate(self.files):
            for place in scan(file):
                self.services.add(place.service)
                if place.start >= since:
                    entry = self.entries.setdefault(place.trace_id, _Entry(place.start))
                    entry.start = min(entry.start, place.start)
                    entry.services += () if place.service in entry.services else (place.service,)
                    entry.places.extend((number, place.offset, place.length, place.checksum))
        self.order = sorted((entry.start, trace_id) for trace_id, entry in self.entries.items())

    def traces(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        entries = {it.id: self.entries[it.id] for it in batch if it.id in self.entries}
        if sum(sum(entry.places[2::4]) for entry in entries.values()) > MAX_BATCH_BYTES:
            raise TooLarge(f"it has more than {MAX_BATCH_BYTES:,} bytes.")
        # Threads that read at the same time would only hand the interpreter to and fro.
        with self._reading, ExitStack() as files:
            opened = cache(lambda number: files.enter_context(self.files[number].open("rb")).fileno())
            return [assemble(key, self._spans(entry.places, opened), tag) for key, entry in entries.items()]

    def _spans(self, places: Sequence[int], opened: Callable[[int], int]) -> list[Span]:
        spans = []
        for start in range(0, len(places), 4):
            number, offset, length, checksum = places[start : start + 4]
            text = os.pread(opened(number), length, offset)
            if crc32(text) != checksum:
                raise _Moved(f"{self.files[number]} was replaced while it was being read.")
            span = msgspec.json.decode(text, type=_CamelSpan)
            spans.append(span.read(mapping(span.attributes)))
        return spans


class _Moved(Outage):
    pass


@dataclass
class _Reader(Reader):
    path: Path
    index: _Index | None = None
    scanning: asyncio.Lock = field(default_factory=asyncio.Lock)

    noun = "service"

    async def scopes(self) -> dict[str, str]:
        return {service: service for service in (await self._indexed(math.inf)).services}

    async def page(self, scopes: list[str], window: Window, cursor: Any = None) -> Page:
        index = await self._indexed(window.start.timestamp())
        first = bisect_right(index.order, tuple(cursor or (window.start.timestamp(), "")))
        stop = bisect_left(index.order, (window.end.timestamp(), ""))
        rows = index.order[first : min(first + self.page_size, stop)]
        traces = [
            Listed(trace_id, datetime.fromtimestamp(start, UTC))
            for start, trace_id in rows
            if any(service in scopes for service in index.entries[trace_id].services)
        ]
        return Page(traces, list(rows[-1]) if first + self.page_size < stop else None)

    async def read(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        since = min(trace.started for trace in batch).timestamp()
        try:
            return await asyncio.to_thread((await self._indexed(since)).traces, batch, tag)
        except (_Moved, OSError):
            self.index = None  # The collector rotated its files.
            return await asyncio.to_thread((await self._indexed(since)).traces, batch, tag)

    async def _indexed(self, since: float) -> _Index:
        async with self.scanning:
            if self.index is None or self.index.since > since - _LONGEST_TRACE:
                self.index = None
                try:
                    self.index = await asyncio.to_thread(_Index, self.path, since - 2 * _LONGEST_TRACE)
                except OSError as error:
                    raise Halt(f"{error.filename} cannot be read: {error.strerror}.") from None
            return self.index


def _files(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(it for it in path.rglob("*") if it.suffix.lower() in _SUFFIXES and it.is_file())
    matches = [path] if path.exists() else map(Path, glob(str(path), recursive=True))  # noqa: PTH207
    if files := sorted(it for it in matches if it.is_file()):
        return files
    raise Halt(f"No file matches {path}. Check the source's path.")
