"""Which of a report's scorecards are held against which."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from evaluation.reports.rows import Card, Key, standing

_SUBJECT = ("harness", "dataset", "source")
_FURTHER = ("harness_version", "dataset_version", "model", "schedule", "trigger")
_PREVIOUS = "the previous period"


@dataclass(frozen=True)
class Match:
    """Whole scorecards of one harness on one dataset, or of one source. Each side is oldest first."""

    subject: str
    against: str
    before: list[Card]
    now: list[Card]


def match_up(dimensions: Sequence[str], current: Iterable[Card], previous: Iterable[Card]) -> Iterator[Match]:
    """Each line of this period against the previous period, or the version before, or its own start."""
    columns = [*_SUBJECT, *(column for column in _FURTHER if column in dimensions)]
    now, before = _lines(current, columns), _lines(previous, columns)
    lasting = [column for column in columns if column in (*_SUBJECT, "schedule", "trigger")]
    histories = _lines((card for side in (before, now) for cards in side.values() for card in cards), lasting)
    for key, cards in now.items():
        subject = _subject(cards[0], columns)
        earlier = [card for card in histories[cards[0].key(lasting)] if card.at < cards[0].at]
        if key in before:
            yield Match(subject, _PREVIOUS, before[key], cards)
        elif earlier:
            replaced = earlier[-1].key(columns)
            against = ", ".join(str(old) for old, new in zip(replaced, key, strict=True) if old != new)
            yield Match(subject, against, [card for card in earlier if card.key(columns) == replaced], cards)
        else:
            half = len(cards) // 2
            yield Match(subject, "its earlier half" if half else "", cards[:half], cards[half:])
    going_on = {cards[0].key(lasting) for cards in now.values()}
    for key, cards in histories.items():
        if key not in going_on:
            yield Match(_subject(cards[0], lasting), _PREVIOUS, cards, [])


def _lines(cards: Iterable[Card], columns: Sequence[str]) -> dict[Key, list[Card]]:
    lines = defaultdict(list)
    for card in standing(cards):
        if card.whole and any(share.pass_rate is not None for share in card.shares.values()):
            lines[card.key(columns)].append(card)
    return dict(lines)


def _subject(card: Card, columns: Sequence[str]) -> str:
    labels = {column: card.labels[column] for column in columns}
    harness, dataset = (labels.get(f"{name}_version") or labels[name] for name in ("harness", "dataset"))
    further = (f"{name} {labels[name]}" for name in ("model", "schedule", "trigger") if labels.get(name))
    return ", ".join((labels["source"] or f"{harness} on {dataset}", *further))
