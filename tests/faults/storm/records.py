"""Reads what a storm left in the database, in one form for both kinds of database."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import UUID

_MOMENTS = {"anchor", "at", "scheduled_for", "created_at", "started_at", "finished_at"}
_JSON = {"scores", "tool_calls"}


class Records:
    def __init__(self, install):
        def read(source, columns):
            names = [column.rpartition(".")[2] for column in columns.split()]
            rows = install.query(f"SELECT {', '.join(columns.split())} FROM {source}")
            return [SimpleNamespace(**dict(map(_plain, names, row))) for row in rows]

        self.schedules = read("schedules_schedule", "id key cron rrule at anchor")
        self.runs = read(
            "schedules_run",
            "id schedule_id kind status reason planned usd scheduled_for created_at started_at finished_at",
        )
        self.trials = _by_run(
            read(
                "scorecards_trial t JOIN scorecards_scorecard s ON s.id = t.scorecard_id "
                "JOIN catalog_caserow c ON c.id = t.case_id",
                "s.run_id c.key t.number t.outcome t.latency t.reason t.scores t.output",
            )
        )
        self.charges = _by_run(read("spend_charge", "run_id usd"))
        self.messages = _by_run(read("chores_message", "run_id role text tool_calls is_error position"))
        self.reports = _by_run(read("reports_report", "run_id narrative markdown"))
        self.events = read("alerts_event", "key kind")

    def runs_of(self, *kinds):
        return [run for run in self.runs if run.kind in kinds]


def _plain(name, value):
    if isinstance(value, UUID):
        value = value.hex
    elif isinstance(value, str) and name in _MOMENTS:
        value = datetime.fromisoformat(value).replace(tzinfo=UTC)
    elif isinstance(value, str) and name in _JSON:
        value = json.loads(value)
    return name, value


def _by_run(rows):
    found = defaultdict(list)
    for row in rows:
        found[row.run_id].append(row)
    return found
