"""The three things in a trial: the case that is asked, the agent's answer, and its scores."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from everdict.errors import Invalid, within
from everdict.specs import Bare, Id, Seconds, Spec, plain
from everdict.spend.usage import Bill

MAX_OUTPUT_BYTES = 8 * 2**20


class GraderSpec(Spec):
    """`id` picks the grader. `name` tells two of one kind apart in results."""

    id: Id
    name: Id | None = None
    config: Annotated[dict[str, Any], Meta(extra={"verbatim": True})] = {}

    def __post_init__(self) -> None:
        if not isinstance(self.config, dict):
            raise Invalid("must be a mapping of the grader's settings.", "config")
        # Only the grader knows whether an unquoted `1.10` is a number, so it stays text until then.
        with within("config"):
            self.config.update(plain({key: _spelled(value) for key, value in self.config.items()}))


def _spelled(value: object) -> object:
    if isinstance(value, list):
        return [str(item) if isinstance(item, Bare) else item for item in value]
    return str(value) if isinstance(value, Bare) else value


class Case(Spec):
    """`id` is empty only until the dataset is stored. A structured task or expected value is JSON text."""

    id: str = ""
    task: str
    expected: str | None = None
    tags: list[str] = []
    graders: list[GraderSpec] = []
    timeout: Seconds | None = None
    files: dict[str, str] = {}
    metadata: dict[str, Any] = {}


class ToolUse(Struct, frozen=True):
    name: str
    arguments: Any = None


class Answer(Struct, frozen=True):
    """What the agent did. `failure` says how it broke, which fails the trial without grading."""

    output: str = ""
    failure: str = ""
    latency: float = 0.0
    tool_calls: list[ToolUse] = []
    transcript: list[dict[str, Any]] = []
    bill: Bill = Bill()


class Score(Struct, frozen=True, omit_defaults=True):
    """One grader's or judge's finding. `passed` is None when it could not be measured."""

    passed: bool | None
    value: float | None = None
    reason: str = ""
    raw: str = ""  # A judge's reply, kept when it could not be read.
