"""Drives real `serve`, beat and worker processes."""

import json
import re
from datetime import UTC, datetime
from urllib.request import ProxyHandler, Request, build_opener

from tests.projects import project, write
from tests.waiting import wait_for


def address(process):
    """Where a `serve` listens, once it does."""

    def announced():
        assert process.poll() is None, process.err.read_text()
        return re.search(r"serving at (\S+)", process.out.read_text())

    return wait_for(announced)[1]


def call(url, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    request = Request(
        url, data, {"content-type": "application/json", "x-everdict-tenant": "default", **headers}
    )
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def apply_yearly(install, url, lanes, **options):
    """One schedule for each of `lanes`. None fires until `make_due`."""
    content = project(url, **options)
    [schedule] = content["schedules"]
    content["schedules"] = [
        schedule | {"name": f"job{number}", "cron": None, "rrule": "FREQ=YEARLY", "lane": lane}
        for number, lane in enumerate(lanes)
    ]
    result = install.run("apply", write(install.folder, content))
    assert result.code == 0, result.err


def make_due(install, which="TRUE"):
    """Stands in for waiting until the schedules' time."""
    now = datetime.now(UTC).replace(microsecond=0)
    zone = "Z" if "EVERDICT_DATABASE_URL" in install.env else ""
    install.query(
        f"UPDATE schedules_schedule SET next_fire_at = '{now:%Y-%m-%d %H:%M:%S}{zone}' WHERE {which}"
    )
    return now


def count(install, table, which="TRUE"):
    return install.query(f"SELECT count(*) FROM {table} WHERE {which}")[0][0]


def wait_for_successes(install, number):
    wait_for(
        lambda: count(install, "schedules_run", "status = 'succeeded'") >= number, timeout=120, every=0.2
    )
    assert count(install, "schedules_run") == number
