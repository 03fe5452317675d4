"""Prints threads, stored or live."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from chores.models import Message
from everdict.command import Command
from everdict.database import json_text
from everdict.wording import one_line
from schedules.models import Run

POLL_SECONDS = 0.1


def lines_of(messages: Iterable[Message]) -> Iterator[str]:
    """Tool calls and results get one line each. `--json` has them whole."""
    for message in messages:
        if message.role == "tool":
            yield f"  {'error' if message.is_error else 'result'}: {one_line(message.text, 200)}"
        elif message.text:
            yield f"{f'schedule {message.schedule}' if message.schedule else message.role}: {message.text}"
        for call in message.tool_calls:
            yield f"  call: {call['name']} {one_line(json_text(call['arguments']), 200)}"


@dataclass
class Follower:
    """Prints each of `messages` once, as it is stored. Under `--json` it prints nothing."""

    command: Command
    messages: QuerySet[Message]
    after: int = 0

    def catch_up(self) -> None:
        if not self.command.json and (new := list(self.messages.filter(pk__gt=self.after))):
            self.after = new[-1].pk
            for line in lines_of(new):
                self.command.say(line)
            self.command.stdout.flush()

    def until_ended(self, run: Run) -> None:
        while True:
            run.refresh_from_db()
            self.catch_up()
            if not run.active:
                return
            time.sleep(POLL_SECONDS)
