"""The action `chat`."""

import queue
import sys
import threading
from collections.abc import Callable, Iterator

from chores.agents import threads
from chores.models import Session
from chores.sessions import conversation
from chores.sessions.conversation import Said
from chores.terminal.console import Console
from chores.terminal.transcript import POLL_SECONDS, Follower
from everdict.errors import Conflict, NotFound
from everdict.specs import parse
from schedules import results
from schedules.models import Status


def chat(console: Console) -> int:
    """Sends the one message given, or else each line of standard input."""
    command = console.command
    if obstacle := console.obstacle("chat"):
        raise Conflict(obstacle)
    session = _session(console)
    command.warn(f"Session {session}. Continue it with --session {session}")
    shown = threads.messages(session.thread).exclude(role="user", schedule="")
    follower = Follower(command, shown, after=shown.values_list("pk", flat=True).last() or 0)
    code = 0
    for text in [" ".join(console.given.message)] if console.given.message else _typed(follower.catch_up):
        session.agent.refresh_from_db()
        follower.until_ended(run := conversation.say(console.actor, session, parse(Said, {"text": text})))
        if command.json:
            command.show(results.show(run) | {"session": session.pk}, [])
        if run.status != Status.SUCCEEDED:
            command.warn(f"The turn ended as {run.status}. {run.reason}")
            code = 3
    return code


def _session(console: Console) -> Session:
    agent = console.agent()
    if not console.given.session:
        return conversation.create(console.actor, agent)
    session = conversation.find(agent.workspace, console.given.session)
    if session.agent != agent:
        raise NotFound(f'session {session} belongs to the agent "{session.agent}".')
    return session


def _typed(meanwhile: Callable[[], None]) -> Iterator[str]:
    """Reads on a thread, so that what schedules bring is printed while the user is silent."""
    lines = queue.SimpleQueue[str | None]()

    def read() -> None:
        try:
            # Python aborts if it exits while a thread is blocked in `sys.stdin` itself.
            with open(sys.stdin.fileno(), encoding="utf-8", errors="replace", closefd=False) as typing:
                for line in typing:
                    lines.put(line.strip())
        finally:
            lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            if (line := lines.get(timeout=5 * POLL_SECONDS)) is None:
                return
        except queue.Empty:
            meanwhile()
        else:
            yield from [line] if line else []
