"""Adds up scorecards into the rows of a view."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from evaluation.reports.spec import Metric, ViewSpec
from everdict.spend.ledger import Total

Key = tuple[str | None, ...]


class Share(Struct, frozen=True):
    """A whole scorecard's figures, or those of one of its tags or judges."""

    pass_rate: float | None
    cases: int
    passed: int
    failed: int
    latency: float | None = None
    usage: Total | None = None


@dataclass(frozen=True)
class Card:
    """A scorecard that has ended, as one view sees it."""

    pk: int
    answers: str
    """The run that got the answers. Rescoring keeps it, along with `at` and that run's labels."""
    at: datetime
    whole: bool
    """At least 98% of it was scored."""
    unscored: float
    """The fraction of its trials that have no score."""
    labels: dict[str, str | None]
    """Its value in each dimension but tag and judge."""
    setup: dict[str, object]
    """What two scorecards have to share for their rates to mean the same."""
    shares: dict[str | None, Share]
    """By tag or judge if the view splits by one, and otherwise under None."""

    def key(self, columns: Sequence[str], part: str | None = None) -> Key:
        return tuple(self.labels.get(column, part) for column in columns)


class Row(Struct, frozen=True):
    key: dict[str, str | None]
    value: float | None
    """The view's metric."""
    pass_rate: float | None
    latency: float | None
    usage: Total | None
    passed: int
    failed: int
    scorecards: int
    partial: int
    """The scorecards in which some trial has no score."""
    left_out: int
    """Those of them that are under 98% scored, and so do not count toward the pass rate and the latency."""
    blends: list[str]
    """What differs among the scorecards behind the pass rate."""


def rows(view: ViewSpec, cards: Iterable[Card], columns: Sequence[str]) -> list[Row]:
    """In the order in which each value first appears, which is the order of time and of versions."""
    groups: dict[Key, list[tuple[Card, Share]]] = defaultdict(list)
    for card in cards:
        for part, share in card.shares.items():
            groups[card.key(columns, part)].append((card, share))
    places = [
        {value: place for place, value in enumerate(dict.fromkeys(each))}
        for each in zip(*groups, strict=True)
    ]
    keys = sorted(groups, key=lambda key: list(map(dict.get, places, key)))
    return [_row(dict(zip(columns, key, strict=True)), groups[key], view.metric) for key in keys]


def standing(cards: Iterable[Card]) -> list[Card]:
    """Each set of answers once, by its latest scoring that is whole, if any is."""
    ranked = sorted(cards, key=lambda card: (card.at, card.whole, card.pk))
    return list({card.answers: card for card in ranked}.values())


def cost(usage: Total) -> float | None:
    """None if there were calls and none has a price."""
    return usage.usd if usage.calls else 0.0


def _row(key: dict[str, str | None], group: list[tuple[Card, Share]], metric: Metric) -> Row:
    shares = {card.pk: share for card, share in group}
    counted = standing(card for card, _ in group)
    rated = {card.pk: card for card in counted if card.whole and shares[card.pk].pass_rate is not None}
    pass_rate = _mean((shares[pk].pass_rate, shares[pk].cases) for pk in rated)
    latency = _mean((shares[pk].latency, shares[pk].passed + shares[pk].failed) for pk in rated)
    passed = sum(shares[card.pk].passed for card in counted)
    failed = sum(shares[card.pk].failed for card in counted)
    # Every scoring was paid for, also one that a later one has replaced.
    usage = sum((share.usage for share in shares.values() if share.usage), Total())
    values = {
        "pass_rate": pass_rate,
        "cost": cost(usage),
        "latency": latency,
        "count": len(counted),
        "trials": passed + failed,
        "failed": failed,
    }
    return Row(
        key=key,
        value=values[metric],
        pass_rate=pass_rate,
        latency=latency,
        usage=usage if any(share.usage for share in shares.values()) else None,
        passed=passed,
        failed=failed,
        scorecards=len(counted),
        partial=sum(card.unscored > 0 or not card.whole for card in counted),
        left_out=sum(not card.whole for card in counted),
        blends=list(_blends(list(rated.values()))),
    )


def _blends(cards: Sequence[Card]) -> Iterator[str]:
    differing = {
        name for card in cards for name, value in card.setup.items() if value != cards[0].setup[name]
    }
    implied = {"harness versions": "harnesses", "dataset versions": "datasets"}
    for name in cards[0].setup if cards else ():
        if name in differing and implied.get(name) not in differing:
            yield name


def _mean(weighted: Iterable[tuple[float | None, int]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None and weight]
    return sum(value * weight for value, weight in known) / sum(w for _, w in known) if known else None
