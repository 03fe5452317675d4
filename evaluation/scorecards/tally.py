"""A scorecard's counts per case, in columns, so that rates and diffs never read trial rows."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec


class Marks(msgspec.Struct, frozen=True):
    """How often one grader or judge passed and failed each case, by the case's index. Zeros are left out."""

    passed: dict[int, int] = {}
    failed: dict[int, int] = {}

    def packed(self) -> msgspec.Raw:
        return msgspec.Raw(msgspec.msgpack.encode(self))


class Tally(msgspec.Struct, frozen=True):
    """Every list has one item per case, in the same order."""

    ids: list[str] = []
    content: list[str] = []
    """A digest of what the case asks and expects."""
    scoring: list[str] = []
    """A digest of the case's graders, and of the judges with their models."""
    planned: list[int] = []
    passed: list[int] = []
    failed: list[int] = []
    errored: list[int] = []
    tags: dict[str, list[int]] = {}
    """The indices of the cases that carry each tag."""
    scorers: dict[str, msgspec.Raw] = {}
    """Packed `Marks`. Unpacked they are many times the size, and a verdict reads two weeks of tallies."""

    def marks(self, scorer: str) -> Marks:
        return msgspec.msgpack.decode(self.scorers[scorer], type=Marks) if scorer in self.scorers else Marks()

    @property
    def scored(self) -> int:
        return sum(self.passed) + sum(self.failed)

    def encode(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, stored: bytes | memoryview) -> "Tally":
        tally = msgspec.msgpack.decode(stored, type=cls)
        # A view would keep the whole of `stored` alive.
        tally.scorers.update({name: packed.copy() for name, packed in tally.scorers.items()})
        return tally


class TallyBuilder:
    def __init__(self) -> None:
        self._tally = tally = Tally()
        self._outcomes = {"passed": tally.passed, "failed": tally.failed, "errored": tally.errored}
        self._indices: dict[str, int] = {}
        self._tags: dict[str, list[int]] = defaultdict(list)
        self._scorers: dict[str, Marks] = defaultdict(Marks)

    def add_case(self, case_id: str, content: str, scoring: str, tags: Iterable[str], planned: int) -> int:
        """The case's index. A known id keeps its first digests, and gains the tags and planned trials."""
        tally = self._tally
        index = self._indices.setdefault(case_id, len(tally.ids))
        if index == len(tally.ids):
            tally.ids.append(case_id)
            tally.content.append(content)
            tally.scoring.append(sys.intern(scoring))
            for column in (tally.planned, *self._outcomes.values()):
                column.append(0)
        tally.planned[index] += planned
        for tag in tags:
            self._tags[tag].append(index)
        return index

    def add_trial(
        self, index: int, outcome: Literal["passed", "failed", "errored"], scores: Mapping[str, bool | None]
    ) -> None:
        """Count one trial. A score of None is a scorer that gave no verdict, and counts neither way."""
        self._outcomes[outcome][index] += 1
        for name, passed in scores.items():
            marks = self._scorers[name]
            if passed is not None:
                counts = marks.passed if passed else marks.failed
                counts[index] = counts.get(index, 0) + 1

    def build(self) -> Tally:
        """The finished tally. It shares the builder's columns, so add nothing afterwards."""
        tags = {tag: sorted(set(indices)) for tag, indices in sorted(self._tags.items())}
        scorers = {name: self._scorers[name].packed() for name in sorted(self._scorers)}
        return msgspec.structs.replace(self._tally, tags=tags, scorers=scorers)


def nearly_complete(scored: int, planned: int) -> bool:
    """Whether a run is at least 98% scored, which is enough for any verdict and for a baseline."""
    return 100 * scored >= 98 * planned
