"""What must hold after any storm. Each check yields a sentence for every breach."""

import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from math import isclose

from tests.faults.storm.provider import CALL_USD
from tests.faults.storm.records import Records
from tests.faults.storm.weather import UNFINISHED
from tests.faults.storm.workload import CASES, TRIALS
from tests.schedules.service import call, count

RESUME_SECONDS = 30
MINUTE, SECOND = timedelta(minutes=1), timedelta(seconds=1)


def one_run_per_occurrence(after, stored):
    fired = Counter((run.schedule_id, run.scheduled_for) for run in stored.runs)
    due = Counter((row.id, moment) for row in stored.schedules for moment in _occurrences(row, after.until))
    for schedule, moment in due - fired:
        yield f"Schedule {schedule} has no run for {moment}."
    for schedule, moment in fired - due:
        # One more may slip through while the storm is being called off.
        if fired[schedule, moment] > 1 or not after.until < moment < datetime.now(UTC):
            yield f"Schedule {schedule} has a run too many for {moment}."
    for key in set(after.workload.reminders) - {row.key for row in stored.schedules}:
        yield f"The confirmed schedule {key} is gone."


def _occurrences(schedule, until):
    if schedule.at:
        yield schedule.at
        return
    moment = schedule.anchor.replace(second=int(schedule.rrule.rpartition("=")[2] or 0), microsecond=0)
    while moment <= until:
        if moment > schedule.anchor:
            yield moment
        moment += MINUTE


def one_result_per_trial(after, stored):
    whole = Counter((f"c{case}", number, f"t{case}") for case in range(CASES) for number in range(TRIALS))
    for run in stored.runs_of("scorecard"):
        found = Counter(
            (it.key, it.number, it.output) for it in stored.trials[run.id] if it.outcome == "passed"
        )
        if found - whole or (run.status == "succeeded" and found != whole):
            yield f"Run {run.id} has {found.total()} passed trials, which are not its {whole.total()}."


def one_score_per_trace(after, stored):
    scored, read_until = defaultdict(Counter), {}
    for run in sorted(stored.runs_of("pull"), key=lambda run: run.scheduled_for):
        scored[run.schedule_id].update(it.key for it in stored.trials[run.id] if it.outcome != "pending")
        if run.status == "succeeded":
            read_until[run.schedule_id] = run.scheduled_for - 2 * SECOND
    for schedule, until in read_until.items():
        for trace in after.workload.platform.traces.values():
            if (times := scored[schedule][trace.id]) > 1 or (not times and trace.started < until):
                yield f"Schedule {schedule} scored {trace.id} {times} times."


def one_message_per_fire(after, stored):
    for run in stored.runs_of("message", "chore"):
        roles = [row.role for row in sorted(stored.messages[run.id], key=lambda row: row.position)]
        turn = ["user", "assistant", "tool", "assistant"]
        expected = {"succeeded": turn, "skipped": []}.get(run.status, turn[: max(len(roles), 1)])
        if roles != expected:
            yield f"Run {run.id} {run.status} with the messages {roles}."


def a_deploy_repeats_no_call(after, stored):
    if after.lost_in_deploy:
        yield f"The deploy lost {after.lost_in_deploy} calls."


def no_tool_call_twice(after, stored):
    effects = after.site.provider.effects
    marks = Counter(effects.read_text().split() if effects.exists() else ())
    yield from (f"The tool call {mark} was made {times} times." for mark, times in marks.items() if times > 1)


def ledger_equals_stored_calls(after, stored):
    for run in stored.runs:
        trials, charges = stored.trials[run.id], stored.charges[run.id]
        answers = sum(it.latency is not None for it in trials) if run.kind == "scorecard" else 0
        priced = (
            sum(it.scores.get("judge:judge0", {}).get("passed") is not None for it in trials)
            + sum(row.role == "assistant" for row in stored.messages[run.id])
            + sum(bool(report.narrative) for report in stored.reports[run.id])
        )
        amounts = (run.usd, sum(charge.usd or 0 for charge in charges))
        if len(charges) != answers + priced or not all(isclose(usd, priced * CALL_USD) for usd in amounts):
            yield f"Run {run.id} has {answers + priced} calls, but {len(charges)} charges and ${amounts}."
    shown = call(f"{after.api}/usage?from=2000-01-01&to=2999-01-01")["total"]["calls"]
    if not shown == charged(stored) <= after.site.provider.accepted:
        yield f"/usage shows {shown} of {charged(stored)} charges, for {after.site.provider.accepted} calls."


