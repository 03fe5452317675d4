"""The steps of a report's run: store the figures, store the narrative, then write up and deliver."""

from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from evaluation.reports import narrative, page, trend, writeup
from evaluation.reports.figures import Figures, compute
from evaluation.reports.models import Report
from evaluation.reports.spec import ReportSpec, ViewSpec
from everdict.alerts.outbox import Kind, emit
from everdict.errors import Outage
from everdict.spend.ledger import Call
from everdict.workspaces.sections import to_json
from schedules.engine import chunks
from schedules.models import Run, Status
from schedules.targets import Job, Outcome, Work

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient


def remaining(work: Work, payload: ReportSpec, chunk: dict[str, Any]) -> list[Job]:
    """The narrative is a chunk of its own, so that a model that cannot be used costs no figures."""
    run = work.run
    assert run.pins
    report = Report.objects.filter(run=run).first()
    if report is None:
        view = msgspec.convert(run.pins["view"], ViewSpec)
        # Counting from the nominal time makes one period end where the next begins, however late it runs.
        figures = compute(run.workspace, view, run.scheduled_for, compare=bool(payload.compare))
        return [partial(work.commit, partial(_store, run, figures, bool(payload.model)), done=1)]
    if chunk.get("narrate") and payload.model and not report.narrative:
        work.supplies.model_versions = run.pins["models"]
        return [partial(_narrate, work, work.supplies.model(payload.model), payload, report)]
    return []


def finish(run: Run, payload: ReportSpec) -> Outcome:
    report = Report.objects.filter(run=run).first()
    if report is None or run.ending == Status.CANCELED:
        return Outcome()
    figures = msgspec.convert(report.figures, Figures)
    words = narrative.section(payload, report.narrative, writeup.markdown(figures))
    report.markdown = writeup.markdown(figures, list(words))
    report.html = page.fragment(report.markdown, trend.svg(figures.trend))
    save = partial(_deliver, run, report, writeup.digest(figures, report.narrative))
    if payload.model and not report.narrative:
        return Outcome(Status.INCOMPLETE, "The report has its figures, but no narrative.", True, save)
    return Outcome(save=save)


def _store(run: Run, figures: Figures, narrate: bool) -> None:
    Report.objects.create(
        workspace=run.workspace,
        run=run,
        view=figures.view.id,
        title=figures.view.title or figures.view.id,
        headline=writeup.headline(figures),
        figures=to_json(figures),
    )
    if narrate:
        chunks.add(run, [{"narrate": True}])


async def _narrate(work: Work, client: "ModelClient", payload: ReportSpec, report: Report) -> None:
    shown = writeup.markdown(msgspec.convert(report.figures, Figures))
    reply = await client.chat(narrative.request(payload.instructions, shown), system=narrative.SYSTEM)
    report.narrative = work.supplies.scrub(narrative.read(reply))
    save = partial(report.save, update_fields=["narrative"])
    await work.commit(save, Call("report", report.view, reply.bill), done=bool(report.narrative))
    if not report.narrative:
        raise Outage("the model replied with no text.")


def _deliver(run: Run, report: Report, message: str) -> None:
    report.save(update_fields=["markdown", "html"])
    data = {
        "schedule": run.schedule and run.schedule.key,
        "run": str(run.pk),
        "report": {"id": str(run.pk), "view": report.view, "markdown": report.markdown},
    }
    emit(
        run.workspace,
        Kind.REPORT,
        message,
        data,
        path=f"/admin/reports/{run.pk}/",
        # A retry delivers again only if it adds the narrative.
        once=f"report:{run.pk}:{bool(report.narrative)}",
    )
