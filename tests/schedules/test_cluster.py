import os
import subprocess
import sys
from pathlib import Path

import psycopg
import yaml

from tests.installation import ROOT
from tests.schedules.service import address, apply_yearly, call, count, make_due, wait_for_successes
from tests.waiting import wait_for


def beat(cluster, *options):
    return cluster.spawn("celery", "-A", "everdict", "beat", *options)


def test_every_occurrence_runs_once_though_a_beat_is_killed_mid_burst_and_redis_is_flushed(
    cluster, server, redis
):
    apply_yearly(cluster, server.url, ["default"] * 24, count=1)
    doomed = beat(cluster)
    wait_for(lambda: count(cluster, "schedules_presence", "part = 'clock'"), every=0.1)
    with psycopg.connect(cluster.env["EVERDICT_DATABASE_URL"]) as blocker:
        # The beat stores its runs, and then waits here with its transaction still open.
        blocker.execute(
            "SELECT 1 FROM django_celery_beat_periodictask WHERE task = 'schedules.fire' FOR UPDATE"
        )
        make_due(cluster, "id % 2 = 0")
        stuck = "wait_event_type = 'Lock' AND datname = current_database()"
        wait_for(lambda: count(cluster, "pg_stat_activity", stuck), every=0.1)
        beat(cluster)
        wait_for(
            lambda: count(cluster, "schedules_presence", f"name NOT LIKE 'clock-{doomed.pid}@%'"), every=0.1
        )
        make_due(cluster, "id % 2 = 1")
        wait_for(lambda: count(cluster, "pg_stat_activity", stuck) == 2, every=0.1)
        doomed.kill()
        doomed.wait()
    wait_for(lambda: count(cluster, "schedules_run") == 24, every=0.1)
    redis.flush()
    server.latency = 0.3
    cluster.spawn("celery", "-A", "everdict", "worker")
    cluster.worker()
    wait_for(lambda: server.requests)
    redis.flush()
    wait_for_successes(cluster, 24)
    assert cluster.query("SELECT count(DISTINCT schedule_id) FROM schedules_run") == [(24,)]
    assert (
        len(server.requests) == count(cluster, "django_celery_beat_periodictask", "total_run_count = 1") == 24
    )


def test_clock_fires_while_the_broker_is_down_and_outlives_its_database_connection(cluster, server, redis):
    apply_yearly(cluster, server.url, ["default", "default"], count=1)
    beat(cluster)
    cluster.worker()
    make_due(cluster, "key = 'job0'")
    wait_for_successes(cluster, 1)
    redis.stop()
    others = "datname = current_database() AND pid != pg_backend_pid()"
    cluster.query(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}")
    make_due(cluster, "key = 'job1'")
    wait_for(lambda: count(cluster, "schedules_run") == 2, every=0.1)
    redis.start()
    wait_for_successes(cluster, 2)


def test_lane_waits_for_a_worker_of_its_own_and_says_so(cluster, server):
    apply_yearly(cluster, server.url, ["default", "gpu"], count=1)
    (cluster.folder / "evaluation").mkdir()
    (cluster.folder / "evaluation/__init__.py").write_text("raise SystemExit('It hid our package.')")
    make_due(cluster)
    beat(cluster)
    cluster.worker()
    wait_for(lambda: count(cluster, "schedules_run", "status = 'succeeded'"), every=0.1)
    default, gpu = cluster.run("queue", "--json", env={"PYTHONSAFEPATH": "1"}).json["lanes"]
    assert (default["workers"], gpu["workers"], len(gpu["queued"])) == (1, 0, 1)
    assert gpu["problem"].endswith("celery -A everdict worker -Q gpu")
    worker = cluster.worker("-Q", "gpu")
    wait_for_successes(cluster, 2)
    worker.terminate()
    assert worker.result().code == 0
    assert count(cluster, "schedules_presence", "part = 'worker' AND process > 0") == 1


def test_serve_is_a_whole_cluster_member(cluster, server):
    apply_yearly(cluster, server.url, ["default"], count=1)
    make_due(cluster)
    serve = cluster.start("serve", "--no-port")
    wait_for_successes(cluster, 1)
    serve.terminate()
    assert (serve.result().code, "Traceback" in serve.err.read_text()) == (0, False)


def test_compose_files_commands_make_a_healthy_cluster(cluster, postgres, server):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    assert set(services["worker"]["environment"]) <= set(cluster.env)
    cluster.env["EVERDICT_DATABASE_URL"] = postgres.url(postgres.new_database())
    assert cluster.spawn(*services["migrate"]["command"]).result().code == 0
    url = address(cluster.spawn(*services["web"]["command"], "--host", "127.0.0.1", "--port", 0))

    def healthy(name):
        kind, *words = services[name]["healthcheck"]["test"]
        words = [word.replace("$$", "$").replace("http://127.0.0.1:8787", url) for word in words]
        modules = 'everdict() { python -m everdict "$@"; }; celery() { python -m celery "$@"; }; '
        command = words if kind == "CMD" else ["sh", "-c", modules + words[0]]
        env = cluster.env | {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "no_proxy": "*"}
        return subprocess.run(command, cwd=cluster.folder, env=env, capture_output=True).returncode == 0

    assert not healthy("web")
    assert not healthy("beat")
    for name in "beat", "worker":
        cluster.spawn(*services[name]["command"])
    apply_yearly(cluster, server.url, ["default"], count=1)
    key = cluster.run("apikey", "create").out.strip()
    call(f"{url}/schedules/job0/fire", {}, authorization=f"Bearer {key}")
    wait_for_successes(cluster, 1)
    for name in "web", "beat", "worker":
        wait_for(lambda name=name: healthy(name), what=name)
