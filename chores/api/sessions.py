"""/sessions and their messages."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from msgspec import Struct

from chores.agents import threads
from chores.agents.section import AGENTS
from chores.agents.threads import ShownMessage
from chores.models import Session
from chores.sessions import conversation
from chores.sessions.conversation import Said
from everdict.api import Call, Page, Paging, endpoint, page, route
from everdict.specs import Id, Spec
from everdict.workspaces.access import Role
from schedules import results
from schedules.api import RunObject


class NewSession(Spec):
    agent: Id


class SessionFilter(Paging):
    agent: Id | None = None


class MessageFilter(Paging):
    role: list[Literal["user", "assistant", "tool"]] = []
    after: int | None = None


class ShownSession(Struct):
    id: UUID
    agent: str
    created_at: datetime


def _show(sessions: Iterable[Session]) -> list[ShownSession]:
    return [ShownSession(session.pk, session.agent.name, session.created_at) for session in sessions]


@endpoint(Role.VIEWER)
def list_sessions(call: Call, query: SessionFilter) -> Page[ShownSession]:
    """List the sessions, newest first."""
    return page(call, query, conversation.of(call.workspace), _show, "-created_at", agent__name=query.agent)


@endpoint(Role.MEMBER, 201)
def create_session(call: Call, body: NewSession) -> ShownSession:
    """Open a session with an agent."""
    return _show([conversation.create(call.actor, AGENTS.resolve(call.workspace, body.agent, "agent"))])[0]


@endpoint(Role.VIEWER)
def show_session(call: Call, session_id: str) -> ShownSession:
    """Show a session."""
    return _show([conversation.find(call.workspace, session_id)])[0]


@endpoint(Role.MEMBER, 204)
def delete_session(call: Call, session_id: str) -> None:
    """Delete a session, which ends its schedules and monitors."""
    conversation.delete(call.actor, conversation.find(call.workspace, session_id))


@endpoint(Role.VIEWER)
def list_messages(call: Call, session_id: str, query: MessageFilter) -> Page[ShownMessage]:
    """Read a session's thread, oldest first. `after` is the id of the last message that you have."""
    rows = threads.messages(conversation.find(call.workspace, session_id).thread)
    return page(call, query, rows, threads.show, "pk", role__in=query.role, pk__gt=query.after)


@endpoint(Role.MEMBER, 202, gives=RunObject)
def send_message(call: Call, session_id: str, body: Said) -> Any:
    """Send a message, and get the run that answers it. The status is 409 while the chat driver is off."""
    session = conversation.find(call.workspace, session_id)
    return results.show(conversation.say(call.actor, session, body, call.idempotency_key))


urlpatterns = [
    route("sessions", get=list_sessions, post=create_session),
    route("sessions/<session_id>", get=show_session, delete=delete_session),
    route("sessions/<session_id>/messages", get=list_messages, post=send_message),
]
