"""What a pull adds to its run's result."""

from collections.abc import Iterator
from datetime import datetime

import msgspec
from django.db.models import Sum
from msgspec import Struct

from evaluation.traces.models import Pull
from evaluation.traces.pulls.spec import pins_of, spec_of
from evaluation.traces.trace import Window
from everdict.wording import counted, dollars
from schedules.models import Run


class AgentUsage(Struct, frozen=True):
    """As the traces report it. None of it is Everdict's spend."""

    input_tokens: int
    output_tokens: int
    usd: float | None


class WriteBack(Struct, frozen=True):
    """Counts of traces."""

    written: int
    unwritten: int
    error: str | None


class PullResult(Struct, frozen=True):
    """`found` is None until the window is listed. `deferred` traces were sampled but left to a later pull."""

    source: str
    scope: str | None
    window: Window
    found: int | None
    sampled: int
    deferred: int
    note: str
    usage: AgentUsage | None
    write_back: WriteBack | None


def pull_of(run: Run) -> Pull | None:
    """None until the run is planned, even if that happened after this copy of it was read."""
    return None if run.pins is None else getattr(run, "pull", None)


def add_usage(pull: Pull) -> dict[str, float | None]:
    sums = {name: Sum(name, default=0) for name in ("input_tokens", "output_tokens")}
    return pull.sightings.aggregate(**sums, usd=Sum("usd"))


def note(pull: Pull) -> str:
    if pull.found is None:
        return "The window has not been listed in full."
    if not pull.found:
        return "The window is empty: it holds no new traces."
    taken = f"{pull.sampled:,} sampled from" if pull.sampled < pull.found else "All of"
    left = f" {pull.deferred:,} left to a later pull." if pull.deferred else ""
    return f"{taken} {counted(pull.found, 'new trace')}.{left}"


def result(pull: Pull) -> PullResult:
    run, pins = pull.run, pins_of(pull.run)
    unwritten = max(run.done - run.errors - pull.written, 0)
    return PullResult(
        pins.source,
        pins.scope,
        Window(pull.start, pull.end),
        pull.found,
        pull.sampled,
        pull.deferred,
        note(pull),
        msgspec.convert(pull.usage, AgentUsage | None),
        WriteBack(pull.written, unwritten, pull.refusal if unwritten and pull.refusal else None)
        if spec_of(run).write_back
        else None,
    )


def describe(pulled: PullResult) -> Iterator[tuple[str, str]]:
    """Labels and their lines."""
    where = ", ".join(filter(None, (pulled.source, pulled.scope)))
    yield "Source", f"{where}, from {_minute(pulled.window.start)} to {_minute(pulled.window.end)} UTC"
    yield "Taken", pulled.note
    if (usage := pulled.usage) and (usage.input_tokens or usage.output_tokens):
        cost = "" if usage.usd is None else f", {dollars(usage.usd)}"
        yield "Agent used", f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out{cost}"
    if (sent := pulled.write_back) and (sent.written or sent.unwritten):
        line = f"{sent.written:,} traces written"
        if sent.unwritten:
            line += f", {sent.unwritten:,} not. The next pull tries again. {sent.error or ''}"
        yield "Write-back", line.strip()


def _minute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M}"
