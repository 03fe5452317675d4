"""Chores and sessions."""

from datetime import UTC, datetime
from pathlib import Path

from benchmarks import provider
from benchmarks.chores import YEARLY
from benchmarks.interfaces.service import Feature, Service
from benchmarks.sessions import seed
from tests.waiting import wait_for


def _with_agent(stack):
    service, url = Service(stack), stack.enter_context(provider.serving())
    model = {"id": "gpt", "model": "gpt-4o", "base_url": f"{url}/v1"}
    service.apply({"models": [model], "agents": [{"id": "eve"}]})
    service.api("agents/eve/start", "POST", json={"enable": ["chat", "chore"]})
    return service


def chores(stack, size):
    """chores, with 100 past runs for each"""
    service = _with_agent(stack)
    home = Path(service.command("agent", "eve", "home").strip())

    def take_in():
        for number in range(size):
            (home / f"chores/c{number}.md").write_text(YEARLY)
        wait_for(lambda: service.install.query("SELECT count(*) FROM chores_chore") == [(size,)], 300, 0.02)

    yield Feature("take their files in", take_in, None, None)
    service.fill(_past_runs, 100 * size)
    chore, read = "agents/eve/chores/c0", service.reading
    yield read("chores", "agent eve chore list", "agents/eve/chores", "chores/")
    yield read("a chore's runs", "agent eve chore runs c0", f"{chore}/runs", "chores/eve/c0/")
    yield service.working(
        "run a chore",
        lambda: service.command("agent", "eve", "chore", "run", "c0"),
        lambda: service.api(f"{chore}/run", "POST"),
        lambda: service.admin("chores/eve/c0/run/", post=True),
    )


def sessions(stack, size):
    """sessions, one of them with as many turns"""
    service = _with_agent(stack)
    service.fill(_sessions, size)
    session = service.api("sessions", "POST", json={"agent": "eve"}).json()["id"]
    path, read = f"sessions/{session}", service.reading

    def converse():
        for _ in range(size):
            service.api(f"{path}/messages", "POST", json={"text": "Tell me more. " * 20})
        replies = "SELECT count(*) FROM schedules_run WHERE status = 'succeeded'"
        wait_for(lambda: service.install.query(replies) == [(size,)], 600, 0.05)

    yield Feature("answer all those turns", None, converse, None)
    yield read("sessions", None, "sessions", "sessions/")
    yield read("its messages", None, f"{path}/messages", f"{path}/")
    yield service.working(
        "answer one more",
        lambda: service.command("agent", "eve", "chat", "--session", session, "Hello."),
        lambda: service.api(f"{path}/messages", "POST", json={"text": "Hello."}),
        lambda: service.admin(f"{path}/", text="Hello."),
    )


def _past_runs(count):
    """Half of the runs belong to one chore, and the rest are spread over all."""
    from chores.models import Chore
    from schedules import runs
    from schedules.models import Run, Status, Trigger

    schedules = [chore.schedule for chore in Chore.objects.select_related("schedule").order_by("name")]
    now = datetime.now(UTC)
    ended = {"status": Status.SUCCEEDED, "started_at": now, "finished_at": now}
    owners = (schedules[n % 2 * (n // 2) % len(schedules)] for n in range(count))
    Run.objects.bulk_create([runs.occurrence(owner, Trigger.MANUAL, now, **ended) for owner in owners], 500)


def _sessions(count):
    from chores.models import Agent

    seed(Agent.objects.get(), count)
