"""What a pull will probably cost, going by the traffic that its source had last time."""

from msgspec.structs import replace

from evaluation.scorecards.pricing import judge_callers, price_trials
from evaluation.traces.models import Pull
from evaluation.traces.pulls.feeds import sample_size
from evaluation.traces.pulls.spec import JUDGED_LIMIT, PullPins
from everdict.workspaces.models import Workspace
from schedules.targets import Estimate

TRACE_CHARACTERS = 12_000


def estimate(workspace: Workspace, pins: PullPins) -> Estimate:
    if not pins.judges:
        return Estimate(0, 0.0, "It has no judges.")
    alike = Pull.objects.filter(
        run__workspace=workspace, feed__source=pins.source, feed__scope=pins.scope or ""
    )
    last = alike.filter(run__healthy=True, found__gt=0).order_by("pk").last()
    if last and last.found:
        traces, basis = sample_size(last.found, pins), f"Its last pull found {last.found:,} traces."
    else:
        traces = pins.limit or JUDGED_LIMIT
        basis = f"Until it has run, {traces:,} traces of {TRACE_CHARACTERS:,} characters are assumed."
    callers = judge_callers(workspace, pins.judges, TRACE_CHARACTERS)
    priced = price_trials(workspace, traces, callers, last.run_id if last else None)
    return replace(priced, basis=f"{basis} {priced.basis}".strip())
