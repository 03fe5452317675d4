from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from everdict.workspaces.sections import SECTIONS
from schedules.clock import firing
from schedules.engine import shared_time
from schedules.section import SCHEDULES
from tests.projects import project

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)


class MovedClock:
    def __init__(self):
        self.now = NOON

    def move(self, **span):
        self.now += timedelta(**span)

    def tick(self, **span):
        self.move(**span)
        firing.fire_due(self.now)


@pytest.fixture
def clock(monkeypatch):
    """Stands at noon on a Monday until it is moved."""
    moved = MovedClock()
    monkeypatch.setattr(timezone, "now", lambda: moved.now)
    monkeypatch.setattr(shared_time, "now", lambda: moved.now)
    return moved


@pytest.fixture
def define(operator, server):
    """Saves an hourly scorecard schedule, with any other keys that are given."""
    content = project(server.url, count=1)
    for name in "datasets", "harnesses":
        SECTIONS[name].save(operator, content[name][0])

    def define(**keys):
        return SCHEDULES.save(operator, content["schedules"][0] | {"cron": "0 * * * *"} | keys).row

    return define
