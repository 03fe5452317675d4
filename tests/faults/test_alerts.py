"""Alerts across an outage of the receiver and the death of every process that sends them."""

import asyncio
from datetime import UTC, datetime

import pytest

from tests.projects import project, write
from tests.servers.mock import Mock, Raw
from tests.waiting import wait_for


@pytest.mark.once
def test_five_nights_give_one_regression_and_one_recovery(install, server):
    five_nights(install, server, lambda: [install.start("serve", "--no-port")])


def test_so_do_they_in_a_cluster(cluster, server):
    five_nights(
        cluster, server, lambda: [cluster.spawn("celery", "-A", "everdict", "beat"), cluster.worker()]
    )


def five_nights(install, server, start):
    def bad(request):
        return "wrong" if int(request.text[1:]) < 10 else request.text

    def begin_night(script):
        """Moves the schedule's one occurrence to the present, for the clock to fire."""
        server.script, now = script, str(datetime.now(UTC))[:-6]
        install.query(f"UPDATE schedules_schedule SET cron = '', at = '{now}', next_fire_at = '{now}'")

    def wait_for_nights(count):
        ended = "SELECT 1 FROM schedules_run WHERE status = 'succeeded' AND trigger = 'schedule'"
        wait_for(lambda: len(install.query(ended)) == count, every=0.1)

    def receive(request):
        if not receiver_up:
            return Raw(503)
        taken.append(request.json)
        return Raw(200)

    receiver_up, taken = False, []
    with Mock(receive) as receiver:
        content = project(server.url, 30, schedule={"cron": "0 3 29 2 *"})
        content["alerts"] = [{"id": "team", "url": receiver.url}]
        assert install.run("apply", write(install.folder, content)).code == 0
        processes = start()
        for night, script in enumerate((lambda request: request.text,) * 2 + (bad,), 1):
            begin_night(script)
            wait_for_nights(night)
        begin_night(lambda request: asyncio.sleep(600))
        wait_for(lambda: len(server.requests) > 90)
        # Killed in the middle of the fourth night, just after a delivery has failed.
        wait_for(
            lambda: install.query("SELECT 1 FROM alerts_delivery WHERE error != '' AND claimed_until IS NULL")
        )
        for process in processes:
            process.kill()
            process.wait()
        server.script = bad
        start()
        wait_for_nights(4)
        begin_night(lambda request: request.text)
        wait_for_nights(5)
        receiver_up = True
        wait_for(
            lambda: not install.query("SELECT 1 FROM alerts_delivery WHERE status != 'delivered'"), every=0.1
        )
    assert [event["kind"] for event in taken] == ["regression", "recovered"]
    assert sorted(taken[0]["data"]["broke"]) == [f"c{number}" for number in range(10)]
