"""Watches a storm from outside, for what its end would no longer show."""

import sqlite3
import time
from contextlib import suppress

import psycopg

from tests.schedules.service import call

UNREACHABLE = (psycopg.OperationalError, sqlite3.OperationalError, OSError)

_ACTIVE = """
    SELECT id, (SELECT count(*) FROM spend_charge WHERE run_id = run.id),
           (SELECT coalesce(max(id), 0) FROM schedules_lease WHERE run_id = run.id)
    FROM schedules_run AS run WHERE status IN ('queued', 'running')
"""
_AT_WORK = """
    SELECT name FROM schedules_presence
    WHERE part = 'worker' AND process IN (SELECT process FROM schedules_lease)
"""


class Observer:
    """`standstills` has, by run, the most seconds in which it stored no call and no worker took it up.

    `shown` has every different state in which the API gave a scorecard.
    """

    def __init__(self, site, api):
        self._site, self._api = site, api
        self._latest = {}
        self.standstills, self.shown = {}, {}

    def look(self):
        with suppress(*UNREACHABLE):
            self._time_runs()
            names = self._site.install.query(_AT_WORK)
            self._site.at_work = {int(name.removeprefix("worker-").partition("@")[0]) for (name,) in names}
            self.read_runs(10)

    def read_runs(self, limit):
        for run in call(f"{self._api}/runs?limit={limit}")["results"]:
            if card := run.get("scorecard"):
                self.shown[run["id"], run["status"], str(card["trials"]), card["pass_rate"]] = run

    def _time_runs(self):
        active = {run: tuple(marks) for run, *marks in self._site.install.query(_ACTIVE)}
        now = time.monotonic()
        for run, (_, since) in self._latest.items():
            self.standstills[run] = max(self.standstills.get(run, 0), now - since)
        self._latest = {run: self._moved_on(run, marks, now) for run, marks in active.items()}

    def _moved_on(self, run, marks, now):
        before, since = self._latest.get(run, (marks, now))
        furthest = tuple(map(max, before, marks))
        return furthest, since if furthest == before else now
