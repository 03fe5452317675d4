"""The actions `home`, `workspace`, `start` and `stop`."""

from contextlib import suppress

from django.conf import settings

from chores.agents import background, drivers, grants
from chores.agents.section import make_home, model_of, open_agent
from chores.spec import Driver
from chores.terminal.console import Console
from everdict.errors import Conflict, Invalid, within
from everdict.specs import parse
from everdict.wording import table
from schedules import presence


def home(console: Console) -> None:
    agent = open_agent(console.actor, console.given.agent)
    with suppress(Conflict):  # Where a missing home belongs is just what its owner needs to know.
        make_home(agent)
    console.command.show({"home": str(agent.home)}, [str(agent.home)])


def grant(console: Console) -> None:
    given = console.given
    grants.check(console.actor, given.path, given.name)
    agent = open_agent(console.actor, given.agent)
    row = grants.add(console.actor, agent, given.path, given.name, writable=given.writable)
    access = "read and write" if row.writable else "read"
    shown = {"name": row.name, "path": row.path, "writable": row.writable}
    console.command.show(shown, [f"{agent} can {access} {row.path} as {row}"])


def list_grants(console: Console) -> None:
    rows = list(console.agent().grants.order_by("name").values("name", "path", "writable"))
    cells = [
        (f"{row['name']}://", "writable" if row["writable"] else "read-only", row["path"]) for row in rows
    ]
    lines = table(("NAME", "ACCESS", "PATH"), cells) if rows else ["The agent has no directories."]
    console.command.show({"results": rows}, lines)


def revoke(console: Console) -> None:
    grants.remove(console.actor, console.agent(), console.given.name)


def start(console: Console) -> None:
    agent = console.agent()
    with within("--enable"):
        wanted = parse(list[Driver], [name.strip() for name in console.given.enable.split(",")])
    drivers.start(console.actor, agent, wanted)
    lines = [f"{agent} is running with {','.join(agent.drivers)}."]
    if pid := None if settings.CLUSTER else background.launch():
        lines.append(
            f"No service was running, so one was launched in the background, without a port (process {pid}). "
            f"It also fires every armed schedule of this installation, and logs to {background.log_path()}."
        )
    console.command.show({"drivers": agent.drivers, "launched": pid}, lines)
    console.mention_obstacle(agent.drivers[0])
    try:
        model_of(agent)
    except Invalid as refusal:
        console.command.warn(f"Its work will fail: {refusal}")


def stop(console: Console) -> None:
    drivers.stop(console.actor, agent := console.agent())
    lines = [f"{agent} is stopped."]
    if retired := background.retire():
        alone = "" if presence.clock_alive() else " No schedule fires until another one runs."
        lines.append(f"The background service has ended too.{alone}")
    console.command.show({"drivers": [], "service_ended": retired}, lines)
