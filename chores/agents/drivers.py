"""An agent's drivers. While one is off, the runs that it would dispatch are held."""

from collections.abc import Iterable, Sequence

from django.db import transaction

from chores.models import Agent
from everdict.errors import Conflict
from everdict.workspaces.access import Actor, Role
from schedules.models import Run, Status

DRIVER_OF_KIND = {"chore": "chore", "message": "chat", "probe": "chat"}


def start(actor: Actor, agent: Agent, drivers: Iterable[str]) -> None:
    actor.require(Role.MEMBER, "start an agent")
    wanted = sorted(set(drivers))
    with transaction.atomic():
        agent.refresh_from_db(from_queryset=Agent.objects.select_for_update(no_key=True))
        if agent.drivers not in ([], wanted):
            raise Conflict(
                f'the agent "{agent}" is running with {",".join(agent.drivers)}. '
                f"To change its drivers, stop it first: everdict agent {agent} stop"
            )
        _switch(agent, wanted)


def stop(actor: Actor, agent: Agent) -> None:
    """A turn that has begun is not canceled."""
    actor.require(Role.MEMBER, "stop an agent")
    with transaction.atomic():
        _switch(agent, [])


def any_on() -> bool:
    return Agent.objects.exclude(drivers=[]).exists()


def shape(runs: Sequence[Run]) -> None:
    """Put unsaved runs in line on their threads, held if their driver is off."""
    on = _on(run.payload["agent"] for run in runs)
    for run in runs:
        run.serial = run.payload["thread"]
        run.held = (run.workspace_id, run.payload["agent"], DRIVER_OF_KIND[run.kind]) not in on


def settle() -> None:
    """Hold and release waiting runs. The clock repeats it, for a run made just as its driver was switched."""
    waiting = Run.objects.filter(status=Status.QUEUED, kind__in=DRIVER_OF_KIND)
    runs = list(waiting.only("workspace", "payload", "kind", "held"))
    was_held = {run.pk for run in runs if run.held}
    shape(runs)
    held = {run.pk for run in runs if run.held}
    waiting.filter(pk__in=held - was_held).update(held=True)
    waiting.filter(pk__in=was_held - held).update(held=False)


def _switch(agent: Agent, drivers: list[str]) -> None:
    agent.drivers = drivers
    agent.save(update_fields=["drivers"])
    settle()


def _on(names: Iterable[str]) -> set[tuple[int, str, str]]:
    agents = Agent.objects.filter(name__in=set(names)).values_list("workspace", "name", "drivers")
    return {(workspace, name, driver) for workspace, name, drivers in agents for driver in drivers}
