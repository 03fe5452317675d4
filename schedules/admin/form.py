"""The form for a schedule, with the fields of its payload and a preview of its timing."""

from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.http import HttpResponse

from everdict.admin.forms import Layout, SpecForm
from everdict.admin.pages import Done, page, render, sentence, url
from everdict.admin.visits import Visit
from everdict.errors import Conflict, Refusal
from everdict.specs import parse
from everdict.workspaces.access import Role
from schedules import editing
from schedules.admin.kinds import KINDS
from schedules.admin.schedules import coming
from schedules.lifecycle import TIMING
from schedules.models import Schedule
from schedules.section import SCHEDULES
from schedules.spec import ScheduleSpec
from schedules.targets import TARGETS

_HELP = {
    "cron": "Minute, hour, day, month, weekday: 0 3 * * * is 03:00 daily.",
    "at": "Instead of cron, once: 2030-01-31T09:00:00",
    "rrule": "Instead of cron: FREQ=WEEKLY;BYDAY=MO;BYHOUR=9",
    "overlap": "What happens when it is due while its last run is still going.",
    "catch_up": "Seconds that an occurrence may be late and still run.",
    "max_usd": "A run stops once it has spent this much.",
    "jitter": "Up to this many seconds of fixed delay.",
    "start": "No fire before this time.",
    "end": "No fire after this time.",
    "deadline": "Seconds after which a run is stopped.",
    "pause_after": "Failed runs in a row.",
}


@cache
def _zones() -> list[str]:
    return ["UTC", *sorted(zone for zone in available_timezones() if "/" in zone)]


def offer_zones(form: SpecForm) -> None:
    field = form.fields["timezone"]
    field.widget = forms.Select(
        choices=[(zone, zone) for zone in dict.fromkeys([*_zones(), field.initial or "UTC"])]
    )


def _layout(kind: str) -> Layout:
    own = KINDS[kind].layout
    groups = {title: [f"{kind}.{name}" for name in names] for title, names in own.groups.items()}
    return Layout(
        {"": ["name"], **groups, "When": ["cron", "timezone", "at", "rrule"]},
        _HELP | {f"{kind}.{name}": text for name, text in own.help.items()},
        without=[other for other in TARGETS if other != kind],
    )


@page("schedules/-/new/", "schedule-new", Role.MEMBER)
@page("schedules/<key>/edit/", "schedule-edit", Role.MEMBER)
def edit(visit: Visit, key: str = "") -> HttpResponse | Done:
    row = SCHEDULES.get(visit.workspace, key) if key else None
    kinds = [kind for kind, target in TARGETS.items() if target.public]
    kind = row.kind if row else asked if (asked := visit.asked("kind")) in kinds else kinds[0]
    form = SpecForm(
        visit, SCHEDULES.spec_type, _layout(kind), SCHEDULES.written(row) if row else {}, {kind: {}}
    )
    offer_zones(form)

    def save(written: dict[str, Any]) -> Schedule:
        if row:
            return editing.redefine(visit.actor, row, written)
        spec = SCHEDULES.read(visit.actor, written)
        if SCHEDULES.rows(visit.workspace).filter(name=spec.name).exists():
            raise Conflict("another schedule has this name. Choose a new one.", "name")
        return SCHEDULES.commit(visit.actor, spec).row

    if saved := form.attempt(save):
        return Done(f"{saved} was saved.", url("schedule", saved.key))
    context = {"form": form, "kinds": [] if row else kinds, "kind": kind, "about": KINDS[kind].about}
    return render(visit, "schedules/form.html", f"Edit {row}" if row else "New schedule", **context)


@page("schedules/-/preview/", "schedule-preview")
def preview(visit: Visit) -> HttpResponse:
    given = {name: text for name in TIMING if (text := visit.asked(name).strip())}
    try:
        spec = parse(ScheduleSpec, {"name": "preview", **given})
        schedule = Schedule(**{name: getattr(spec, name) for name in TIMING})
        schedule.recurrence.check()
        schedule.next_fire_at = schedule.fire_after(schedule.anchor)
        context = {"description": schedule.recurrence.describe(), "fires": coming(schedule)}
    except Refusal as refusal:
        return render(visit, "schedules/fires.html", "", problem=sentence(refusal))
    return render(visit, "schedules/fires.html", "", **context)
