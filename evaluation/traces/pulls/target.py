"""The `pull` payload: what an agent did in production, fetched and scored."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from evaluation.catalog.judges import JUDGES
from evaluation.scorecards import panel
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import ScoredTarget
from evaluation.scoring import graders
from evaluation.traces.pulls import feeds, result
from evaluation.traces.pulls.estimate import estimate
from evaluation.traces.pulls.jobs import Puller
from evaluation.traces.pulls.spec import JUDGED_LIMIT, PullPins, PullSpec
from evaluation.traces.section import SOURCES
from evaluation.trial import Case, GraderSpec
from everdict.errors import Invalid, within
from everdict.providers.supplies import pin_models
from everdict.wording import labelled
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json
from schedules.engine import shared_time
from schedules.models import Run
from schedules.targets import Estimate, Loader, Outcome, Plan, Work

_BUILT_IN = GraderSpec(id="not_empty")


class PullTarget(ScoredTarget[PullSpec]):
    kind = "pull"
    unit = "traces"
    payload_type = PullSpec

    def check(self, workspace: Workspace, payload: PullSpec) -> None:
        _pins(workspace, payload)

    def estimate(self, workspace: Workspace, payload: PullSpec) -> Estimate:
        return estimate(workspace, _pins(workspace, payload))

    def pin(self, workspace: Workspace, payload: PullSpec) -> dict[str, Any]:
        return to_json(_pins(workspace, payload))

    def plan(self, run: Run) -> Plan:
        Scorecard.objects.create(workspace=run.workspace, run=run)
        feeds.begin(run, shared_time.now())
        return Plan(planned=0, concurrency=self.payload(run.payload).concurrency)

    def open(self, work: Work) -> Loader:
        return Puller(work).jobs

    def finish(self, run: Run) -> Outcome:
        outcome = super().finish(run)
        if (pull := result.pull_of(run)) is None:
            return outcome
        pull.usage = result.add_usage(pull)

        def save() -> None:
            pull.save(update_fields=["usage"])
            outcome.save()

        return replace(outcome, reason=outcome.reason if run.planned else result.note(pull), save=save)

    def reopen(self, run: Run) -> int:
        run.planned -= feeds.reclaim(run.pull)
        return super().reopen(run)

    def related(self) -> list[Any]:
        return [*super().related(), "pull"]

    def show(self, run: Run) -> dict[str, Any]:
        pull = result.pull_of(run)
        return super().show(run) | {"pull": pull and result.result(pull)}

    def summarize(self, run: Run) -> list[str]:
        if (pull := result.pull_of(run)) is None:
            return []
        lines = [labelled(label, text) for label, text in result.describe(result.result(pull))]
        return lines + super().summarize(run) if run.planned else lines[:1]


def _pins(workspace: Workspace, payload: PullSpec) -> PullPins:
    source = SOURCES.spec(SOURCES.resolve(workspace, payload.source, "source"))
    if payload.write_back and not source.takes_scores:
        raise Invalid(f'the source "{source.id}" cannot take scores. Leave this out.', "write_back")
    judges = panel.resolve(workspace, source.judges if payload.judges is None else payload.judges)
    own = [_prepared(grader, f"graders[{index}]") for index, grader in enumerate(payload.graders)]
    built_in = not judges and all(grader.id != _BUILT_IN.id for grader in own)
    return PullPins(
        source=source.id,
        scope=payload.scope or source.scope,
        tag=payload.tag if payload.correlate == "tag" else "",
        sample=payload.sample,
        limit=(JUDGED_LIMIT if judges else None) if payload.limit is UNSET else payload.limit,
        graders=[_BUILT_IN, *own] if built_in else own,
        judges=[judge.ref for judge in judges],
        models=pin_models(workspace, (JUDGES.spec(judge).model for judge in judges)),
    )


def _prepared(grader: GraderSpec, field: str) -> GraderSpec:
    with within(field):
        if graders.runs_code(grader):
            raise Invalid(f"a {grader.id} grader runs code, which a pull does not do. Use a judge.", "id")
        prepared = graders.prepare(grader, None)
        graders.check_case(prepared, Case(task=""))
        return prepared
