import asyncio

import pytest
from django.utils import timezone

from schedules import runs
from schedules.engine.chunks import spans
from schedules.models import Presence, Run
from schedules.targets import TARGETS, Plan, Target


class Counting(Target[dict]):
    """Stores one row for each number. `before` is awaited in each job, in place of a paid call."""

    kind = "counting"
    public = False
    payload_type = dict

    def __init__(self):
        self.calls, self.in_flight, self.peak = [], 0, 0

    async def before(self, number):
        await asyncio.sleep(0)

    def stored(self):
        return sorted(
            int(name) for name in Presence.objects.filter(part="number").values_list("name", flat=True)
        )

    def plan(self, run):
        total, concurrency = run.payload["total"], run.payload["concurrency"]
        return Plan([list(span) for span in spans(total, concurrency)], total, concurrency)

    def open(self, work):
        async def job(number):
            self.calls.append(number)
            self.in_flight += 1
            self.peak = max(self.peak, self.in_flight)
            await self.before(number)
            row = {"name": number, "part": "number", "seen_at": timezone.now()}
            await work.commit(lambda: Presence.objects.create(**row), done=1)
            self.in_flight -= 1

        return lambda numbers: [lambda n=n: job(n) for n in sorted(set(numbers) - set(self.stored()))]


@pytest.fixture
def counting(monkeypatch):
    monkeypatch.setitem(TARGETS, "counting", Counting())
    return TARGETS["counting"]


@pytest.fixture
def start(transactional_db, operator, counting):
    def start(total=5, concurrency=2, **columns):
        payload = {"total": total, "concurrency": concurrency}
        columns = {"kind": "counting", "payload": payload, "scheduled_for": timezone.now(), **columns}
        return runs.start(Run(workspace=operator.workspace, **columns))

    return start
