"""A session's Schedules and Monitors tabs."""

from typing import Any

from django.db.models import F
from django.forms import Select
from django.http import HttpResponse

from chores.admin.sessions import title_of
from chores.admin.threads import thread_page
from chores.models import Session
from chores.sessions import conversation, monitors, scheduling, showing
from chores.sessions.scheduling import Maker
from chores.sessions.spec import NewMonitor, NewSchedule
from everdict.admin.forms import Layout, SpecForm
from everdict.admin.pages import Done, action, page, render, url
from everdict.admin.visits import Visit
from everdict.specs import parse
from schedules.admin.form import offer_zones
from schedules.models import Schedule

_HELP = {
    "scheduled_at": "Once: 2030-01-31T09:00",
    "cron_expression": "Again and again: 0 9 * * 1-5",
    "arguments": "For example url: https://example.com/status",
    "wake_when": "Without this, results are only recorded.",
    "value": "What equals and not equals compare with.",
}


def _find(visit: Visit, session_id: str, key: str) -> tuple[Session, Schedule]:
    session = conversation.find(visit.workspace, session_id)
    return session, scheduling.find(session, key)


@page("sessions/<session_id>/schedules/", "session-schedules")
def schedules_tab(visit: Visit, session_id: str) -> HttpResponse | Done:
    session = conversation.find(visit.workspace, session_id)
    form = SpecForm(visit, NewSchedule, Layout({"": NewSchedule.__struct_fields__}, _HELP))
    if form.attempt(
        lambda written: scheduling.create(visit.actor, session, parse(NewSchedule, written), Maker())
    ):
        return Done("The message is scheduled.", url("session-schedules", session))
    return _tab(visit, session, "schedules", form, scheduling.of(session))


@page("sessions/<session_id>/monitors/", "session-monitors")
def monitors_tab(visit: Visit, session_id: str) -> HttpResponse | Done:
    session = conversation.find(visit.workspace, session_id)
    form = SpecForm(visit, NewMonitor, Layout({"": NewMonitor.__struct_fields__}, _HELP))
    form.fields["tool"].widget = Select(choices=[(name, name) for name in monitors.probes(session.agent)])
    if form.attempt(
        lambda written: monitors.create(visit.actor, session, parse(NewMonitor, written), Maker())
    ):
        return Done("The monitor is running.", url("session-monitors", session))
    return _tab(visit, session, "monitors", form, monitors.of(session))


def _tab(visit: Visit, session: Session, tab: str, form: SpecForm, rows: Any) -> HttpResponse:
    offer_zones(form)
    paged = visit.paged(rows.order_by(F("next_fire_at").asc(nulls_last=True), "-pk"), 20)
    context = {"session": session, "tab": tab, "form": form, "page": paged, "shown": showing.show_all(paged)}
    return render(
        visit, "chores/session_schedules.html", title_of(session), most=scheduling.MAX_ACTIVE, **context
    )


@page("sessions/<session_id>/monitors/<key>/", "monitor")
def show_monitor(visit: Visit, session_id: str, key: str) -> HttpResponse:
    session = conversation.find(visit.workspace, session_id)
    schedule = monitors.find(session, key)
    context = {"session": session, "tab": "monitors", "monitor": showing.show(schedule)}
    return render(
        visit,
        "chores/monitor.html",
        title_of(session),
        **context,
        **thread_page(visit, schedule.payload["thread"]),
    )


@action("sessions/<session_id>/schedules/<key>/fire/", "session-schedule-fire")
def fire(visit: Visit, session_id: str, key: str) -> Done:
    scheduling.fire(visit.actor, *_find(visit, session_id, key))
    return Done("It was fired.")


@action("sessions/<session_id>/schedules/<key>/pause/", "session-schedule-pause")
def pause(visit: Visit, session_id: str, key: str) -> Done:
    scheduling.set_enabled(visit.actor, *_find(visit, session_id, key), False)
    return Done("It is paused.")


@action("sessions/<session_id>/schedules/<key>/resume/", "session-schedule-resume")
def resume(visit: Visit, session_id: str, key: str) -> Done:
    scheduling.set_enabled(visit.actor, *_find(visit, session_id, key), True)
    return Done("It is resumed.")


@action("sessions/<session_id>/schedules/<key>/cancel/", "session-schedule-cancel")
def cancel(visit: Visit, session_id: str, key: str) -> Done:
    scheduling.cancel(visit.actor, _find(visit, session_id, key)[1])
    return Done("It was canceled.")
