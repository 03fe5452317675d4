"""A session's schedules and monitors."""

from typing import Any

from chores.agents import threads
from chores.agents.threads import ShownMessage
from chores.sessions import conversation, monitors, scheduling, showing
from chores.sessions.scheduling import Maker
from chores.sessions.showing import ShownSchedule
from chores.sessions.spec import NewMonitor, NewSchedule
from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.specs import Spec
from everdict.workspaces.access import Role
from schedules import results
from schedules.api import RunObject


class Pausing(Spec):
    enabled: bool


@endpoint(Role.VIEWER)
def list_schedules(call: Call, session_id: str, query: Paging) -> Page[ShownSchedule]:
    """List a session's schedules, those of its monitors included."""
    session = conversation.find(call.workspace, session_id)
    return page(call, query, scheduling.of(session), showing.show_all, "pk")


@endpoint(Role.MEMBER, 201)
def create_schedule(call: Call, session_id: str, body: NewSchedule) -> ShownSchedule:
    """Schedule a message, as the agent's `create_schedule` does."""
    session = conversation.find(call.workspace, session_id)
    return showing.show(scheduling.create(call.actor, session, body, Maker()))


@endpoint(Role.VIEWER)
def list_monitors(call: Call, session_id: str, query: Paging) -> Page[ShownSchedule]:
    """List a session's monitors. Each has the id of its schedule."""
    session = conversation.find(call.workspace, session_id)
    return page(call, query, monitors.of(session), showing.show_all, "pk")


@endpoint(Role.MEMBER, 201)
def create_monitor(call: Call, session_id: str, body: NewMonitor) -> ShownSchedule:
    """Call a read-only tool on a schedule, with no model call unless `wake_when` is met."""
    session = conversation.find(call.workspace, session_id)
    return showing.show(monitors.create(call.actor, session, body, Maker()))


@endpoint(Role.VIEWER)
def list_probes(call: Call, session_id: str, key: str, query: Paging) -> Page[ShownMessage]:
    """Read a monitor's thread, newest first: one message for each probe's result or failure."""
    schedule = monitors.find(conversation.find(call.workspace, session_id), key)
    return page(call, query, threads.messages(schedule.payload["thread"]), threads.show)


@endpoint(Role.VIEWER)
def show(call: Call, session_id: str, key: str) -> ShownSchedule:
    """Show one."""
    session = conversation.find(call.workspace, session_id)
    return showing.show(scheduling.find(session, key))


@endpoint(Role.MEMBER)
def change(call: Call, session_id: str, key: str, body: Pausing) -> ShownSchedule:
    """Pause or resume one. Resuming needs a free slot."""
    session = conversation.find(call.workspace, session_id)
    schedule = scheduling.set_enabled(call.actor, session, scheduling.find(session, key), body.enabled)
    return showing.show(schedule)


@endpoint(Role.MEMBER, 204)
def cancel(call: Call, session_id: str, key: str) -> None:
    """Cancel one. A monitor and its schedule end together."""
    scheduling.cancel(call.actor, scheduling.find(conversation.find(call.workspace, session_id), key))


@endpoint(Role.MEMBER, 202, gives=RunObject)
def fire(call: Call, session_id: str, key: str) -> Any:
    """Fire one now. Its timing is not affected."""
    session = conversation.find(call.workspace, session_id)
    return results.show(
        scheduling.fire(call.actor, session, scheduling.find(session, key), call.idempotency_key)
    )


urlpatterns = [
    route("sessions/<session_id>/schedules", get=list_schedules, post=create_schedule),
    route("sessions/<session_id>/schedules/<key>", get=show, patch=change, delete=cancel),
    route("sessions/<session_id>/schedules/<key>/fire", post=fire),
    route("sessions/<session_id>/monitors", get=list_monitors, post=create_monitor),
    route("sessions/<session_id>/monitors/<key>", get=show, patch=change, delete=cancel),
    route("sessions/<session_id>/monitors/<key>/fire", post=fire),
    route("sessions/<session_id>/monitors/<key>/messages", get=list_probes),
]
