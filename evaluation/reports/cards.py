"""Reads the scorecards that a view covers from their stored summaries, never from their trials."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from evaluation.catalog.harnesses import HARNESSES
from evaluation.reports.periods import Period
from evaluation.reports.rows import Card, Share
from evaluation.reports.spec import ViewSpec
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.spec import Pins
from evaluation.scorecards.summary import Summary
from everdict.specs import Ref
from everdict.spend.ledger import Total
from everdict.workspaces.models import Workspace

_SUMMARY = msgspec.json.Decoder(Summary)


class _Inputs(NamedTuple):
    labels: dict[str, str | None]
    setup: dict[str, object]
    aliases: dict[str, list[str]]
    """The further words by which a filter finds it."""


class _Further(msgspec.Struct):
    """What rescores and pulls pin besides a scorecard's own `Pins`."""

    original: str | None = None
    source: str | None = None
    scope: str | None = None


def load(workspace: Workspace, view: ViewSpec, period: Period) -> list[Card]:
    """Oldest first."""
    wanted, zone, split = view.filters.wanted(), view.zone, view.split
    filters = {column: values for column, values in wanted.items() if column != "tag"}
    read_inputs = cache(_inputs)
    occasions: dict[str, tuple[Any, ...]] = {}
    cards = []
    for pk, run, whole, pins, harness, text, *occasion in _stored(workspace, period):
        further = msgspec.json.decode(pins, type=_Further)
        answers = further.original or str(run)
        if not further.original:
            occasions[answers] = (*occasion, further.source, further.scope)
        elif answers not in occasions:
            continue
        at, trigger, schedule, name, source, scope = occasions[answers]
        inputs = read_inputs(pins, harness, source, scope)
        labels = inputs.labels | _calendar(at.astimezone(zone).date())
        labels |= {"schedule": schedule, "trigger": trigger}
        aliases = inputs.aliases | {"schedule": [name]}
        if all(values & {labels.get(by), *aliases.get(by, ())} for by, values in filters.items()):
            summary = _SUMMARY.decode(text)
            trials = summary.trials
            unscored = 1 - trials.scored / trials.planned if trials.planned else 0.0
            if shares := dict(_shares(summary, split, wanted)):
                cards.append(Card(pk, answers, at, whole, unscored, labels, inputs.setup, shares))
    return sorted(cards, key=lambda card: card.at)


def _stored(workspace: Workspace, period: Period) -> Iterator[tuple[Any, ...]]:
    """A rescoring belongs to the period of its answers, whenever it was made. It follows its original."""
    within = Q(run__scheduled_for__lt=period.end)
    if period.start:
        within &= Q(run__scheduled_for__gte=period.start)
    ended = Scorecard.objects.filter(
        within | Q(run__kind="rescore"), workspace=workspace, summary__isnull=False
    )
    text = partial(Cast, output_field=TextField())
    columns = (
        *("pk", "run_id", "run__healthy", text("run__pins"), text("harness__spec"), text("summary")),
        *("run__scheduled_for", "run__trigger", "run__schedule__key", "run__schedule__name"),
    )
    return ended.order_by("pk").values_list(*columns).iterator()


def _inputs(stored: str, harness: str | None, source: str | None, scope: str | None) -> _Inputs:
    pins = Pins.among(msgspec.json.decode(stored))
    models = msgspec.json.decode(harness, type=HARNESSES.spec_type).models() if harness else []
    labels = {"model": models[0].id if models else None, "source": f"{source}/{scope}" if scope else source}
    aliases = {"judge": [judge.id for judge in pins.judges], "source": [source] if source else []}
    for name, ref in (("dataset", pins.dataset), ("harness", pins.harness)):
        labels |= {name: ref and ref.id, f"{name}_version": ref and _versioned(ref)}
        aliases[f"{name}_version"] = [ref.version] if ref else []
    setup = {
        "datasets": labels["dataset"],
        "dataset versions": labels["dataset_version"],
        "subsets": pins.subset,
        "harnesses": labels["harness"],
        "harness versions": labels["harness_version"],
        "sources": labels["source"],
        "graders": pins.graders,
        "judges": sorted(map(_versioned, pins.judges)),
        "model versions": pins.models,
    }
    return _Inputs(labels, setup, aliases)


def _versioned(ref: Ref) -> str:
    return f"{ref.id}@{ref.version}"


def _calendar(day: date) -> dict[str, str]:
    """A week goes by its Monday."""
    return {"day": str(day), "week": str(day - timedelta(day.weekday())), "month": str(day)[:7]}


def _shares(
    summary: Summary, split: str | None, wanted: dict[str, set[str]]
) -> Iterator[tuple[str | None, Share]]:
    if split is None:
        trials, latency = summary.trials, summary.latency.mean if summary.latency else None
        yield (
            None,
            Share(summary.pass_rate, summary.cases, trials.passed, trials.failed, latency, summary.usage),
        )
        return
    for name, rate in (summary.by_tag if split == "tag" else summary.by_judge).items():
        if split not in wanted or name in wanted[split]:
            usage = summary.judge_usage.get(name, Total()) if split == "judge" else None
            yield name, Share(rate.pass_rate, rate.cases, rate.passed, rate.failed, usage=usage)
