"""Scorecards, pulls, reports, chores and session schedules, one of each due every ten seconds."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.projects import project, write
from tests.schedules.service import call
from tests.servers.platforms.standin import Recorded

CASES, TRIALS, CONCURRENCY = 15, 2, 4
EVERY_SECONDS = 10
SECONDS = range(0, 60, EVERY_SECONDS)


def each_minute(second):
    return f"FREQ=MINUTELY;BYSECOND={second}"


class Workload:
    """`reminders` are the ids of the one-shot session schedules that the API has confirmed."""

    def __init__(self, install, url, platform):
        self.install, self.url, self.platform = install, url, platform
        self.reminders = []
        self._numbers = count()

    def apply(self):
        content = project(self.url, CASES, judges=1, trials=TRIALS, concurrency=CONCURRENCY)
        payloads = {
            "scorecard": content["schedules"][0]["scorecard"],
            "pull": {"source": "prod", "concurrency": CONCURRENCY, "write_back": True},
            "report": {"view": "all", "model": "gpt"},
        }
        content |= {
            "sources": [self.platform.source(judges=["judge0"])],
            "views": [{"id": "all", "filters": {"from": "-1h"}}],
            "agents": [{"id": "eve", "model": "gpt", "shell": True}, {"id": "sam", "model": "gpt"}],
            "alerts": [{"id": "team", "url": f"{self.url}/hook"}],
            "schedules": [
                {"name": f"{kind}-{second}", "rrule": each_minute(second + 2 * lag), kind: payload}
                | {"pause_after": None}
                for lag, (kind, payload) in enumerate(payloads.items())
                for second in SECONDS
            ],
        }
        result = self.install.run("apply", write(self.install.folder, content))
        assert result.code == 0, result.err
        self.install.query("""UPDATE chores_agent SET drivers = '["chat", "chore"]'""")
        for second in SECONDS:
            chore = self.install.home / f"agents/default/eve/chores/chore{second}.md"
            chore.write_text(f"---\nschedule: {each_minute(second + 6)}\n---\nLeave a mark.\n")

    def open_sessions(self, api):
        self._sessions = [
            f"{api}/sessions/{call(f'{api}/sessions', {'agent': 'sam'})['id']}/schedules" for _ in range(3)
        ]
        call(self._sessions[0], {"message": "A minute has passed.", "cron_expression": "* * * * *"})

    def feed(self):
        """One more trace, and one more reminder unless the database is out or the session is full."""
        number, now = next(self._numbers), datetime.now(UTC)
        self.platform.add(Recorded(f"trace{number}", now.replace(microsecond=0)))
        reminder = {"message": f"Reminder {number}.", "scheduled_at": str(now + timedelta(seconds=3))}
        with suppress(OSError):
            self.reminders.append(call(self._sessions[number % len(self._sessions)], reminder)["id"])
