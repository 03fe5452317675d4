"""A session's schedules. The agent's tools and the API both come through here."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec.structs import replace

from chores.agents import threads
from chores.agents.section import require_voice
from chores.agents.task import Task
from chores.models import Session
from chores.sessions import conversation
from chores.sessions.spec import NewSchedule, timing
from everdict.errors import Conflict, NotFound
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.sections import to_json
from schedules import lifecycle, runs
from schedules.models import Run, Schedule, Status, Trigger

MAX_ACTIVE = 5
MAX_DEPTH = 10
# A late reminder beats none, however long the service was down.
ONE_SHOT_CATCH_UP = 366 * 86400


class Runaway(Conflict):
    pass


@dataclass(frozen=True)
class Maker:
    """`depth` is that of the turn which makes a schedule. The same `key` again makes no second one."""

    depth: int = 0
    key: str = field(default_factory=lambda: uuid4().hex[:24])

    def made(self, session: Session) -> Schedule | None:
        return of(session).filter(key=self.key).first()


def of(session: Session) -> QuerySet[Schedule]:
    return Schedule.objects.filter(owner=session.thread, deleted_at=None).order_by("pk")


def find(session: Session, schedule_id: str) -> Schedule:
    if schedule := of(session).filter(key=schedule_id).first():
        return schedule
    raise NotFound(
        f'this session has no schedule "{schedule_id[:100]}". List its schedules to see their ids.'
    )


def create(actor: Actor, session: Session, new: NewSchedule, maker: Maker) -> Schedule:
    if made := maker.made(session):
        return made
    columns = timing(new.cron_expression, new.scheduled_at, new.timezone, timezone.now())
    if new.scheduled_at:
        columns["catch_up"] = ONE_SHOT_CATCH_UP
    task = Task(agent=session.agent.name, thread=session.thread, text=new.message)
    return add(actor, session, maker, task, kind="message", **columns)


def add(actor: Actor, session: Session, maker: Maker, task: Task, **columns: Any) -> Schedule:
    """Store a checked schedule, if the session's limits allow one more."""
    require_voice(actor, session.agent)
    if maker.depth >= MAX_DEPTH:
        raise Runaway(
            f"a chain of {MAX_DEPTH} schedules, each made by the one before, has reached its limit. "
            "Use cron_expression for what repeats, or wait for the user to ask again."
        )
    with transaction.atomic():
        conversation.lock(session)
        # If waiting fires freed their slots here, each turn could queue five more, and so on, ten deep.
        _check_room(session, count_waiting=maker.depth > 0)
        schedule = Schedule(workspace=session.workspace, owner=session.thread, key=maker.key)
        lifecycle.revise(
            schedule,
            name=f"{session.agent}/{maker.key}",
            payload=to_json(replace(task, schedule=maker.key, depth=maker.depth + 1)),
            overlap=Schedule.Overlap.QUEUE_ONE,
            **columns,
        )
    return schedule


def cancel(actor: Actor, schedule: Schedule) -> None:
    """A fire that still waits is dropped too. Ends the monitor, if the schedule has one."""
    actor.require(Role.MEMBER, "cancel a schedule")
    with transaction.atomic():
        lifecycle.remove(schedule)
        waiting = Run.objects.filter(status=Status.QUEUED, ending="", payload__schedule=schedule.key)
        threads.stop(waiting.filter(workspace=schedule.workspace_id), "Its schedule was canceled.")


def set_enabled(actor: Actor, session: Session, schedule: Schedule, enabled: bool) -> Schedule:
    actor.require(Role.MEMBER, "pause or resume a schedule")
    with transaction.atomic():
        conversation.lock(session)
        lifecycle.lock(schedule)
        if enabled and not schedule.enabled:
            require_voice(actor, session.agent)
            _check_room(session)
            if not schedule.recurrence.after(timezone.now()):
                raise Conflict("its time has passed. Fire it now, or create a new schedule.")
        lifecycle.revise(schedule, enabled=enabled)
    return schedule


def fire(actor: Actor, session: Session, schedule: Schedule, idempotency_key: str = "") -> Run:
    """Fire it now, besides its timing. If a fire is waiting already, that is the one."""
    require_voice(actor, session.agent)
    with transaction.atomic():
        lifecycle.lock(schedule)
        waiting = threads.unfinished(schedule.payload["thread"]).filter(
            schedule=schedule, status=Status.QUEUED
        )
        run = runs.occurrence(schedule, Trigger.MANUAL, timezone.now(), idempotency_key=idempotency_key)
        return waiting.first() or conversation.start(run)


def _check_room(session: Session, *, count_waiting: bool = False) -> None:
    taken = set(of(session).filter(next_fire_at__isnull=False).values_list("key", flat=True))
    if count_waiting:
        waiting = threads.unfinished(session.thread).filter(status=Status.QUEUED, schedule__isnull=False)
        taken.update(waiting.values_list("schedule__key", flat=True))
    if len(taken) >= MAX_ACTIVE:
        raise Conflict(
            f"this session has {MAX_ACTIVE} active schedules, which is the most. Cancel one first."
        )
