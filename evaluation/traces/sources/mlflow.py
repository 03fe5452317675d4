"""An MLflow tracking server."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct

from evaluation.traces.sources.base import Reader
from evaluation.traces.sources.platform import Platform, PlatformReader
from evaluation.traces.spans.messages import decoded
from evaluation.traces.spans.protobuf import WireSpan, mapping
from evaluation.traces.spans.tree import assemble
from evaluation.traces.trace import Finding, Listed, Page, Trace, Window
from everdict.outbound import TRANSIENT, Endpoint
from everdict.specs import Text, digest
from everdict.supplies import Supplies

_TRACES = "/api/3.0/mlflow/traces"
_WRITES_AT_ONCE = 4


class Mlflow(Platform, tag="mlflow"):
    username: Text | None = None

    def connect(self, supplies: Supplies) -> Reader:
        return _Reader(self.reach(supplies, self.username))


class _Experiment(Struct):
    experiment_id: str
    name: str


class _Info(Struct):
    trace_id: str
    request_time: datetime
    state: str = ""
    tags: dict[str, str] = {}
    trace_metadata: dict[str, str] = {}


class _Found(Struct):
    experiments: list[_Experiment] = []
    traces: list[_Info] = []
    trace_infos: list[_Info] = []
    next_page_token: str = ""


class _Spans(Struct):
    spans: list[WireSpan] = []


class _Whole(Struct):
    trace_info: _Info
    spans: list[WireSpan] = []


class _Batch(Struct):
    traces: list[_Whole] = []


class _Reader(PlatformReader):
    noun = "experiment"
    needs = "MLflow 3"
    page_size = 500

    async def scopes(self) -> dict[str, str]:
        names: dict[str, str] = {}
        token = None
        while True:
            query = {"max_results": 1000, "page_token": token}
            found = await self.get(_Found, "/api/2.0/mlflow/experiments/search", query)
            names |= {experiment.experiment_id: experiment.name for experiment in found.experiments}
            if not (token := self.advance(token, found.next_page_token)):
                return names

    async def page(self, scopes: list[str], window: Window, cursor: Any = None) -> Page:
        """MLflow's token is an offset, which arrivals and deletions shift. It is only used within one
        millisecond: otherwise the search starts again from the last trace's time."""
        since, token, seen = cursor or (_ms(window.start), None, [])
        search = {
            "locations": [
                {"type": "MLFLOW_EXPERIMENT", "mlflow_experiment": {"experiment_id": it}} for it in scopes
            ],
            "filter": f"attributes.timestamp_ms >= {since} AND attributes.timestamp_ms < {_ms(window.end)}",
            "order_by": ["timestamp_ms ASC"],
            "max_results": self.page_size,
            "page_token": token or "",
        }
        found = self.decode(_Found, await self.endpoint.send("POST", f"{_TRACES}/search", json=search))
        traces = [Listed(it.trace_id, it.request_time) for it in found.traces if it.trace_id not in seen]
        if not found.next_page_token:
            return Page(traces)
        if found.traces and _ms(last := found.traces[-1].request_time) > since:
            return Page(
                traces, [_ms(last), None, [it.trace_id for it in found.traces if it.request_time == last]]
            )
        return Page(traces, [since, self.advance(token, found.next_page_token), seen])

    async def read(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        ids = {"trace_ids": [trace.id for trace in batch]}
        response = await self._unretried.send("GET", f"{_TRACES}/batchGet", query=ids)
        if response.ok:
            return [_trace(it.trace_info, it.spans, tag) for it in self.decode(_Batch, response).traces]
        # One trace whose spans are kept as an artifact fails the whole batch.
        found = self.decode(_Found, await self.endpoint.send("POST", f"{_TRACES}/batchGetInfos", json=ids))
        return [await self._read_alone(info, tag) for info in found.trace_infos]

    async def _read_alone(self, info: _Info, tag: str) -> Trace:
        path, query = "/ajax-api/3.0/mlflow/get-trace-artifact", {"request_id": info.trace_id}
        response = await self._unretried.send("GET", path, query=query)
        if not response.ok:
            return Trace(info.trace_id, finished=False, unreadable=self.endpoint.explain(response))
        spans = self.decode(_Spans, response).spans
        for span in spans:
            span.attributes = {key: _loaded(value) for key, value in mapping(span.attributes).items()}
        return _trace(info, spans, tag)

    async def write(self, findings: Sequence[Finding]) -> dict[str, str]:
        causes = []
        for start in range(0, len(findings), _WRITES_AT_ONCE):
            causes += await asyncio.gather(*map(self._assess, findings[start : start + _WRITES_AT_ONCE]))
        return {it.trace.id: cause for it, cause in zip(findings, causes, strict=True) if cause}

    async def _assess(self, finding: Finding) -> str:
        key, now, score = f"a-{digest([finding.trace.id, finding.name])}", datetime.now(UTC), finding.score
        assessment = {
            "assessment_id": key,
            "assessment_name": finding.name,
            "trace_id": finding.trace.id,
            "source": {"source_type": "LLM_JUDGE" if finding.judged else "CODE", "source_id": "everdict"},
            "feedback": {"value": score.passed},
            "rationale": score.reason,
            "metadata": {} if score.value is None else {"score": str(score.value)},
            "create_time": now,
            "last_update_time": now,
            "valid": True,
        }
        path = f"{_TRACES}/{quote(finding.trace.id, safe='')}/assessments"
        response = await self._unretried.send("POST", path, json={"assessment": assessment})
        if response.status == 500:
            update = {"assessment": assessment, "update_mask": "feedback,rationale,metadata"}
            response = await self.endpoint.send("PATCH", f"{path}/{key}", json=update)
        return "" if response.ok else self.endpoint.explain(response)

    @cached_property
    def _unretried(self) -> Endpoint:
        """MLflow answers 500 for things that will not pass, such as an assessment that it already has."""
        return replace(self.endpoint, transient=TRANSIENT - {500})


def _trace(info: _Info, wire: list[WireSpan], tag: str) -> Trace:
    spans = []
    for span in wire:
        attributes = mapping(span.attributes)
        for name in ("mlflow.chat.tokenUsage", "mlflow.llm.cost"):
            if isinstance(parts := decoded(attributes.get(name)), dict):
                attributes |= {f"{name}.{key}": value for key, value in parts.items()}
        spans.append(span.read(attributes))
    trace = assemble(info.trace_id, spans, tag)
    return msgspec.structs.replace(
        trace,
        tag=info.tags.get(tag) or info.trace_metadata.get(tag) or trace.tag,
        finished=trace.finished and info.state != "IN_PROGRESS",
    )


def _loaded(value: Any) -> Any:
    return msgspec.json.decode(value) if isinstance(value, str) else value


def _ms(moment: datetime) -> int:
    """Rounded up, so that a window holds the same traces as it would with exact times."""
    return -((datetime.fromtimestamp(0, UTC) - moment) // timedelta(milliseconds=1))
