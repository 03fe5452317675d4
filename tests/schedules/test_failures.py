import pytest

from everdict.alerts.models import Delivery
from tests.projects import agreeable, project, write
from tests.servers.mock import Mock, Raw, closed_port


def down_for(*tasks):
    return lambda request: Raw(404) if request.text in tasks else agreeable(request)


@pytest.fixture
def receiver():
    with Mock(Raw(200)) as mock:
        yield mock


def test_bad_nights_give_one_alert_and_the_next_good_one_another(cli, server, receiver, tmp_path):
    path = write(tmp_path, project(server.url) | {"alerts": [{"id": "team", "url": receiver.url}]})
    runs = []
    for server.script in (agreeable, down_for("t0"), down_for("t0", "t1"), agreeable, agreeable):
        runs.append(cli("runschedule", path, "--json").json["id"])
    failed, recovered = (request.json for request in receiver.requests)
    assert (failed["kind"], failed["message"]) == ("run_failed", '"nightly" is incomplete.\n2 of 3 scored.')
    assert f"/admin/runs/{runs[1]}/" in failed["data"]["link"]
    assert (recovered["kind"], recovered["data"]["run"]) == ("run_recovered", runs[3])


def test_a_nearly_complete_run_wakes_nobody(cli, server, receiver, tmp_path):
    server.script = down_for("t0")
    path = write(tmp_path, project(server.url, 50) | {"alerts": [{"id": "team", "url": receiver.url}]})
    assert cli("runschedule", path, "--json").json["status"] == "incomplete"
    assert receiver.requests == []


def test_a_judge_outage_is_incomplete_and_no_regression(cli, server, receiver, tmp_path):
    path = write(tmp_path, project(server.url, 10, 1) | {"alerts": [{"id": "team", "url": receiver.url}]})
    cli("runschedule", path)
    server.script = lambda request: agreeable(request) if request.path == "/run" else Raw(503)
    assert cli("runschedule", path).code == 3
    assert [request.json["kind"] for request in receiver.requests] == ["run_failed"]


def test_a_receiver_that_is_down_is_mentioned_and_changes_no_result(cli, server, tmp_path):
    server.script = down_for("t0")
    with closed_port() as holder:
        alerts = [{"id": "team", "url": f"http://127.0.0.1:{holder.getsockname()[1]}"}]
        result = cli("runschedule", write(tmp_path, project(server.url) | {"alerts": alerts}), "--json")
    assert (result.code, result.json["status"]) == (3, "incomplete")
    assert 'The alert "team" is still waiting' in result.err
    assert Delivery.objects.get().status == "pending"
