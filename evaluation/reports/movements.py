"""Which pass rates really moved. The test is the one that gives each run its verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import Literal

from msgspec import Struct

from evaluation.comparison.rules import counts, pairing, power, wording
from evaluation.comparison.rules.baseline import WEEK
from evaluation.comparison.rules.counts import Counts
from evaluation.comparison.rules.diff import Shift
from evaluation.comparison.rules.stratified import Estimate, estimate
from evaluation.reports.matches import Match
from evaluation.reports.rows import Card
from evaluation.scorecards.tally import Tally
from evaluation.scoring.lineup import JUDGE_PREFIX
from everdict.wording import counted

Verdict = Literal["real_drop", "real_rise", "noise", "not_comparable", "nothing_earlier", "nothing_now"]
Load = Callable[[Card], Tally]


class Movement(Struct, frozen=True):
    subject: str
    against: str
    verdict: Verdict
    shift: Shift | None = None
    detectable: float | None = None
    scorecards: tuple[int, int] = (0, 0)
    """How many stand behind the earlier rate and the later one."""
    note: str = ""

    @property
    def real(self) -> bool:
        return self.verdict in ("real_drop", "real_rise")


@dataclass(frozen=True)
class _Side:
    cards: list[Card] = field(default_factory=list)
    counts: dict[str | None, list[Counts]] = field(default_factory=lambda: defaultdict(list))


@dataclass(frozen=True)
class _Finding:
    subject: str
    against: str
    found: Estimate
    scorecards: tuple[int, int]
    unscored: float
    note: str


def measure(matches: Sequence[Match], split: str | None, load: Load) -> list[Movement]:
    """The largest real movements first, then the noise, then what could not be tested."""
    results = [result for match in matches for result in _test(match, split, load)]
    findings = [result for result in results if isinstance(result, _Finding)]
    # Among many rows some would cross the usual bar by chance, so they share its 2.5% each way.
    bar = NormalDist().inv_cdf(1 - 0.025 / max(1, len(findings)))
    findings.sort(key=lambda finding: -abs(finding.found.delta))
    tested = sorted((_judge(finding, bar) for finding in findings), key=lambda movement: not movement.real)
    return tested + [result for result in results if isinstance(result, Movement)]


def _judge(finding: _Finding, bar: float) -> Movement:
    found, note = finding.found, finding.note
    verdict: Verdict = "noise" if abs(found.z) < bar else "real_drop" if found.delta < 0 else "real_rise"
    if verdict != "noise" and abs(found.delta) <= finding.unscored:
        verdict, note = "noise", wording.sentences("Trials without a score could explain it.", note)
    shift, detectable = power.shift(found), power.detectable(found)
    return Movement(finding.subject, finding.against, verdict, shift, detectable, finding.scorecards, note)


def _test(match: Match, split: str | None, load: Load) -> Iterator[_Finding | Movement]:
    if not match.before or not match.now:
        yield Movement(match.subject, match.against, "nothing_earlier" if match.now else "nothing_now")
        return
    traces = match.now[0].labels["source"] is not None
    reference = load(_reference(match.now))
    recent = [load(card) for card in match.before[-WEEK:]]
    alike = [tally for tally in recent if pairing.scored_alike(tally, reference)]
    paired = pairing.arrange(alike, reference, traces)[1]
    before, now = (_side(cards, reference, paired, split, load) for cards in (match.before, match.now))
    cases = pairing.overlap(recent[-1], reference)
    if not before.cards:
        why = wording.incomparable(cases, traces)
        if traces or cases.scored_differently:
            why += " `everdict rescore` scores earlier outputs the new way."
        yield Movement(match.subject, match.against, "not_comparable", note=why)
        return
    unlike = len(match.before) + len(match.now) - len(before.cards) - len(now.cards)
    note = wording.sentences(
        _deploys(before.cards[0], now.cards[-1], match.against),
        wording.partly_shared(cases) if paired and cases.shared else "",
        f"Left out for other cases or scoring: {counted(unlike, 'scorecard')}." if unlike else "",
    )
    unscored = sum(fmean(card.unscored for card in side.cards) for side in (before, now))
    for part, later in now.counts.items():
        subject = f"{match.subject}, {split} {part}" if split else match.subject
        earlier = before.counts[part]
        if earlier and (found := estimate(earlier, later, paired)):
            yield _Finding(subject, match.against, found, (len(earlier), len(later)), unscored, note)
        else:
            yield Movement(subject, match.against, "nothing_earlier")


def _reference(cards: Sequence[Card]) -> Card:
    """The scorecard whose cases are compared: the latest, unless that was a quick try on a few."""
    sizes = [sum(share.cases for share in card.shares.values()) for card in cards]
    least = max(sizes) / 2
    return [card for card, size in zip(cards, sizes, strict=True) if size >= least][-1]


def _side(cards: Sequence[Card], reference: Tally, paired: bool, split: str | None, load: Load) -> _Side:
    """Keeps only the counts, since a thousand whole tallies would not fit in memory."""
    side = _Side()
    for card in cards:
        tally = pairing.align(load(card), reference) if paired else load(card)
        if tally.scored and (paired or pairing.scored_alike(tally, reference)):
            side.cards.append(card)
            for part in card.shares:
                side.counts[part].append(_part(tally, split, part))
    return side


def _part(tally: Tally, split: str | None, part: str | None) -> Counts:
    if part is None:
        return counts.overall(tally)
    return counts.of_tag(tally, part) if split == "tag" else counts.of_scorer(tally, JUDGE_PREFIX + part)


def _deploys(before: Card, now: Card, against: str) -> str:
    old, new = before.labels["harness_version"], now.labels["harness_version"]
    return f"The harness went from {old} to {new}." if old != new and str(old) not in against else ""
