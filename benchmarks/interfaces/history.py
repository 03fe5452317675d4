"""What reads across many runs, or many schedules."""

from benchmarks import clock, history
from benchmarks.interfaces.service import Service
from tests.projects import project
from tests.servers.mock import Mock


def scorecards(stack, size):
    """scorecards of 1,000 trials"""
    service = Service(stack)
    service.apply(history.content(stack.enter_context(Mock()).url))
    service.command("runschedule", "nightly")
    service.fill(history.repeat_the_run, size - 1)
    read = service.reading
    yield read("runs", "runs list", "runs", "runs/")
    yield read("scorecards", None, "scorecards", "scorecards/")
    yield read("a schedule", "schedules show nightly", "schedules/nightly", "schedules/nightly/")
    for name in history.VIEWS:
        yield read(f"view {name}", f"view {name}", f"views/{name}/results", f"views/{name}/")
    yield service.firing("write a report", "report-tags-by-week", done=1)
    report = service.latest("reports")
    yield read("read it", f"report show {report}", f"reports/{report}/html", f"reports/{report}/")


def schedules(stack, size):
    """schedules, each with a run waiting or done and a week of spend"""
    service = Service(stack)
    service.apply(project(stack.enter_context(Mock()).url, count=1))
    service.command("runschedule", "nightly")
    service.fill(_busy_schedules, size)
    service.api("budget", "PUT", json={"usd": 1_000_000, "period": "month"})
    read = service.reading
    yield read("schedules", "schedules list", "schedules", "schedules/")
    yield read("queue", "queue", "queue", "")
    yield read("metrics", None, "metrics", None)
    yield read("usage", "usage", "usage", "spend/")
    yield read("budget", "budget", "budget", None)


def _busy_schedules(count):
    from datetime import timedelta

    from django.db import transaction
    from django.utils import timezone

    from everdict.spend import daily, ledger
    from schedules import runs
    from schedules.models import Run, Schedule, Status, Trigger

    clock.seed(count)
    now, stored = timezone.now(), list(Schedule.objects.all())
    done = {"status": Status.SUCCEEDED, "healthy": True, "usd": 0.01, "started_at": now, "finished_at": now}
    states = (done, done, done, {"held": True})
    Run.objects.bulk_create(
        (runs.occurrence(each, Trigger.MANUAL, now, **states[each.pk % 4]) for each in stored), 500
    )
    days = [f"{now - timedelta(days=age):%Y-%m-%d} 00:00:00" for age in reversed(range(7))]
    call = ("agent", "agent", "gpt-4o", "list", 500, 60, 0, 0, 0.002)
    with transaction.atomic():
        ledger.CHARGES.write(
            (each.workspace_id, None, each.key, day, *call) for day in days for each in stored
        )
    daily.fold()
