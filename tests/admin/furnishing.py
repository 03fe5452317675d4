"""A workspace with something on every page, and markup in every text that a user or a model supplies."""

from datetime import timedelta

from django.utils import timezone

from chores import authoring, occurrences
from chores.agents import drivers
from chores.sessions import conversation, monitors, scheduling
from chores.sessions.spec import NewMonitor, NewSchedule
from evaluation.comparison import baselines
from everdict.alerts.models import Delivery
from everdict.spend import budgets
from everdict.workspaces import keys, vault
from everdict.workspaces.access import Role
from everdict.workspaces.sections import SECTIONS
from schedules import editing, runs
from schedules.engine import attempts
from schedules.models import ACTIVE, Run
from tests.servers.mock import Raw, Say, verdict
from tests.servers.platforms.otlp import OtlpFile
from tests.servers.platforms.standin import Recorded

MARKUP = """'"></textarea></title><planted planted="1">"""
SECRET = "hidden-secret-value"


def script(broken):
    def reply(request):
        if request.path == "/run":
            if request.json["case_id"].startswith("c0"):
                return Raw(404 if broken == "down" else 500, MARKUP)
            turns = [{"role": MARKUP, "content": MARKUP, MARKUP: MARKUP}]
            calls = [{"name": MARKUP, "arguments": {MARKUP: MARKUP}}]
            return Raw(200, {"output": f"{MARKUP} {broken}", "transcript": turns, "tool_calls": calls})
        if "Rubric" in request.text:
            return verdict("broken" not in request.text, MARKUP)
        if request.json.get("tools") and request.json["messages"][-1]["role"] == "user":
            return Say(MARKUP, [(MARKUP, {MARKUP: MARKUP})])
        return f"{MARKUP} ![x](http://127.0.0.1:1/x.png)"

    return reply


def work(actor, server, schedule=None, broken=""):
    """Fire the schedule, and do all work that is waiting."""
    server.script = script(broken)
    run = schedule and runs.fire(actor, schedule)
    for waiting in Run.objects.filter(status__in=ACTIVE).order_by("created_at"):
        attempts.attempt(waiting.pk)
    return run


def furnish(actor, server, folder, name="private"):
    def save(section, **body):
        return SECTIONS[section].save(actor, body).row

    vault.store(actor, vault.SecretSpec(id=name, value=SECRET))
    keys.create(actor, Role.VIEWER, MARKUP)
    budgets.save(actor, budgets.BudgetSpec(usd=0.001))
    price = {"input": 2, "output": 10}
    save("models", id=name, model=MARKUP, base_url=f"{server.url}/v1", api_key_secret=name, price=price)
    save("alerts", id=name, url=f"{server.url}/hook/{SECRET}", kinds=["regression", "report"])
    save(
        "judges",
        id=name,
        model={"id": name, "version": "1"},
        rubric=f"{MARKUP}\n  Be kind.\n",
        reference=False,
    )
    case = {"task": MARKUP, "expected": MARKUP, "tags": [MARKUP], MARKUP: MARKUP}
    save(
        "datasets",
        id=name,
        cases=[case | {"id": f"c{n}{MARKUP}"} for n in range(8)],
        graders=[{"id": "contains"}],
    )
    save("harnesses", id=name, kind="http", url=f"{server.url}/run", headers={"X-Note": MARKUP}, timeout=7.5)
    save(
        "views", id=name, title=MARKUP, dimensions=["tag", "schedule"], filters={"tag": MARKUP, "from": "-9d"}
    )
    store = OtlpFile(folder / f"{name}.json")
    store.add(Recorded("a1", timezone.now() - timedelta(minutes=30), MARKUP, f"{MARKUP} broken"))
    save("sources", **store.source(id=name, judges=[name]))

    scorecard = {"dataset": name, "harness": name, "judges": [name], "critical": [f"c1{MARKUP}"]}
    nightly = save(
        "schedules", name=f"{name} {MARKUP}", cron="0 3 * * *", pause_after=None, scorecard=scorecard
    )
    first = work(actor, server, nightly)
    baselines.pin(actor, nightly, Run.objects.get(pk=first.pk).scorecard)
    work(actor, server, nightly, "broken")
    outage = save("schedules", name=f"{name} outage", scorecard=scorecard | {"subset": {"limit": 2}})
    work(actor, server, outage, "down")
    work(actor, server, save("schedules", name=f"{name} pull", pull={"source": name, "limit": None}))
    report = {"view": name, "model": name, "instructions": MARKUP}
    weekly = save(
        "schedules", name=f"{name} report", rrule="FREQ=WEEKLY", timezone="Asia/Seoul", report=report
    )
    work(actor, server, weekly)
    editing.pause(actor, weekly)
    Delivery.objects.update(status="failed", attempts=1, error=MARKUP)

    agent = save("agents", id=name, model=name, instructions=MARKUP, capabilities=[], max_usd=None)
    save("agents", id=f"{name}-stopped")
    drivers.start(actor, agent, ["chat", "chore"])
    text = f"---\ntitle: {MARKUP[2:]!r}\nschedule: '0 9 * * 1'\n---\n{MARKUP}"
    occurrences.request(actor, authoring.save(actor, agent, name, text, exists=False))
    session = conversation.create(actor, agent)
    conversation.say(actor, session, conversation.Said(text=MARKUP))
    reminder = NewSchedule(message=MARKUP, cron_expression="0 9 * * *")
    scheduling.set_enabled(
        actor, session, scheduling.create(actor, session, reminder, scheduling.Maker()), False
    )
    watch = NewMonitor(cron_expression="0 9 * * *", tool="get_current_time", wake_when="equals", value=MARKUP)
    scheduling.fire(actor, session, monitors.create(actor, session, watch, scheduling.Maker()))
    work(actor, server)
    runs.fire(actor, outage)