def charged(stored):
    return sum(map(len, stored.charges.values()))


def nothing_stuck(after, stored):
    for table, which in UNFINISHED:
        if left := count(after.site.install, table, which):
            yield f"{left} rows of {table} still have {which}."
    for process in (after.site.web, *(member.process for member in after.site.members)):
        if process.poll() is not None:
            yield f"A process died by itself. See {process.err}."


def nothing_unforeseen(after, stored):
    for process in after.site.install.processes:
        entries = re.split(r"\n(?=\d{4}-)", process.err.read_text())
        # The stock scheduler logs even an outage that it handles with a traceback.
        if any("Traceback" in entry and " django_celery_beat.schedulers: " not in entry for entry in entries):
            yield f"There is a traceback in {process.err}."


def only_the_provider_spoils_a_run(after, stored):
    for run in stored.runs:
        causes = [run.reason, *(str(vars(it)) for it in stored.trials[run.id] if it.outcome == "errored")]
        if run.status not in ("succeeded", "skipped") and "The provider is out" not in " ".join(causes):
            yield f"The {run.kind} run {run.id} is {run.status}: {run.reason}"


def nothing_partial_shown_as_complete(after, stored):
    after.observer.read_runs(1000)
    for run in after.observer.shown.values():
        card, status = run["scorecard"], run["status"]
        whole = card["trials"]["passed"] + card["trials"]["failed"] == card["trials"]["planned"]
        looks_complete = status == "succeeded" or (status != "incomplete" and card["pass_rate"] is not None)
        if looks_complete and not whole:
            yield f"Run {run['id']} was shown as {status} with {card['trials']} and {card['pass_rate']}."
    for run in stored.runs_of("report"):
        if run.status == "succeeded" and not any(
            it.narrative and it.markdown for it in stored.reports[run.id]
        ):
            yield f"The report {run.id} succeeded without its text."


def every_event_delivered(after, stored):
    received = {key.replace("-", "") for key in after.site.provider.events}
    yield from (f"The event {it.key} never arrived." for it in stored.events if it.key not in received)
    written = sum(bool(report.markdown) for reports in stored.reports.values() for report in reports)
    if (announced := sum(event.kind == "report" for event in stored.events)) != written:
        yield f"{written} reports made {announced} events."


def times_in_order(after, stored):
    for run in stored.runs:
        times = [*filter(None, (run.scheduled_for, run.started_at, run.finished_at)), datetime.now(UTC)]
        if times != sorted(times):
            yield f"Run {run.id} was due, started and finished at {', '.join(map(str, times[:-1]))}."


def work_resumes_in_time(after, stored):
    for run, seconds in waits(after, stored):
        if seconds > RESUME_SECONDS:
            yield f"Run {run} waited {seconds:.0f} s."


def waits(after, stored):
    """How late each run was fired, and how long it stood still. Set-up comes before the first fault."""
    for run in stored.runs:
        yield run.id, (run.created_at - max(run.scheduled_for, after.since)).total_seconds()
    yield from after.observer.standstills.items()


CHECKS = (
    *(one_run_per_occurrence, one_result_per_trial, one_score_per_trace, one_message_per_fire),
    *(no_tool_call_twice, ledger_equals_stored_calls, nothing_stuck, only_the_provider_spoils_a_run),
    *(nothing_partial_shown_as_complete, every_event_delivered, times_in_order, work_resumes_in_time),
    *(a_deploy_repeats_no_call, nothing_unforeseen),
)


def breaches(after):
    """By the name of the check that found them."""
    stored = Records(after.site.install)
    return {check.__name__: found for check in CHECKS if (found := list(check(after, stored)))}
