"""Sessions, and the chat box."""

from django.db.models import Min
from django.db.models.functions import Left
from django.http import HttpResponse

from chores.admin.threads import thread_page
from chores.agents.section import AGENTS
from chores.models import Message, Session
from chores.sessions import conversation
from chores.sessions.conversation import Said
from everdict.admin.forms import Layout, SpecForm
from everdict.admin.pages import Done, action, menu, page, render, url
from everdict.admin.visits import Visit
from everdict.specs import parse

menu("Agents", 30, "Sessions", "forum", "sessions")


def title_of(session: Session) -> str:
    return f"Session with {session.agent}"


@page("sessions/", "sessions")
def list_sessions(visit: Visit) -> HttpResponse:
    paged = visit.paged(conversation.of(visit.workspace).order_by("-created_at"))
    theirs = Message.objects.filter(thread__in=[session.thread for session in paged])
    firsts = Message.objects.filter(pk__in=theirs.values("thread").annotate(first=Min("pk")).values("first"))
    openers = dict(firsts.values_list("thread", Left("text", 200)))
    agents = AGENTS.rows(visit.workspace).order_by("name").values_list("name", flat=True)
    listed = [(session, openers.get(session.thread)) for session in paged]
    return render(visit, "chores/sessions.html", "Sessions", page=paged, listed=listed, agents=agents)


@action("sessions/-/new/", "session-new")
def create(visit: Visit) -> Done:
    session = conversation.create(visit.actor, AGENTS.get(visit.workspace, visit.asked("agent")))
    return Done("", url("session", session))


@page("sessions/<session_id>/", "session")
def chat(visit: Visit, session_id: str) -> HttpResponse | Done:
    session = conversation.find(visit.workspace, session_id)
    form = SpecForm(visit, Said, Layout())
    if form.attempt(lambda written: conversation.say(visit.actor, session, parse(Said, written))):
        return Done("", url("session", session) + "#say")
    context = {"session": session, "tab": "chat", "form": form, **thread_page(visit, session.thread)}
    return render(visit, "chores/chat.html", title_of(session), **context)


@action("sessions/<session_id>/delete/", "session-delete")
def delete(visit: Visit, session_id: str) -> Done:
    conversation.delete(visit.actor, conversation.find(visit.workspace, session_id))
    return Done("The session was deleted, and its schedules have ended.", url("sessions"))
