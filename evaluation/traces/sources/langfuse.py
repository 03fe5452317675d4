"""A Langfuse project. Its cloud allows as few as 30 requests a minute, so everything goes in batches."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Generic

from msgspec import Struct

from evaluation.harnesses.body import as_text
from evaluation.traces.sources.base import Reader
from evaluation.traces.sources.platform import Platform, PlatformReader, Row
from evaluation.traces.spans.span import FAILED, Span
from evaluation.traces.spans.tree import assemble
from evaluation.traces.trace import Finding, Listed, Page, Trace, Window
from everdict.errors import Invalid
from everdict.specs import Text, digest
from everdict.supplies import Supplies

_OBSERVATIONS = "/api/public/v2/observations"
_CLOCK_SKEW = timedelta(hours=1)
# Together these keep a request for scores under the server's limit of 1 MiB.
_SCORES_AT_ONCE, _COMMENT_LENGTH = 100, 1500


class Langfuse(Platform, tag="langfuse"):
    """The secret key is given as `api_key_env` or `api_key_secret`."""

    public_key: Text

    def __post_init__(self) -> None:
        Platform.__post_init__(self)
        if self.public_key.startswith("sk-"):
            raise Invalid("is a secret key. Give the one that starts with pk-.", "public_key")
        if not (self.api_key_env or self.api_key_secret):
            raise Invalid("is required, or else api_key_secret: it holds the secret key.", "api_key_env")

    def connect(self, supplies: Supplies) -> Reader:
        return _Reader(self.reach(supplies, self.public_key))


class _Meta(Struct, frozen=True):
    cursor: str | None = None


class _Rows(Struct, Generic[Row]):
    data: list[Row]
    meta: _Meta = _Meta()

    def cursor(self) -> str | None:
        return self.meta.cursor


class _Project(Struct):
    id: str
    name: str


class _Observation(Struct, rename="camel"):
    id: str
    start_time: datetime
    trace_id: str | None = None
    end_time: datetime | None = None
    parent_observation_id: str | None = None
    is_root_observation: bool | None = None
    type: str = ""
    name: str | None = None
    level: str | None = None
    status_message: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    tags: list[str] | None = None
    model: str | None = None
    usage_details: dict[str, float] | None = None
    total_cost: float | None = None

    def read(self, beside: set[str]) -> Span:
        parent = self.parent_observation_id or ""
        end = self.start_time if self.type == "EVENT" else self.end_time
        attributes = {
            "openinference.span.kind": self.type,
            "input.value": self.input or None,
            "output.value": self.output or None,
            "metadata": self.metadata,
            "tag.tags": self.tags,
            "llm.model_name": self.model,
            "llm.cost.total": self.total_cost or None,
            "llm.token_count.prompt": self._tokens("input", "prompt"),
            "llm.token_count.completion": self._tokens("output", "completion"),
            "llm.token_count.prompt_details.cache_read": self._tokens("cache_read", "cached"),
            "llm.token_count.prompt_details.cache_write": self._tokens("cache_creation", "cache_write"),
        }
        return Span(
            self.id,
            # An application's root may hang under a span that Langfuse was never sent.
            "" if self.is_root_observation and parent not in beside else parent,
            self.name or "",
            self.start_time.timestamp(),
            end.timestamp() if end else None,
            (self.status_message or FAILED) if self.level == "ERROR" else "",
            attributes,
        )

    def _tokens(self, word: str, synonym: str) -> float:
        """Langfuse's counts do not overlap: `input` leaves out `input_cached_tokens`."""
        counts = (self.usage_details or {}).items()
        return sum(count for name, count in counts if word in name or synonym in name)


class _Reader(PlatformReader):
    needs = "Langfuse 4"
    batch_size = 100

    async def scopes(self) -> dict[str, str]:
        return {it.id: it.name for it in (await self.get(_Rows[_Project], "/api/public/projects")).data}

    async def page(self, scopes: list[str], window: Window, cursor: Any = None) -> Page:
        query = {
            "fields": "core",
            "isRootObservation": "true",
            "fromStartTime": _stamp(window.start),
            "toStartTime": _stamp(window.end),
            "limit": self.page_size,
            "cursor": cursor,
        }
        rows = await self.get(_Rows[_Observation], _OBSERVATIONS, query)
        traces = [Listed(row.trace_id, row.start_time) for row in rows.data if row.trace_id]
        return Page(traces, self.advance(cursor, rows.cursor()))

    async def read(self, batch: Sequence[Listed], tag: str) -> list[Trace]:
        ids = [trace.id for trace in batch]
        query = {
            "fields": "core,basic,io,metadata,model,usage,trace_context",
            "filter": as_text(
                [{"type": "stringOptions", "column": "traceId", "operator": "any of", "value": ids}]
            ),
            "fromStartTime": _stamp(min(trace.started for trace in batch) - _CLOCK_SKEW),
            "expandMetadata": tag or None,
            "limit": 1000,
        }
        found = defaultdict(list)
        rows = await self.gather(_Rows[_Observation], _OBSERVATIONS, query)
        present = {row.id for row in rows}
        for row in rows:
            found[row.trace_id].append(row.read(present))
        return [assemble(trace_id, found[trace_id], tag) for trace_id in ids if trace_id in found]

    async def write(self, findings: Sequence[Finding]) -> dict[str, str]:
        causes: dict[str, str] = {}
        for start in range(0, len(findings), _SCORES_AT_ONCE):
            batch = findings[start : start + _SCORES_AT_ONCE]
            response = await self.endpoint.send("POST", "/api/public/scores", json=list(map(_score, batch)))
            # A 207 does not say which scores it refused.
            if response.status == 207 or not response.ok:
                causes |= self.refused(batch, response)
        return causes


def _score(finding: Finding) -> dict[str, Any]:
    """Langfuse replaces a score that has the same id and the same timestamp."""
    return {
        "id": f"everdict-{digest([finding.trace.id, finding.name])}",
        "timestamp": _stamp(finding.trace.started),
        "traceId": finding.trace.id,
        "name": finding.name,
        "dataType": "BOOLEAN",
        "value": int(bool(finding.score.passed)),
        "comment": finding.score.reason[:_COMMENT_LENGTH],
        "metadata": {"score": finding.score.value},
    }


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
