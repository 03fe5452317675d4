import socket
from contextlib import closing, suppress
from datetime import UTC, datetime
from http.client import HTTPConnection
from urllib.error import HTTPError
from zoneinfo import ZoneInfo

import pytest

from tests.projects import project, write
from tests.schedules.service import address, apply_yearly, call, count, make_due, wait_for_successes
from tests.servers.mock import closed_port
from tests.waiting import wait_for

pytestmark = pytest.mark.once

NIGHTLY = {
    "name": "nightly retrieval",
    "cron": "0 3 * * *",
    "timezone": "Asia/Seoul",
    "scorecard": {
        "dataset": {"id": "retrieval-smoke", "version": "latest"},
        "harness": {"id": "my-agent", "version": "latest"},
        "trials": 3,
    },
}


@pytest.mark.parametrize("with_key", [False, True])
def test_posted_schedule_fires_and_records_both_versions(install, server, with_key):
    content = project(server.url)
    entries = {
        "datasets": [content["datasets"][0] | {"id": "retrieval-smoke"}],
        "harnesses": [content["harnesses"][0] | {"id": "my-agent"}],
    }
    install.run("apply", write(install.folder, entries))
    serve = install.start("serve", "--port", 0, *["--no-auth"] * (not with_key))
    url, headers = address(serve), {}
    assert "everdict createsuperuser" in serve.out.read_text()
    if with_key:
        with pytest.raises(HTTPError, match="401") as refusal:
            call(f"{url}/schedules", NIGHTLY)
        refusal.value.close()
        headers = {"authorization": f"Bearer {install.run('apikey', 'create').out.strip()}"}
    schedule = call(f"{url}/schedules", NIGHTLY, **headers)
    assert (
        f"{datetime.fromisoformat(schedule['next_fire_at']).astimezone(ZoneInfo('Asia/Seoul')):%T}"
        == "03:00:00"
    )
    due = make_due(install)
    wait_for_successes(install, 1)
    [run] = call(f"{url}/schedules/{schedule['id']}/runs", **headers)["results"]
    assert (run["trigger"], datetime.fromisoformat(run["scheduled_for"])) == ("schedule", due)
    assert due <= datetime.fromisoformat(run["started_at"]) <= datetime.now(UTC)
    assert run["scorecard"]["dataset"] == {"id": "retrieval-smoke", "version": "1"}
    assert run["scorecard"]["harness"] == {"id": "my-agent", "version": "1"}
    serve.terminate()
    assert serve.result().code == 0
    assert "Traceback" not in serve.err.read_text()


def test_first_answer_of_a_starting_service_is_healthy(install):
    with closed_port() as free:
        port = free.getsockname()[1]

    def first_answer():
        with suppress(ConnectionRefusedError), closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status

    install.start("serve", "--port", port)
    assert wait_for(first_answer, every=0.01) == 200


def test_sigterm_drains_and_the_next_start_pays_for_nothing_twice(install, server):
    server.latency = 0.2
    apply_yearly(install, server.url, ["gpu"], count=40, concurrency=4)
    make_due(install)
    first = install.start("serve", "--no-port")
    wait_for(lambda: server.requests)
    first.terminate()
    assert first.result().code == 0
    assert len(server.requests) < 40
    assert (count(install, "schedules_lease"), count(install, "schedules_presence", "process > 0")) == (0, 0)
    server.latency = 0
    install.start("serve", "--no-port")
    wait_for_successes(install, 1)
    assert len(server.requests) == 40


def test_two_services_on_one_home_run_each_occurrence_once(install, server):
    apply_yearly(install, server.url, ["default", "gpu"] * 10, count=1)
    (install.folder / "evaluation").mkdir()
    for name in "evaluation/__init__.py", "waitress.py":
        (install.folder / name).write_text("raise SystemExit('The working directory hid a package.')")
    for _ in range(2):
        install.start("serve", "--port", 0, env={"PYTHONSAFEPATH": "1"})
    wait_for(lambda: count(install, "schedules_presence") == 4, every=0.2)
    make_due(install)
    wait_for_successes(install, 20)
    assert len(server.requests) == 20


def test_long_scorecards_on_every_thread_do_not_starve_a_short_one(install, server):
    server.latency = 0.5
    apply_yearly(install, server.url, ["default"] * 17, count=2000, concurrency=1)
    one_case = """json_set(payload, '$.subset', json('{"limit": 1}'))"""
    install.query(f"UPDATE schedules_schedule SET payload = {one_case} WHERE key = 'job0'")
    make_due(install, "key != 'job0'")
    install.start("serve", "--no-port")
    wait_for(lambda: count(install, "schedules_lease") == 16, every=0.2)
    make_due(install, "key = 'job0'")
    wait_for(lambda: count(install, "schedules_run", "status = 'succeeded'"), every=0.2)
    assert count(install, "schedules_run", "status = 'running'") == 16


def test_schedule_with_an_unreadable_time_does_not_stop_the_clock(install, server):
    apply_yearly(install, server.url, ["default"] * 2, count=1)
    make_due(install)
    install.query("UPDATE schedules_schedule SET next_fire_at = '2020-13-45 00:00:00' WHERE key = 'job0'")
    install.start("serve", "--no-port")
    wait_for_successes(install, 1)
    assert count(install, "schedules_schedule", "pause_reason LIKE '%could not fire%'") == 1


def test_no_auth_is_refused_beyond_loopback(cli):
    result = cli("serve", "--no-auth", "--host", "0.0.0.0")
    assert (result.code, "--no-auth" in result.err) == (2, True)


def test_port_that_is_taken_gives_a_clear_error(install):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = install.run("serve", "--port", taken.getsockname()[1])
    assert (result.code, "Choose another --host or --port" in result.err) == (2, True)


@pytest.mark.parametrize("part", ["worker", "beat"])
def test_celery_without_a_broker_points_to_serve(install, part):
    result = install.spawn("celery", "-A", "everdict", part).result()
    assert result.code != 0
    assert "run `everdict serve` instead" in result.err
