"""Monitors: a schedule whose fires call one read-only tool, and wake the agent only when that matters."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chores.agents import grants, threads
from chores.agents.task import Task, quoted
from chores.agents.turn import Entry
from chores.models import Agent, Monitor, Session
from chores.sessions import conversation, scheduling
from chores.sessions.scheduling import Maker
from chores.sessions.spec import NewMonitor, Probe, timing
from chores.tools import box
from everdict.errors import Invalid, NotFound, suggestion, within
from everdict.providers.chat import Message, ToolCall
from everdict.specs import digest, parse
from everdict.workspaces.access import Actor
from schedules.models import Run, Schedule, Status

MAX_RECORDED = 2000
MAX_SHOWN_ON_WAKING = 10_000

_WHY = {
    "changed": "has changed",
    "equals": "now equals the value",
    "not_equals": "now differs from the value",
}


def of(session: Session) -> QuerySet[Schedule]:
    return scheduling.of(session).filter(kind="probe")


def find(session: Session, monitor_id: str) -> Schedule:
    """Also one that has ended, whose results can still be read."""
    if schedule := Schedule.objects.filter(monitor__session=session, key=monitor_id).first():
        return schedule
    raise NotFound(f'this session has no monitor "{monitor_id}". List its monitors to see their ids.')


def probes(agent: Agent) -> box.Tools:
    return {name: tool for name, tool in box.tools_within(grants.reach_of(agent)).items() if tool.read_only}


def create(actor: Actor, session: Session, new: NewMonitor, maker: Maker) -> Schedule:
    if made := maker.made(session):
        return made
    if new.tool not in (tools := probes(session.agent)):
        raise Invalid(
            f'"{new.tool}" is not a read-only tool of this agent. {suggestion(new.tool, tools)}', "tool"
        )
    with within("arguments"):
        parse(tools[new.tool].parameters, new.arguments)
    columns = timing(new.cron_expression, "", new.timezone, timezone.now())
    probe = Probe(
        agent=session.agent.name,
        thread=f"monitor:{maker.key}",
        text=new.message,
        **{name: getattr(new, name) for name in ("tool", "arguments", "wake_when", "value")},
    )
    with transaction.atomic():
        schedule = scheduling.add(actor, session, maker, probe, kind="probe", **columns)
        Monitor.objects.create(schedule=schedule, session=session)
    return schedule


def call_of(probe: Probe) -> ToolCall:
    return ToolCall("", probe.tool, probe.arguments)


def record(run: Run, probe: Probe, result: Message) -> None:
    """Store a probe's result, and wake the agent in the same transaction. A failure changes no state."""
    threads.append(run, 0, Entry(box.clipped(result, MAX_RECORDED)))
    monitor = Monitor.objects.filter(schedule=run.schedule_id, schedule__deleted_at=None).first()
    seen = digest(result.text.strip())
    if result.is_error or monitor is None or seen == monitor.seen:
        return
    if _is_transition(probe, monitor.seen, seen):
        _wake(monitor.session, probe, result)
    monitor.seen = seen
    monitor.save(update_fields=["seen"])


def _is_transition(probe: Probe, before: str, now: str) -> bool:
    """`before` is empty at the first probe, which can match a value but is no change."""
    value = digest(box.result(call_of(probe), probe.value or "").text.strip())
    match probe.wake_when:
        case "changed":
            return bool(before)
        case "equals":
            return now == value
        case "not_equals":
            return before in ("", value) and now != value
    return False


def _wake(session: Session, probe: Probe, result: Message) -> None:
    """A wake that still waits its turn is enough: the agent can look for itself."""
    if (
        threads.unfinished(session.thread)
        .filter(status=Status.QUEUED, payload__schedule=probe.schedule)
        .exists()
    ):
        return
    evidence = {"arguments": probe.arguments, "result": box.clipped(result, MAX_SHOWN_ON_WAKING).text}
    why = f"The result of {probe.tool}, which monitor {probe.schedule} watches, {_WHY[str(probe.wake_when)]}."
    text = f"{probe.text}\n\n{quoted(why, evidence)}".strip()
    task = Task(
        agent=probe.agent, thread=session.thread, text=text, schedule=probe.schedule, depth=probe.depth
    )
    conversation.send(session, task)
