"""Real processes are killed and signalled halfway through a nightly scorecard."""

import signal

import pytest

from tests.projects import project, write
from tests.waiting import wait_for

CALLS = 400 * 3 * 3


@pytest.fixture
def nightly(tmp_path, server):
    server.latency = 0.03
    return write(tmp_path, project(server.url, count=400, judges=2, trials=3, concurrency=64))


def assert_whole(install, server, result, repeats):
    assert result.code == 0, result.err
    scorecard = result.json["scorecard"]
    assert scorecard["trials"] == {"planned": 1200, "passed": 1200, "failed": 0, "errored": 0}
    assert scorecard["usage"]["calls"] == CALLS
    assert scorecard["usage"]["input_tokens"] == CALLS * 80
    assert scorecard["usage"]["usd"] == pytest.approx(2400 * (80 * 2 + 20 * 10) / 1e6)
    assert CALLS <= len(server.requests) <= CALLS + repeats
    assert server.peak <= 64
    assert install.query("SELECT count(*) FROM schedules_run") == [(1,)]


@pytest.mark.parametrize("calls_before", [1, CALLS // 2, CALLS - 200])
def test_killed_run_resumes_without_repaying_finished_calls(install, server, nightly, calls_before):
    first = install.start("runschedule", nightly)
    wait_for(lambda: len(server.requests) >= calls_before, every=0.002)
    first.kill()
    assert first.wait() == -signal.SIGKILL
    assert_whole(install, server, install.run("runschedule", nightly, "--json"), repeats=64)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_no_call_is_paid_twice(install, server, nightly, number):
    first = install.start("runschedule", nightly, "--json")
    wait_for(lambda: len(server.requests) >= 500)
    first.send_signal(number)
    stopped = first.result()
    assert (stopped.code, stopped.json["status"], stopped.json["scorecard"]["pass_rate"]) == (
        3,
        "running",
        None,
    )
    assert "same command continues" in stopped.err
    assert install.query("SELECT count(*) FROM schedules_lease") == [(0,)]
    assert_whole(install, server, install.run("runschedule", nightly, "--json"), repeats=0)


def test_a_signal_does_not_wait_for_slow_calls(install, server, tmp_path):
    server.latency = 600
    first = install.start("runschedule", write(tmp_path, project(server.url)))
    wait_for(lambda: server.requests)
    first.terminate()
    assert first.result().code == 3


def test_two_commands_on_one_home_share_one_run(install, server, nightly):
    both = [install.start("runschedule", nightly, "--json") for _ in range(2)]
    for process in both:
        assert_whole(install, server, process.result(), repeats=0)


def test_changed_inputs_supersede_an_interrupted_run(install, server, tmp_path):
    server.latency = 600
    first = install.start("runschedule", write(tmp_path, project(server.url)))
    wait_for(lambda: server.requests)
    first.kill()
    first.wait()
    server.latency = 0
    result = install.run("runschedule", write(tmp_path, project(server.url, count=4)), "--json")
    assert result.json["scorecard"]["trials"]["passed"] == 4
    old, new = install.query("SELECT status, reason FROM schedules_run ORDER BY created_at")
    assert (old[0], new[0]) == ("canceled", "succeeded")
    assert "superseded" in old[1]


def sharing(cluster):
    return cluster.query("SELECT count(*) FROM schedules_lease WHERE checkpoints > 0") == [(2,)]


@pytest.mark.parametrize(("number", "repeats"), [(signal.SIGKILL, 64), (signal.SIGTERM, 0)])
def test_a_run_outlives_one_of_its_two_workers(cluster, server, nightly, number, repeats):
    server.latency = 0.1
    workers = [cluster.worker(), cluster.worker()]
    command = cluster.start("runschedule", nightly, "--json")
    wait_for(lambda: sharing(cluster))
    workers[0].send_signal(number)
    assert_whole(cluster, server, command.result(), repeats)


def test_a_worker_that_thaws_after_its_lease_writes_nothing(cluster, server, nightly):
    server.latency = 0.1
    frozen = cluster.worker()
    command = cluster.start("runschedule", nightly, "--json")
    wait_for(lambda: len(server.requests) > 300)
    frozen.send_signal(signal.SIGSTOP)
    cluster.worker()
    cluster.query("UPDATE schedules_lease SET expires_at = now()")
    wait_for(lambda: len(server.requests) > 1500)
    frozen.send_signal(signal.SIGCONT)
    result = command.result()
    server.peak = 0  # A frozen worker's calls are beyond anyone's control.
    assert_whole(cluster, server, result, repeats=128)


def test_a_cluster_without_workers_says_so_and_waits(cluster, server, tmp_path):
    command = cluster.start("runschedule", write(tmp_path, project(server.url)))
    wait_for(lambda: "No worker is alive" in command.err.read_text())
    assert not server.requests
    cluster.worker()
    assert command.result().code == 0
