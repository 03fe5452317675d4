"""What a chore's definition says, whichever kind of file it was written in."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from everdict import specs
from everdict.alerts.kinds import Kind
from everdict.errors import Invalid, suggestion
from schedules.recurrence import Recurrence

MAX_BODY = 100_000
WHOLE_FILE = 0  # In place of a line number.

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_RRULE = re.compile(r"FREQ\s*=|RRULE|DTSTART", re.IGNORECASE)
_SETTING = re.compile(
    r"^[ \t]*(?:(schedule)[ \t]*[:=][ \t\"']*(?:FREQ=|RRULE:|DTSTART|@\w|[\d*/,-]+ [\d*])"
    r"|(enabled)[ \t]*[:=][ \t]*(?:false|no|off)[ \t]*$)",
    re.IGNORECASE | re.MULTILINE,
)


class Settings(specs.Spec):
    title: Annotated[str, msgspec.Meta(max_length=200)] = ""
    schedule: specs.Text | None = None
    timezone: str = "UTC"
    enabled: bool = True
    timeout: specs.Seconds = 1800
    on: list[str] | str = []

    @property
    def events(self) -> list[str]:
        return self.on.replace(",", " ").split() if isinstance(self.on, str) else self.on

    @property
    def timing(self) -> dict[str, str]:
        """The schedule under the names that the clock uses."""
        kind = "rrule" if _RRULE.search(self.schedule or "") else "cron"
        return {"cron": "", "rrule": "", kind: self.schedule or "", "timezone": self.timezone}


class ChoreSpec(Settings):
    body: str

    @property
    def one_off(self) -> bool:
        return self.schedule is None and not self.events


class Definition(msgspec.Struct, frozen=True):
    """A chore as found in a home. A broken one has an `error`, at `line`, in place of a `spec`."""

    name: str
    file: str
    line: int = 1
    spec: ChoreSpec | None = None
    error: str = ""


def location(file: str, line: int) -> str:
    return file if line == WHOLE_FILE else f"{file}:{line}"


class Flaw(Invalid):
    """A mistake on one line of a definition."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message, f"line {line}")
        self.line = line


def build(settings: Mapping[str, object], lines: Mapping[str, int], body: str, body_line: int) -> ChoreSpec:
    """Check a chore. `lines` says where each setting stands, and `body_line` where its text does."""
    try:
        parsed = specs.parse(Settings, settings)
        check(parsed)
    except Invalid as refusal:
        raise Flaw(str(refusal), lines.get(refusal.field.partition("[")[0], 1)) from None
    # Read as text, such a line would make the chore run at once, which its author plainly did not want.
    for stray in _SETTING.finditer(body):
        if (key := (stray[1] or stray[2]).lower()) not in settings:
            raise Flaw(
                f'"{key}" stands in the chore\'s text, where it has no effect. Move it above the text: '
                f'between two --- lines in Markdown, or as "{key} = …" in agent.too.',
                body_line + body.count("\n", 0, stray.start()),
            )
    return ChoreSpec(**msgspec.structs.asdict(parsed), body=_tidy(body, body_line))


def check(settings: Settings) -> None:
    for event in settings.events:
        if event not in Kind.values:
            raise Invalid(f'"{event}" is no kind of event. {suggestion(event, Kind.values)}', "on")
    # A rule that has run its course is finished, not broken.
    dated = re.search("DTSTART|UNTIL", settings.schedule or "", re.IGNORECASE)
    try:
        Recurrence(**settings.timing, at=None, anchor=_LONG_AGO if dated else datetime.now(UTC)).check()
    except Invalid as refusal:
        raise Invalid(refusal.message, "timezone" if refusal.field == "timezone" else "schedule") from None


def _tidy(body: str, line: int) -> str:
    """Editors add and drop trailing blanks unasked, and that must not count as a change of body."""
    tidy = "\n".join(row.rstrip() for row in body.split("\n")).strip("\n")
    if not tidy:
        raise Flaw("the chore has no text. Write what the agent should do.", line)
    if len(tidy) > MAX_BODY:
        raise Flaw(f"the text has {len(tidy):,} characters. The limit is {MAX_BODY:,}.", line)
    return tidy
