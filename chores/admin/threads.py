"""A thread on a page, and the way back to it from its runs."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from chores.agents import threads
from chores.models import Chore, Monitor
from everdict.admin.pages import url
from everdict.admin.visits import Visit
from schedules.admin.kinds import KINDS, Kind, Result
from schedules.models import Run


def thread_page(visit: Visit, thread: str) -> dict[str, Any]:
    """The context of `chores/thread.html`. The first page holds the latest messages."""
    paged = visit.paged(threads.messages(thread).reverse().select_related("run").defer("run__payload"), 30)
    return {
        "page": paged,
        "said": list(paged)[::-1],
        "waiting": threads.unfinished(thread).order_by("created_at").first(),
    }


def _chore_results(runs: Sequence[Run]) -> dict[UUID, Result]:
    chores = Chore.objects.filter(schedule__in={run.schedule_id for run in runs})
    links = {
        key: url("chore", *names) for key, *names in chores.values_list("schedule", "agent__name", "name")
    }
    return {run.pk: _thread(links[run.schedule_id]) for run in runs if run.schedule_id in links}


def _message_results(runs: Sequence[Run]) -> dict[UUID, Result]:
    return {
        run.pk: _thread(url("session", run.serial.removeprefix("session:"))) for run in runs if run.serial
    }


def _probe_results(runs: Sequence[Run]) -> dict[UUID, Result]:
    monitors = Monitor.objects.filter(schedule__in={run.schedule_id for run in runs})
    links = {
        key: url("monitor", *ids)
        for key, *ids in monitors.values_list("schedule", "session", "schedule__key")
    }
    return {run.pk: _thread(links[run.schedule_id]) for run in runs if run.schedule_id in links}


def _thread(link: str) -> Result:
    return Result("thread", "Its thread", link)


KINDS["chore"] = Kind(results=_chore_results)
KINDS["message"] = Kind(results=_message_results)
KINDS["probe"] = Kind(results=_probe_results)
