"""Chores: their threads and runs, and an editor for their Markdown files."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse

from chores import authoring, listing, occurrences
from chores.admin.threads import thread_page
from chores.agents.section import AGENTS
from chores.definitions import inline
from chores.models import Chore
from everdict.admin.forms import Layout, SpecForm
from everdict.admin.home import Concern, on_home
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.errors import Conflict
from everdict.specs import Id, Spec, Text, digest, parse
from everdict.workspaces.access import Role
from schedules.admin.runs import history
from schedules.admin.schedules import troubled
from schedules.models import Schedule

STARTER = """\
---
title: Check the links
schedule: "0 9 * * 1"
timezone: UTC
---

Say what the agent should do.
"""

menu("Agents", 20, "Chores", "checklist", "chores")


class Draft(Spec):
    agent: Id
    name: Id
    markdown: Text


def _present(visit: Visit) -> QuerySet[Chore]:
    return (
        Chore.objects.filter(workspace=visit.workspace)
        .exclude(deleted=True, error="")
        .select_related("agent")
    )


def _find(visit: Visit, agent: str, name: str) -> Chore:
    return occurrences.find(AGENTS.get(visit.workspace, agent), name, or_deleted=True)


@page("chores/", "chores")
def list_chores(visit: Visit) -> HttpResponse:
    paged = visit.paged(
        _present(visit).filter(name__icontains=visit.asked("q")).order_by("agent__name", "name")
    )
    chores = list(zip((chore.agent.name for chore in paged), listing.show_all(list(paged)), strict=True))
    return render(visit, "chores/chores.html", "Chores", page=paged, chores=chores)


@page("chores/-/new/", "chore-new", Role.MEMBER)
@page("chores/<agent>/<name>/edit/", "chore-edit", Role.MEMBER)
def edit(visit: Visit, agent: str = "", name: str = "") -> HttpResponse | Done:
    text = _read(visit, agent, name) if name else STARTER
    fixed = {"agent": agent, "name": name} if name else {}
    layout = Layout(help={"markdown": "Saved as the chore's file. Without a schedule, it runs once, now."})
    form = SpecForm(visit, Draft, layout, {"agent": visit.asked("agent"), "markdown": text} | fixed, fixed)
    form.fields["markdown"].widget.attrs |= {"rows": 18, "class": "code"}

    def save(written: dict[str, Any]) -> Chore:
        draft = parse(Draft, written)
        if visit.asked("seen") != digest(text):
            raise Conflict("the file has changed since you opened it. Save again to replace that change.")
        owner = AGENTS.resolve(visit.workspace, draft.agent, "agent")
        return authoring.save(visit.actor, owner, draft.name, draft.markdown, exists=bool(name))

    if chore := form.attempt(save):
        return Done(f"{chore.file} was written.", url("chore", chore.agent.name, chore.name))
    return render(
        visit, "chores/chore_form.html", f"Edit {name}" if name else "New chore", form=form, seen=digest(text)
    )


def _read(visit: Visit, agent: str, name: str) -> str:
    path = authoring.file_of(visit.actor, AGENTS.get(visit.workspace, agent), name, exists=True)
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise Conflict(f"{path} cannot be read as text: {error}. Mend it there.") from None


@page("chores/<agent>/<name>/", "chore")
def show_chore(visit: Visit, agent: str, name: str) -> HttpResponse:
    chore = _find(visit, agent, name)
    tab = "runs" if visit.asked("tab") == "runs" else "thread"
    return render(
        visit,
        "chores/chore.html",
        name,
        agent=chore.agent,
        chore=listing.show(chore),
        has_file=chore.file != inline.FILE,
        tab=tab,
        **history(visit, listing.runs_of(chore)) if tab == "runs" else thread_page(visit, chore.thread),
    )


@action("chores/<agent>/<name>/run/", "chore-run")
def run(visit: Visit, agent: str, name: str) -> Done:
    occurrences.request(visit.actor, occurrences.find(AGENTS.get(visit.workspace, agent), name))
    return Done("", url("chore", agent, name))


@action("chores/<agent>/<name>/cancel/", "chore-cancel")
def cancel(visit: Visit, agent: str, name: str) -> Done:
    stopped = occurrences.cancel(visit.actor, _find(visit, agent, name))
    return Done("Its work was canceled. Its schedule goes on." if stopped else "It had no work to cancel.")


@action("chores/<agent>/<name>/delete/", "chore-delete")
def delete(visit: Visit, agent: str, name: str) -> Done:
    authoring.delete(visit.actor, AGENTS.get(visit.workspace, agent), name)
    return Done(f"{name} was deleted. Its history is kept.", url("chores"))


@on_home
def troubled_chores(visit: Visit) -> Iterator[Concern]:
    for chore in _present(visit).exclude(error="")[:50]:
        problem = f"Its file cannot be read: {chore.error}"
        yield Concern(f"{chore.agent}/{chore}", problem, url("chore", chore.agent.name, chore.name))
    yield from troubled(Schedule.objects.filter(workspace=visit.workspace, kind="chore"))
