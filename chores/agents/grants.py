"""Directory grants, and all else that an agent's tools may reach."""

from pathlib import Path

from django.conf import settings
from django.db import connection

from chores.models import Agent, DirectoryGrant
from chores.tools.tool import Grant, Reach
from everdict.errors import Conflict, Invalid, NotFound, suggestion, within
from everdict.specs import Id, parse, plain
from everdict.workspaces.access import Actor, Role


def check(actor: Actor, path: Path, name: str | None) -> tuple[Path, str]:
    """The real directory, and the name to grant it under."""
    actor.require(Role.OPERATOR, "grant a directory")
    if not path.expanduser().is_dir():
        raise Invalid(f"{path} is not a directory.")
    path = Path(plain(str(path.expanduser().resolve())))
    if path.is_relative_to(settings.HOME):
        raise Invalid(f"{path} lies in Everdict's own home, which no agent may see. Choose another.")
    with within("name"):
        return path, parse(Id, name or path.name)


def add(
    actor: Actor, agent: Agent, path: Path, name: str | None, *, writable: bool = False
) -> DirectoryGrant:
    """Granting the same directory again changes only whether it is writable."""
    path, name = check(actor, path, name)
    grant, _ = agent.grants.get_or_create(name=name, defaults={"path": str(path)})
    if grant.path != str(path):
        raise Conflict(f"{grant} is {grant.path} already. Remove that, or choose another --name.")
    grant.writable = writable
    grant.save()
    return grant


def remove(actor: Actor, agent: Agent, name: str) -> None:
    actor.require(Role.OPERATOR, "remove a directory grant")
    if not agent.grants.filter(name=name.removesuffix("://")).delete()[0]:
        known = suggestion(name, agent.grants.values_list("name", flat=True))
        raise NotFound(f'the agent "{agent}" has no directory "{name}". {known}')


def reach_of(agent: Agent) -> Reach:
    # /proc shows the service's environment, keys included.
    hidden = [settings.HOME, Path("/proc")]
    if connection.vendor == "sqlite":
        hidden += [Path(f"{connection.settings_dict['NAME']}{end}") for end in ("", "-wal", "-shm")]
    grants = {row.name: Grant(Path(row.path), row.writable) for row in agent.grants.order_by("name")}
    return Reach(grants, tuple(hidden), tuple(agent.definition.allowed_hosts), agent.definition.shell)
