"""An Arize Phoenix server."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Generic
from urllib.parse import quote

from msgspec import Struct

from evaluation.traces.sources.base import Reader
from evaluation.traces.sources.platform import Platform, PlatformReader, Row
from evaluation.traces.spans.span import FAILED, Span
from evaluation.traces.spans.tree import assemble
from evaluation.traces.trace import Finding, Listed, Page, Trace, Window
from everdict.supplies import Supplies


class Phoenix(Platform, tag="phoenix"):
    def connect(self, supplies: Supplies) -> Reader:
        return _Reader(self.reach(supplies))


class _Rows(Struct, Generic[Row]):
    data: list[Row]
    next_cursor: str | None = None

    def cursor(self) -> str | None:
        return self.next_cursor


class _Project(Struct):
    id: str
    name: str


class _Trace(Struct):
    trace_id: str
    start_time: datetime


class _Context(Struct):
    trace_id: str
    span_id: str


class _Span(Struct):
    context: _Context
    start_time: datetime
    end_time: datetime | None = None
    parent_id: str | None = None
    name: str = ""
    span_kind: str = ""
    status_code: str = ""
    status_message: str = ""
    attributes: dict[str, Any] = {}

    def read(self) -> Span:
        if self.span_kind != "UNKNOWN":
            self.attributes["openinference.span.kind"] = self.span_kind
        return Span(
            self.context.span_id,
            self.parent_id or "",
            self.name,
            self.start_time.timestamp(),
            self.end_time.timestamp() if self.end_time else None,
            (self.status_message or FAILED) if self.status_code == "ERROR" else "",
            self.attributes,
        )


class _Reader(PlatformReader):
    needs = "Phoenix"

    async def scopes(self) -> dict[str, str]:
        return {it.id: it.name for it in await self.gather(_Rows[_Project], "/v1/projects", {})}

    async def page(self, scopes: list[str], window: Window, cursor: Any = None) -> Page:
        index, token = cursor or (0, None)
        query = {
            "start_time": window.start.isoformat(),
            "end_time": window.end.isoformat(),
            "order": "asc",
            "limit": self.page_size,
            "cursor": token,
        }
        rows = await self.get(_Rows[_Trace], f"{_project(scopes[index])}/traces", query)
        traces = [Listed(row.trace_id, row.start_time, scopes[index]) for row in rows.data]
        if token := self.advance(token, rows.cursor()):
            return Page(traces, [index, token])
        return Page(traces, [index + 1, None] if index + 1 < len(scopes) else None)

    async def read(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        spans = defaultdict(list)
        for scope in {trace.scope for trace in batch}:
            query = {"trace_id": [trace.id for trace in batch if trace.scope == scope], "limit": 1000}
            for row in await self.gather(_Rows[_Span], f"{_project(scope)}/spans", query):
                spans[row.context.trace_id].append(row.read())
        return [assemble(trace.id, spans[trace.id], tag) for trace in batch if trace.id in spans]

    async def write(self, findings: Sequence[Finding]) -> dict[str, str]:
        # Without `sync`, Phoenix accepts a score for a span that it does not have.
        body = {"data": [_annotation(finding) for finding in findings]}
        response = await self.endpoint.send("POST", "/v1/span_annotations", query={"sync": "true"}, json=body)
        if response.status == 404 and (half := len(findings) // 2):
            return await self.write(findings[:half]) | await self.write(findings[half:])
        return {} if response.ok else self.refused(findings, response)


def _project(scope: str) -> str:
    return f"/v1/projects/{quote(scope, safe='')}"


def _annotation(finding: Finding) -> dict[str, Any]:
    score = finding.score
    return {
        "span_id": finding.root_span,
        "name": finding.name,
        "identifier": "everdict",
        "annotator_kind": "LLM" if finding.judged else "CODE",
        "result": {
            "label": "pass" if score.passed else "fail",
            "score": float(bool(score.passed)) if score.value is None else score.value,
            "explanation": score.reason,
        },
    }
