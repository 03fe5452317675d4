"""Carries out the transitions of `chores.state`, each in one short transaction."""

from collections.abc import Callable
from functools import partial

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chores import state
from chores.agents import drivers, threads
from chores.agents.task import Task
from chores.definitions.spec import ChoreSpec, Definition
from chores.models import Agent, Chore
from chores.state import Effect, State, Transition
from everdict.errors import NotFound, suggestion
from everdict.specs import digest
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.sections import to_json
from schedules import lifecycle, runs
from schedules.models import Run, Schedule, Status, Trigger


def present(agent: Agent) -> QuerySet[Chore]:
    """Those that have a file. One that was restored broken stays deleted until it can be read."""
    return agent.chores.exclude(deleted=True, error="").order_by("name")


def find(agent: Agent, name: str, *, or_deleted: bool = False) -> Chore:
    chore = agent.chores.select_related("schedule").filter(name=name).first()
    if chore is None:
        known = suggestion(name, present(agent).values_list("name", flat=True))
        raise NotFound(f'the agent "{agent}" has no chore "{name}". {known}')
    if chore.deleted and not (chore.error or or_deleted):
        raise NotFound(f'the chore "{name}" was deleted. Only its runs and its thread are left.')
    return chore


def request(actor: Actor, chore: Chore, idempotency_key: str = "") -> Run:
    """The pending run that will serve this request, which may have been waiting already."""
    actor.require(Role.MEMBER, "run a chore")
    with transaction.atomic():
        lifecycle.lock(chore.schedule)
        if idempotency_key and (
            earlier := chore.schedule.runs.filter(idempotency_key=idempotency_key).first()
        ):
            return earlier
        return queue(chore, idempotency_key)


def queue(chore: Chore, idempotency_key: str = "") -> Run:
    """In a transaction, the run cannot start before that commits."""
    return _apply(chore, state.request, idempotency_key=idempotency_key)[-1]


def cancel(actor: Actor, chore: Chore) -> list[Run]:
    """Gives the runs that were pending or running. One that has a worker ends within seconds."""
    actor.require(Role.MEMBER, "cancel a chore")
    canceled = [run.pk for run in _apply(chore, state.cancel, "It was canceled.")]
    return list(Run.objects.filter(pk__in=canceled).order_by("created_at"))


def delete(chore: Chore) -> None:
    _apply(chore, state.delete, "Its chore was deleted before it began.")
    Chore.objects.filter(pk=chore.pk).update(error="")


def define(agent: Agent, chore: Chore | None, found: Definition) -> None:
    """Take in what the home says. A broken file leaves the last good definition in force."""
    with transaction.atomic():
        chore = chore or _create(agent, found.name)
        if found.spec:
            _apply(chore, partial(state.define, spec=found.spec), "Its chore was disabled before it began.")
        Chore.objects.filter(pk=chore.pk).update(file=found.file, line=found.line, error=found.error)


def _create(agent: Agent, name: str) -> Chore:
    label = f"{agent}/{name}"
    schedule = Schedule(
        workspace=agent.workspace, kind="chore", payload={}, overlap=Schedule.Overlap.QUEUE_ONE
    )
    lifecycle.revise(schedule, name=label, key=label if len(label) <= 120 else digest(label), owner="chore")
    chore = Chore.objects.create(workspace=agent.workspace, agent=agent, name=name, schedule=schedule)
    task = Task(agent=agent.name, thread=chore.thread)
    Schedule.objects.filter(pk=schedule.pk).update(owner=chore.thread, payload=to_json(task))
    return chore


def _apply(
    chore: Chore, transition: Callable[[State], Transition], reason: str = "", idempotency_key: str = ""
) -> list[Run]:
    """Gives the chore's unfinished runs, the pending one last. The clock takes the same lock as this."""
    with transaction.atomic():
        lifecycle.lock(chore.schedule)
        chore.refresh_from_db(fields=["spec", "deleted", "owed"])
        unfinished = threads.unfinished(chore.thread)
        pending = list(unfinished.filter(status=Status.QUEUED).select_for_update(no_key=True))
        running = list(unfinished.filter(status=Status.RUNNING))
        old = State(chore.definition, chore.deleted, chore.owed, bool(pending), bool(running))
        new, effects = transition(old)
        if (new.spec, new.deleted, new.owed) != (old.spec, old.deleted, old.owed):
            _store(chore, new, pending)
        if Effect.DROP_PENDING in effects:
            threads.stop(pending, reason)
        if Effect.STOP_RUNNING in effects:
            threads.stop(running, reason)
        if Effect.QUEUE in effects:
            run = runs.occurrence(
                chore.schedule, Trigger.MANUAL, timezone.now(), idempotency_key=idempotency_key
            )
            drivers.shape([run])
            pending = [runs.start(run)]
        return running + pending


def _store(chore: Chore, new: State, pending: list[Run]) -> None:
    chore.spec, chore.deleted, chore.owed = new.spec and to_json(new.spec), new.deleted, new.owed
    chore.save(update_fields=["spec", "deleted", "owed"])
    if spec := new.spec:
        payload = _asking_for(spec, chore.schedule.payload)
        lifecycle.revise(chore.schedule, payload=payload, enabled=new.live, **spec.timing)
        for run in pending:
            run.payload = _asking_for(spec, run.payload)
            run.save(update_fields=["payload"])


def _asking_for(spec: ChoreSpec, payload: object) -> dict[str, object]:
    task = msgspec.convert(payload, Task)
    return to_json(msgspec.structs.replace(task, text=spec.body, timeout=spec.timeout))
