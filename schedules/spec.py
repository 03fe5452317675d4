"""A schedule as users write it."""

from datetime import datetime
from functools import cache
from types import new_class
from typing import Annotated, Any, Literal

from msgspec import Meta

from everdict.errors import Invalid
from everdict.specs import Id, Seconds, Spec, Usd
from schedules.targets import TARGETS, Target

Count = Annotated[int, Meta(ge=1, le=1_000_000_000)]


class ScheduleSpec(Spec):
    """`full_spec` adds one optional key for each kind of payload."""

    name: Annotated[str, Meta(pattern=r"^\S(.*\S)?$(?!\n)", max_length=200, description="one line of text")]
    cron: Annotated[str, Meta(max_length=200)] = ""
    rrule: Annotated[str, Meta(max_length=1000)] = ""
    at: datetime | None = None
    timezone: Annotated[str, Meta(max_length=64)] = "UTC"
    enabled: bool = True
    overlap: Literal["skip", "queue_one", "allow"] = "skip"
    catch_up: Annotated[float, Meta(ge=0, le=366 * 86400)] = 43200
    lane: Id = "default"
    max_usd: Usd | None = None
    jitter: Annotated[float, Meta(ge=0, le=86400)] = 0
    start: datetime | None = None
    end: datetime | None = None
    max_runs: Count | None = None
    deadline: Seconds | None = None
    pause_after: Count | None = 5

    def work(self) -> tuple[Target[Any], Any]:
        """The schedule's one target, and its payload."""
        kinds = [kind for kind, target in TARGETS.items() if target.public]
        given = [kind for kind in kinds if getattr(self, kind) is not None]
        if len(given) != 1:
            has = " and ".join(given) or "none"
            raise Invalid(f"needs exactly one of {', '.join(kinds)}, but has {has}.")
        return TARGETS[given[0]], getattr(self, given[0])


@cache
def full_spec() -> Any:
    payloads = {kind: target.payload_type | None for kind, target in TARGETS.items() if target.public}
    body = {"__annotations__": payloads, "__doc__": "Takes exactly one payload.", **dict.fromkeys(payloads)}
    return new_class("Schedule", (ScheduleSpec,), exec_body=lambda namespace: namespace.update(body))
