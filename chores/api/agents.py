"""/agents/NAME and its chores. The agents themselves have the endpoints of every section."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from chores import authoring, listing, occurrences
from chores.agents import drivers, threads
from chores.agents.section import AGENTS
from chores.agents.threads import ShownMessage
from chores.definitions.spec import ChoreSpec
from chores.listing import ShownChore
from chores.models import Chore
from chores.spec import Driver
from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.api.sections import Changes, merged
from everdict.errors import Conflict
from everdict.specs import Id, Spec, parse
from everdict.workspaces.access import Role
from schedules import results
from schedules.api import RunFilter, RunObject, page_of_runs


class Starting(Spec):
    enable: Annotated[list[Driver], Meta(min_length=1)]


class Drivers(Struct):
    drivers: list[Driver]


class NewChore(ChoreSpec):
    name: Id


def _chore(call: Call, name: str, chore: str, *, or_deleted: bool = False) -> Chore:
    return occurrences.find(AGENTS.get(call.workspace, name), chore, or_deleted=or_deleted)


@endpoint(Role.MEMBER)
def start_agent(call: Call, name: str, body: Starting) -> Drivers:
    """Turn an agent's drivers on. To change them, stop it first."""
    drivers.start(call.actor, agent := AGENTS.get(call.workspace, name), body.enable)
    return Drivers(agent.drivers)


@endpoint(Role.MEMBER)
def stop_agent(call: Call, name: str) -> Drivers:
    """Turn an agent's drivers off."""
    drivers.stop(call.actor, agent := AGENTS.get(call.workspace, name))
    return Drivers(agent.drivers)


@endpoint(Role.VIEWER)
def list_chores(call: Call, name: str, query: Paging) -> Page[ShownChore]:
    """List an agent's chores by name."""
    return page(call, query, occurrences.present(AGENTS.get(call.workspace, name)), listing.show_all, "name")


@endpoint(Role.MEMBER, 201)
def create_chore(call: Call, name: str, body: NewChore) -> ShownChore:
    """Write a Markdown chore into the agent's home."""
    agent = AGENTS.get(call.workspace, name)
    return listing.show(
        authoring.save(call.actor, agent, body.name, authoring.as_markdown(body), exists=False)
    )


@endpoint(Role.VIEWER)
def show_chore(call: Call, name: str, chore: str) -> ShownChore:
    """Show a chore."""
    return listing.show(_chore(call, name, chore))


@endpoint(Role.MEMBER)
def change_chore(call: Call, name: str, chore: str, body: Changes) -> ShownChore:
    """Change the given keys of a Markdown chore. Its file is written anew, without its comments."""
    agent = AGENTS.get(call.workspace, name)
    authoring.file_of(call.actor, agent, chore, exists=True)
    found = occurrences.find(agent, chore)
    if found.error and "body" not in body:
        raise Conflict(f"its file is broken, and would be lost: {found.error} Mend it, or send a body.")
    text = authoring.as_markdown(parse(ChoreSpec, merged(found.spec, body)))
    return listing.show(authoring.save(call.actor, agent, chore, text, exists=True))


@endpoint(Role.MEMBER, 204)
def delete_chore(call: Call, name: str, chore: str) -> None:
    """Delete a Markdown chore. Its history stays, and a run that has begun goes on."""
    authoring.delete(call.actor, AGENTS.get(call.workspace, name), chore)


@endpoint(Role.MEMBER, 202, gives=RunObject)
def run_chore(call: Call, name: str, chore: str) -> Any:
    """Ask for a run now. If one is pending already, that is the one."""
    return results.show(occurrences.request(call.actor, _chore(call, name, chore), call.idempotency_key))


@endpoint(Role.MEMBER, gives=Page[RunObject])
def cancel_chore(call: Call, name: str, chore: str) -> Any:
    """Cancel a chore's pending and running work, and list those runs. Its schedule goes on."""
    return Page(results.show_all(occurrences.cancel(call.actor, _chore(call, name, chore, or_deleted=True))))


@endpoint(Role.VIEWER)
def list_chore_runs(call: Call, name: str, chore: str, query: RunFilter) -> Page[RunObject]:
    """List a chore's runs, newest first, also after it was deleted."""
    return page_of_runs(call, query, listing.runs_of(_chore(call, name, chore, or_deleted=True)))


@endpoint(Role.VIEWER)
def list_chore_messages(call: Call, name: str, chore: str, query: Paging) -> Page[ShownMessage]:
    """Read a chore's thread, oldest first."""
    return page(
        call, query, threads.messages(_chore(call, name, chore, or_deleted=True).thread), threads.show, "pk"
    )


urlpatterns = [
    route("agents/<name>/start", post=start_agent),
    route("agents/<name>/stop", post=stop_agent),
    route("agents/<name>/chores", get=list_chores, post=create_chore),
    route("agents/<name>/chores/<chore>", get=show_chore, patch=change_chore, delete=delete_chore),
    route("agents/<name>/chores/<chore>/run", post=run_chore),
    route("agents/<name>/chores/<chore>/cancel", post=cancel_chore),
    route("agents/<name>/chores/<chore>/runs", get=list_chore_runs),
    route("agents/<name>/chores/<chore>/messages", get=list_chore_messages),
]
