"""Which of a dataset's cases a scorecard covers."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import QuerySet

from evaluation.catalog.models import CaseRow, Dataset
from evaluation.scorecards.spec import Subset
from everdict.errors import Invalid, suggestion


def select(cases: QuerySet[CaseRow], subset: Subset | None, *columns: str) -> Iterator[tuple[Any, ...]]:
    """The given columns of each chosen case, in the dataset's order."""
    subset = subset or Subset()
    cases = cases.order_by("pk")
    if not subset.ids and not subset.tags:
        return cases.values_list(*columns)[: subset.limit].iterator()
    ids, tags = set(subset.ids or ()), set(subset.tags or ())
    chosen = (
        row[2:]
        for row in cases.values_list("key", "tags", *columns).iterator()
        if (not ids or row[0] in ids) and (not tags or not tags.isdisjoint(row[1]))
    )
    return islice(chosen, subset.limit)


def count(dataset: Dataset, subset: Subset | None) -> int:
    return dataset.size if subset is None else sum(1 for _ in select(dataset.cases.all(), subset, "pk"))


def check(dataset: Dataset, subset: Subset | None, critical: list[str]) -> None:
    """A misspelt id or tag would otherwise shrink the suite without a word."""
    if subset and subset.ids:
        _require(dataset, subset.ids, set(dataset.cases.values_list("key", flat=True)), "case", "subset.ids")
    if subset and subset.tags:
        tags = {tag for tags in dataset.cases.values_list("tags", flat=True).iterator() for tag in tags}
        _require(dataset, subset.tags, tags, "tag", "subset.tags")
    if critical:
        chosen = {key for (key,) in select(dataset.cases.all(), subset, "key")}
        _require(dataset, critical, chosen, "chosen case" if subset else "case", "critical")
    if not count(dataset, subset):
        raise Invalid(
            f"chooses no case of {dataset}: none has both one of the ids and one of the tags.", "subset"
        )


def _require(dataset: Dataset, wanted: list[str], known: set[str], noun: str, field: str) -> None:
    for name in wanted:
        if name not in known:
            raise Invalid(f'{dataset} has no {noun} "{name}". {suggestion(name, islice(known, 5000))}', field)
