"""The actions `chore list`, `run`, `cancel`, `runs` and `thread`."""

from django.db.models import QuerySet

from chores import listing, occurrences, syncing
from chores.agents import threads
from chores.models import Agent, Chore
from chores.terminal.console import Console
from chores.terminal.transcript import Follower, lines_of
from everdict.wording import table, timestamp
from schedules import results
from schedules.models import Run, Status


def list_chores(console: Console) -> None:
    agent = _synced(console)
    chores = agent.chores.order_by("name") if console.given.all else occurrences.present(agent)
    shown = listing.show_all(list(chores))
    rows = [
        (
            *(chore.name, chore.status, chore.schedule or ", ".join(chore.on) or "once"),
            chore.last_run and f"{chore.last_run.status} {timestamp(chore.last_run.finished_at)}",
            *(timestamp(chore.next_fire_at), chore.location, chore.title),
        )
        for chore in shown
    ]
    header = ("NAME", "STATUS", "WHEN", "LAST RUN", "NEXT RUN", "LOCATION", "TITLE")
    errors = [f"{chore.location}: {chore.error}" for chore in shown if chore.error]
    errors += [f"{problem['location']}: {problem['error']}" for problem in agent.problems]
    lines = table(header, rows) if rows else [f"{agent} has no chores."]
    console.command.show(
        {"results": shown, "problems": agent.problems}, [*lines, "", *errors] if errors else lines
    )
    if rows:
        console.mention_obstacle("chore")


def run(console: Console) -> int:
    chore = occurrences.find(_synced(console), console.given.name)
    pending = occurrences.request(console.actor, chore)
    if chore.error:
        console.command.warn(f"Its file is broken, so its last good definition runs: {chore.error}")
    if not console.given.follow:
        console.command.show(results.show(pending), [f"Run {pending.pk} of {chore} is pending."])
    console.mention_obstacle("chore")
    return _follow(console, chore, pending) if console.given.follow else 0


def cancel(console: Console) -> None:
    chore = occurrences.find(_synced(console), console.given.name, or_deleted=True)
    canceled = occurrences.cancel(console.actor, chore)
    lines = [f"Run {run.pk} is {'stopping' if run.active else run.status}." for run in canceled]
    console.command.show(
        {"results": results.show_all(canceled)}, lines or [f"{chore} has no work to cancel."]
    )


def list_runs(console: Console) -> None:
    shown = results.show_all(_runs(console)[1][: console.given.limit])
    rows = [
        (
            run["id"],
            timestamp(run["scheduled_for"]),
            run["trigger"],
            run["status"],
            run["reason"] or run["turn"]["reply"],
        )
        for run in shown
    ]
    lines = table(("RUN", "TIME", "TRIGGER", "STATUS", "RESULT"), rows) if rows else ["It has no runs."]
    console.command.show({"results": shown}, lines)


def thread(console: Console) -> int:
    chore, history = _runs(console)
    if console.given.follow and (live := threads.unfinished(chore.thread).order_by("created_at").first()):
        console.mention_obstacle("chore")
        return _follow(console, chore, live)
    started = list(history.filter(started_at__isnull=False)[: console.given.limit])[::-1]
    rows = list(threads.messages(chore.thread).filter(run__in=started))
    lines = [
        line
        for run in started
        for line in (*lines_of(row for row in rows if row.run_id == run.pk), results.summarize(run)[0], "")
    ]
    console.command.show({"results": threads.show(rows)}, lines[:-1] or ["It has not run yet."])
    return 0


def _follow(console: Console, chore: Chore, run: Run) -> int:
    Follower(console.command, threads.messages(chore.thread).filter(run=run)).until_ended(run)
    console.command.show(results.show(run), results.summarize(run)[:1])
    return 0 if run.status == Status.SUCCEEDED else 3


def _synced(console: Console) -> Agent:
    syncing.sync(agent := console.agent())
    return agent


def _runs(console: Console) -> tuple[Chore, QuerySet[Run]]:
    chore = occurrences.find(_synced(console), console.given.name, or_deleted=True)
    return chore, listing.runs_of(chore)
