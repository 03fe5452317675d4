from datetime import timedelta

import pytest
from django.utils import timezone

from everdict.workspaces import vault
from everdict.workspaces.models import Secret
from schedules import presence
from schedules.models import Schedule
from tests.installation import Installation
from tests.projects import project, write
from tests.servers.mock import closed_port


def complaints(result):
    return [(each["name"], each["status"]) for each in result.json["checks"] if each["status"] != "ok"]


@pytest.fixture(autouse=True)
def _any_disk_will_do(monkeypatch):
    monkeypatch.setattr("schedules.doctor.LOW_DISK", 0)


def test_a_new_installation_passes(cli):
    result = cli("doctor", "--json")
    assert (result.code, result.json["ok"], complaints(result)) == (0, True, [("clock", "warning")])
    assert [each["name"] for each in result.json["checks"]] == [
        "database",
        "broker",
        "clock",
        "lanes",
        "secrets",
    ]


def test_schedules_in_any_workspace_need_a_clock_that_keeps_up_and_a_worker_in_their_lane(
    cli, server, tmp_path
):
    cli("apply", write(tmp_path, project(server.url, schedule={"lane": "gpu"})), "--workspace", "other")
    result = cli("doctor", "--json")
    assert (result.code, complaints(result)) == (1, [("clock", "failed"), ("lanes", "failed")])
    presence.report(presence.Part.CLOCK, "clock")
    presence.report(presence.Part.WORKER, "worker", ["default"])
    assert 'The lane "gpu" has work and no worker' in cli("doctor").out
    presence.report(presence.Part.WORKER, "worker", ["gpu"])
    assert complaints(cli("doctor", "--json")) == []
    Schedule.objects.update(next_fire_at=timezone.now() - timedelta(minutes=5))
    assert complaints(cli("doctor", "--json")) == [("clock", "failed")]


def test_secrets_that_are_unreadable_missing_or_unset_are_named(cli, operator, settings, tmp_path):
    vault.store(operator, vault.SecretSpec(id="key", value="the-secret-value"))
    models = [
        {"id": "stored", "model": "m", "api_key_secret": "key"},
        {"id": "borrowed", "model": "m", "api_key_env": "EVERDICT_UNSET"},
    ]
    cli("apply", write(tmp_path, {"models": models}))
    result = cli("doctor")
    assert result.code == 0
    assert 'the model "borrowed@1" reads EVERDICT_UNSET' in result.out
    assert "the-secret-value" not in result.out
    settings.SECRET_KEY = "another"
    result = cli("doctor")
    assert result.code == 1
    assert 'default: the secret "key" was stored under another EVERDICT_SECRET_KEY' in result.out
    Secret.objects.all().delete()
    assert 'there is no secret "key"' in cli("doctor").out


@pytest.mark.once
def test_servers_that_are_away_are_reported_without_their_passwords(tmp_path):
    with closed_port() as holder:
        address = f"user:a-password@127.0.0.1:{holder.getsockname()[1]}"
        env = {
            "EVERDICT_DATABASE_URL": f"postgres://{address}/db",
            "EVERDICT_BROKER_URL": f"redis://{address}/0",
        }
        with Installation(tmp_path, EVERDICT_SECRET_KEY="k" * 64, **env) as cluster:
            result = cluster.run("doctor", "--json")
    assert (result.code, complaints(result)[:2]) == (1, [("database", "failed"), ("broker", "failed")])
    assert "a-password" not in result.out + result.err


def test_a_cluster_shows_its_broker_and_workers(cluster, redis):
    cluster.worker()
    result = cluster.run("doctor")
    assert result.code == 0, result.out
    assert f"127.0.0.1:{redis.port} answers" in result.out
    assert "default 1" in result.out
