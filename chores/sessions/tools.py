"""The tools of the capability `session_schedule`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from django.db.models import F

from chores.agents.task import Task
from chores.models import Session
from chores.sessions import monitors, scheduling, showing
from chores.sessions.scheduling import MAX_ACTIVE, Maker, Runaway
from chores.sessions.spec import NewMonitor, NewSchedule
from chores.tools.tool import P, Reach, Tool, described
from everdict.alerts.outbox import Kind, emit
from everdict.errors import Refusal
from everdict.specs import Spec, digest
from everdict.workspaces.access import Actor, Role
from schedules.models import Schedule
from schedules.targets import Work

MOST_LISTED = 20


class Cancellation(Spec):
    schedule_id: Annotated[str, described("The id of a schedule or a monitor", max_length=120)]


class Nothing(Spec):
    pass


@dataclass(frozen=True)
class SessionTools:
    """Each call is one transaction under the turn's lease, and repeating it after a crash changes nothing."""

    work: Work
    session: Session
    task: Task

    def all(self) -> list[Tool[Any]]:
        return [
            self._tool(
                "create_schedule",
                "Have a message sent to this session later: once at scheduled_at, or on every fire of "
                f"cron_expression. Give exactly one of the two. At most {MAX_ACTIVE} can be active.",
                NewSchedule,
                lambda new: showing.show(scheduling.create(self._actor, self.session, new, self._maker())),
            ),
            self._tool(
                "create_monitor",
                "Call a read-only tool on a schedule, at no cost, and be woken only when its result calls "
                "for it. It counts as a schedule, and cancel_schedule ends it.",
                NewMonitor,
                lambda new: showing.show(monitors.create(self._actor, self.session, new, self._maker())),
            ),
            self._tool("cancel_schedule", "Cancel a schedule or a monitor.", Cancellation, self._cancel),
            self._tool("list_schedules", "List this session's schedules and monitors.", Nothing, self._list),
        ]

    @property
    def _actor(self) -> Actor:
        # Whoever started the turn has been checked already.
        return Actor(self.session.workspace, Role.OPERATOR)

    def _maker(self) -> Maker:
        return Maker(self.task.depth, key=digest([self.work.run.pk, self.work.run.messages.count()]))

    def _cancel(self, cancellation: Cancellation) -> object:
        gone = Schedule.objects.filter(owner=self.session.thread, deleted_at__isnull=False)
        if not (schedule := gone.filter(key=cancellation.schedule_id).first()):
            schedule = scheduling.find(self.session, cancellation.schedule_id)
            scheduling.cancel(self._actor, schedule)
        return showing.show(schedule)

    def _list(self, nothing: Nothing) -> object:
        rows = scheduling.of(self.session).order_by(F("next_fire_at").asc(nulls_last=True), "-pk")
        return {"schedules": showing.show_all(rows[:MOST_LISTED])}

    def _tool(self, name: str, description: str, parameters: type[P], act: Callable[[P], object]) -> Tool[P]:
        def write(given: P) -> object:
            try:
                return act(given)
            except Runaway as refusal:
                self._alert(refusal)
                return refusal  # Raising it here would roll the alert back.

        async def run(given: P, reach: Reach) -> str:
            if isinstance(outcome := await self.work.commit(lambda: write(given)), Refusal):
                raise outcome
            return msgspec.json.encode(outcome).decode()

        return Tool(name, description, parameters, run, idempotent=True)

    def _alert(self, refusal: Runaway) -> None:
        session, run = self.session, self.work.run
        emit(
            session.workspace,
            Kind.RUNAWAY,
            f"{session.agent} kept scheduling itself, and was stopped.\nIn session {session}, {refusal}",
            {"agent": session.agent.name, "session": session.pk, "run": run.pk, "depth": self.task.depth},
            once=f"runaway:{session.pk}:{run.created_at.date()}",
        )
