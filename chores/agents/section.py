"""The `agents` section."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from msgspec.structs import replace

from chores.agents import threads
from chores.definitions import inline
from chores.definitions.home import FOLDER
from chores.models import Agent
from chores.spec import AgentSpec
from everdict.errors import Conflict, Invalid, NotFound
from everdict.providers.section import MODELS
from everdict.specs import Ref, parse
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role, role_for
from everdict.workspaces.entries import EntrySection
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin, Saved


class Agents(EntrySection[AgentSpec, Agent]):
    name = "agents"
    noun = "agent"
    order = 60
    model = Agent
    spec_type = AgentSpec

    def rows(self, workspace: Workspace) -> QuerySet[Agent]:
        return super().rows(workspace).select_related("workspace")

    def role(self, spec: AgentSpec) -> Role:
        return role_for(host=spec.shell or spec.allowed_hosts)

    def check(self, workspace: Workspace, spec: AgentSpec) -> None:
        if spec.model:
            MODELS.resolve(workspace, spec.model, "model")

    def store(self, actor: Actor, spec: AgentSpec, origin: Origin) -> Saved[Agent]:
        if self.rows(actor.workspace).filter(name=spec.id, implicit=True).update(implicit=False):
            origin = Origin(origin.project, replace=True)
        saved = super().store(actor, spec, origin)
        if saved.change == "created":
            transaction.on_commit(lambda: make_home(saved.row))
        return saved

    def show(self, row: Agent) -> dict[str, Any]:
        return super().show(row) | {"drivers": row.drivers, "problems": row.problems}

    def delete(self, actor: Actor, row: Agent) -> None:
        """Its home and the history of its runs stay."""
        actor.require(role_for(host=row.grants.exists()), "delete an agent that has directory grants")
        with transaction.atomic():
            owners = [chore.thread for chore in row.chores.all()] + [
                each.thread for each in row.sessions.all()
            ]
            super().delete(actor, row)
            threads.close(owners, "Its agent was deleted.")


AGENTS = Agents()


def open_agent(actor: Actor, name: str) -> Agent:
    """The agent, which is created if need be."""
    with transaction.atomic():
        access.lock(actor.workspace)
        with suppress(NotFound):
            return AGENTS.get(actor.workspace, name)
        spec = replace(parse(AgentSpec, {"id": name}), model=_only_model(actor.workspace))
        agent = AGENTS.commit(actor, spec).row
        agent.implicit = True
        agent.save(update_fields=["implicit"])
        return agent


def model_of(agent: Agent) -> Ref:
    """The model version that a turn would use now."""
    if (ref := agent.definition.model or _only_model(agent.workspace)) is None:
        raise Invalid(
            f'the agent "{agent}" has no model. Name one under `agents` in a project file, and apply that.'
        )
    return MODELS.resolve(agent.workspace, ref).ref


def make_home(agent: Agent) -> None:
    """A home that has gone missing is not made anew: empty, it would say that every chore was deleted."""
    if not agent.home.is_dir() and agent.chores.filter(deleted=False).exists():
        raise Conflict(f"the agent's home {agent.home} is missing. Restore it, or create it to start afresh.")
    try:
        is_new = not agent.home.exists()
        (agent.home / FOLDER).mkdir(parents=True, exist_ok=True)
        if is_new:
            (agent.home / inline.FILE).touch()
    except OSError as error:
        raise Conflict(f"{agent.home / FOLDER} cannot be created: {error.strerror}.") from None


def require_voice(actor: Actor, agent: Agent) -> None:
    """Whoever can tell an agent with a shell what to do can run any command."""
    actor.require(Role.MEMBER, "give an agent work")
    actor.require(role_for(host=agent.definition.shell), "give work to an agent that has a shell")


def guard_shells(actor: Actor, name: str, **_: Any) -> None:
    """Receives a model's `version_added`. Whoever chooses an agent's model chooses what its shell runs."""
    for agent in AGENTS.rows(actor.workspace):
        if agent.definition.shell:
            ref = agent.definition.model or _only_model(actor.workspace)
            if ref and Ref.of(ref) == Ref(id=name):
                actor.require(Role.OPERATOR, f'change the model of "{agent}", an agent that has a shell')


def _only_model(workspace: Workspace) -> str | None:
    names = MODELS.rows(workspace).values_list("name", flat=True).distinct()[:2]
    return names[0] if len(names) == 1 else None
