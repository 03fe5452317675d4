"""Reads and writes threads. A thread's runs share its name as their `serial`, and so take turns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import QuerySet

from chores.agents.task import Task
from chores.agents.turn import Entry
from chores.models import Message
from everdict.providers import chat
from schedules import lifecycle
from schedules.engine import attempts, endings, leases
from schedules.models import ACTIVE, Run, Schedule, Status


class ShownMessage(msgspec.Struct):
    """`schedule` is the id of the schedule or monitor that sent it in the user's name."""

    id: int
    run: UUID
    role: str
    text: str
    schedule: str | None
    tool_calls: list[dict[str, Any]]
    tool_call_id: str | None
    is_error: bool
    created_at: datetime


def messages(thread: str) -> QuerySet[Message]:
    return Message.objects.filter(thread=thread).order_by("pk")


def show(rows: Iterable[Message]) -> list[ShownMessage]:
    return [
        ShownMessage(
            *(row.pk, row.run_id, row.role, row.text, row.schedule or None),
            *(row.tool_calls, row.tool_call_id or None, row.is_error, row.created_at),
        )
        for row in rows
    ]


def open_turns(runs: Iterable[Run]) -> None:
    """Add each run's request to its thread, unless it is there already."""
    tasks = ((run, msgspec.convert(run.payload, Task)) for run in runs)
    Message.objects.bulk_create(
        (
            Message(
                thread=task.thread,
                run=run,
                position=0,
                role="user",
                text=task.request,
                schedule=task.schedule,
            )
            for run, task in tasks
        ),
        batch_size=500,
        ignore_conflicts=True,
    )


def append(run: Run, position: int, entry: Entry) -> None:
    Message.objects.create(
        thread=run.serial,
        run=run,
        position=position,
        stop=entry.stop,
        usd=entry.usd,
        seconds=entry.seconds,
        **msgspec.to_builtins(entry.message),
    )


def turn_of(run: Run) -> list[Entry]:
    return [_entry(row) for row in run.messages.order_by("position")]


def turns_before(run: Run, most: int) -> list[list[chat.Message]]:
    """Newest first. A request that waits its turn, or was canceled before it, is not part of the past."""
    openers = messages(run.serial).filter(position=0, run__started_at__isnull=False).exclude(run=run)
    keys = list(openers.reverse().values_list("run", flat=True)[:most])
    turns = defaultdict(list)
    rows = Message.objects.filter(run__in=keys).order_by("position")
    for row in rows.values("run", *chat.Message.__struct_fields__):
        turns[row["run"]].append(msgspec.convert(row, chat.Message))
    return [turns[key] for key in keys]


def unfinished(thread: str) -> QuerySet[Run]:
    return Run.objects.filter(serial=thread, status__in=ACTIVE, ending="")


def stop(runs: Iterable[Run], reason: str) -> None:
    """Cancel runs as part of the caller's transaction. Those that no worker holds end as it commits."""
    for run in runs:
        # Ending a run locks it and then its schedule, so a running one is not locked under a schedule's lock.
        if run.status == Status.QUEUED:
            _mark(run, reason)
        transaction.on_commit(partial(_end, run, reason))


def close(owners: Sequence[str], reason: str) -> None:
    """End all that these threads have scheduled or under way."""
    schedules = list(Schedule.objects.filter(owner__in=owners, deleted_at=None))
    for schedule in schedules:
        lifecycle.remove(schedule)
    for thread in {*owners, *(schedule.payload["thread"] for schedule in schedules)}:
        stop(unfinished(thread), reason)


def _mark(run: Run, reason: str) -> None:
    with transaction.atomic():
        endings.mark(leases.lock(run.pk), Status.CANCELED, reason)


def _end(run: Run, reason: str) -> None:
    _mark(run, reason)
    attempts.attempt(run.pk)


def _entry(row: Message) -> Entry:
    message = msgspec.convert(row, chat.Message, from_attributes=True)
    return Entry(message, row.stop, row.usd, row.seconds)  # type: ignore[arg-type]
