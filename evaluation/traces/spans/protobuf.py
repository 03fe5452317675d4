"""OpenTelemetry's spans as JSON. OTLP spells its fields in camel case, and MLflow in snake case."""

from typing import Any

from msgspec import Struct

from evaluation.traces.spans.span import FAILED, Span


class Status(Struct):
    code: int | str = 0
    message: str | None = None


class Event(Struct):
    attributes: Any = None


class WireSpan(Struct):
    trace_id: str
    span_id: str
    start_time_unix_nano: int | str
    end_time_unix_nano: int | str | None = None
    parent_span_id: str | None = None
    name: str = ""
    status: Status | None = None
    attributes: Any = None
    events: list[Event] | None = None

    def read(self, attributes: dict[str, Any]) -> Span:
        return Span(
            self.span_id,
            self.parent_span_id or "",
            self.name,
            int(self.start_time_unix_nano) / 1e9,
            int(self.end_time_unix_nano or 0) / 1e9 or None,
            self._error(),
            attributes,
        )

    def _error(self) -> str:
        if not self.status or self.status.code not in (2, "STATUS_CODE_ERROR"):
            return ""
        raised = (mapping(event.attributes).get("exception.message") for event in self.events or ())
        return self.status.message or str(next(filter(None, raised), FAILED))


def mapping(pairs: Any) -> dict[str, Any]:
    """Keys and typed values as a plain mapping. Raises `ValueError` if they are malformed."""
    if isinstance(pairs, dict):
        return pairs
    try:
        return {str(pair.get("key", "")): _value(pair.get("value")) for pair in pairs or ()}
    except (AttributeError, TypeError):
        raise ValueError("attributes must be a list of keys and typed values") from None


def _value(typed: dict[str, Any] | None) -> Any:
    for kind, value in (typed or {}).items():
        if kind.startswith("kvlist"):
            return mapping(value.get("values"))
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values", ())]
        return int(value) if kind.startswith("int") else value
    return None
