"""Agents, and their drivers."""

from typing import Any, get_args

from chores import listing, occurrences
from chores.agents import drivers
from chores.agents.section import AGENTS
from chores.models import Agent
from chores.spec import Driver
from everdict.admin.entries import EntryPages
from everdict.admin.forms import Layout
from everdict.admin.pages import Done, action
from everdict.admin.visits import Visit
from everdict.errors import Invalid
from everdict.specs import parse


def _belongings(visit: Visit, agent: Agent) -> dict[str, Any]:
    paged = visit.paged(occurrences.present(agent))
    chores = [(agent.name, shown) for shown in listing.show_all(list(paged))]
    return {
        "page": paged,
        "chores": chores,
        "grants": agent.grants.order_by("name"),
        "drivers": get_args(Driver),
    }


EntryPages(
    AGENTS,
    "An agent is a model with instructions and tools. It does chores, and talks in sessions.",
    {
        "Model": lambda agent: agent.get("model"),
        "Drivers": lambda agent: ", ".join(agent["drivers"]) or "stopped",
    },
    Layout(
        {"": ("id", "model", "instructions")},
        {
            "max_usd": "For each turn.",
            "timeout": "Seconds for each turn.",
            "shell": "Lets it run any command.",
        },
    ),
    "chores/agent.html",
    _belongings,
).register("Agents", 10, "smart_toy")


@action("agents/<name>/start/", "agent-start")
def start(visit: Visit, name: str) -> Done:
    agent = AGENTS.get(visit.workspace, name)
    wanted = parse(list[Driver], visit.request.POST.getlist("driver"))
    if not wanted:
        raise Invalid("choose at least one driver.")
    drivers.start(visit.actor, agent, wanted)
    return Done(f"{name} is started.")


@action("agents/<name>/stop/", "agent-stop")
def stop(visit: Visit, name: str) -> Done:
    drivers.stop(visit.actor, AGENTS.get(visit.workspace, name))
    return Done(f"{name} is stopped. A turn that has begun goes on.")
