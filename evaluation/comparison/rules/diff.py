"""What a comparison is asked, and what it answers."""

from typing import Literal

import msgspec

Verdict = Literal["regression", "improvement", "no_change", "inconclusive", "not_comparable"]
Rule = Literal["drop", "slide", "critical", "min_pass_rate"]


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    tolerance: float = 0.05
    min_pass_rate: float | None = None
    critical: tuple[str, ...] = ()
    confirm: bool = False
    traces: bool = False
    """The cases are a sample of live traffic, so nights that share none can still be compared."""


class Overlap(msgspec.Struct, frozen=True):
    """How the candidate's cases relate to another run's."""

    shared: int
    added: int = 0
    removed: int = 0
    edited: int = 0
    scored_differently: int = 0


class Shift(msgspec.Struct, frozen=True):
    """How a pass rate moved."""

    baseline_rate: float
    candidate_rate: float
    delta: float
    interval: tuple[float, float]


class Needed(msgspec.Struct, frozen=True):
    """Either of these would probably settle an inconclusive diff."""

    more_cases: int
    more_trials: int
    """Per case."""


class Change(msgspec.Struct, frozen=True):
    """Something that two runs pinned differently. None is a run that did without it."""

    kind: str
    id: str
    baseline: str | None
    candidate: str | None


class Measure(msgspec.Struct, frozen=True):
    baseline: float
    candidate: float
    delta: float


class Flag(msgspec.Struct, frozen=True):
    """A regression that is neither fixed nor accepted."""

    rule: Rule
    delta: float | None = None


class Diff(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Verdict
    reason: str
    delta: float | None = None
    interval: tuple[float, float] | None = None
    detectable: float | None = None
    broke: list[str] = []
    fixed: list[str] = []
    flaky: list[str] = []
    collapsed: list[str] = []
    """The critical cases that passed in the baseline and no longer pass at all."""
    baseline_rate: float | None = None
    candidate_rate: float | None = None
    test: Literal["paired", "unpaired"] | None = None
    cases: Overlap | None = None
    needed: Needed | None = None
    by_grader: dict[str, Shift] = {}
    by_judge: dict[str, Shift] = {}
    by_tag: dict[str, Shift] = {}
    slide: Shift | None = None
    """The latest runs against the best earlier week, if they are clearly below it."""
    rules: list[Rule] = []
    """The rules that make this a regression."""
    borderline: bool = False
    """A drop that waits for a confirming rerun."""
    rerun: str | None = None
    flag: Flag | None = None
    baseline: list[str] = []
    """The scorecards that the verdict is against."""
    previous: str | None = None
    """The scorecard that `broke`, `fixed` and the fields below are against."""
    changes: list[Change] = []
    usd_per_trial: Measure | None = None
    partly_priced: bool = False
    latency: Measure | None = None
    """The agent's median, in seconds."""
