"""Opening a session, speaking in it and closing it."""

from typing import Annotated
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import Meta

from chores.agents import threads
from chores.agents.section import require_voice
from chores.agents.task import Task
from chores.models import Agent, Session
from everdict.errors import Conflict, NotFound
from everdict.specs import Spec, Text
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import to_json
from schedules import runs
from schedules.models import Run
from schedules.targets import TARGETS


class Said(Spec):
    text: Annotated[Text, Meta(max_length=200_000)]


def of(workspace: Workspace) -> QuerySet[Session]:
    return Session.objects.filter(workspace=workspace).select_related("agent", "workspace")


def find(workspace: Workspace, session_id: str) -> Session:
    try:
        return of(workspace).get(pk=UUID(session_id))
    except (ValueError, Session.DoesNotExist):
        raise NotFound(f'there is no session "{session_id}". GET /sessions lists them.') from None


def create(actor: Actor, agent: Agent) -> Session:
    require_voice(actor, agent)
    return Session.objects.create(workspace=agent.workspace, agent=agent)


def delete(actor: Actor, session: Session) -> None:
    """Its schedules and monitors end. Its runs stay."""
    actor.require(Role.MEMBER, "delete a session")
    with transaction.atomic():
        lock(session)
        threads.close([session.thread], "Its session was deleted.")
        session.delete()


def check_listening(agent: Agent) -> None:
    if "chat" not in agent.drivers:
        raise Conflict(f"the chat driver is off. Turn it on: everdict agent {agent} start --enable chat")


def say(actor: Actor, session: Session, said: Said, idempotency_key: str = "") -> Run:
    """The message is in the thread at once, and is answered after those before it."""
    require_voice(actor, session.agent)
    check_listening(session.agent)
    task = Task(agent=session.agent.name, thread=session.thread, text=said.text)
    with transaction.atomic():
        lock(session)
        run = send(session, task, idempotency_key)
        if run.payload != to_json(task):
            raise Conflict("this Idempotency-Key was used for another message. Send a new one.")
        return run


def send(session: Session, task: Task, idempotency_key: str = "") -> Run:
    run = Run(workspace_id=session.workspace_id, kind="message", payload=to_json(task))
    run.scheduled_for, run.idempotency_key = timezone.now(), idempotency_key
    return start(run)


def start(run: Run) -> Run:
    """Start an unsaved run as the clock would."""
    target = TARGETS[run.kind]
    with transaction.atomic():
        target.shape([run])
        target.fired([run := runs.start(run)])
    return run


def lock(session: Session) -> None:
    if not Session.objects.select_for_update(no_key=True).filter(pk=session.pk).exists():
        raise NotFound("the session was deleted.")
