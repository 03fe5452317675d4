import base64
import hmac
import io
import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from standardwebhooks import Webhook

from everdict.alerts import courier, operations
from everdict.alerts.models import Alert, Delivery, Event
from everdict.alerts.outbox import Kind, emit
from everdict.alerts.section import ALERTS
from everdict.workspaces import vault
from tests.servers.mock import Mock, Raw, closed_port

pytestmark = [
    pytest.mark.usefixtures("cli"),  # For real transactions, and short pauses between retries.
    pytest.mark.filterwarnings("ignore:'imghdr' is deprecated"),  # Apprise imports it.
]


@pytest.fixture
def receiver(operator):
    with Mock(Raw(204)) as server:
        ALERTS.save(operator, {"id": "team", "url": f"{server.url}/hooks/planted-token"})
        yield server


def tick(duty=courier.dispatch):
    for thread in duty():
        thread.join()


def ago(**span):
    return timezone.now() - timedelta(**span)


def heard(receiver):
    return [request.json["message"] for request in receiver.requests]


def say(operator, *messages):
    return [emit(operator.workspace, Kind.REGRESSION, message) for message in messages]


def test_a_webhook_is_signed_and_links_to_its_evidence(operator, receiver, cli):
    event = emit(operator.workspace, Kind.REGRESSION, "Worse: 한글.", {"run": "r"}, path="/admin/runs/r/")
    tick()
    tick()
    [request] = receiver.requests
    body = Webhook(cli("alerts", "key", "team").out.strip()).verify(request.body, dict(request.headers))
    assert list(body) == ["id", "kind", "message", "data"]
    assert (body["id"], request.headers["webhook-id"]) == (str(event.key),) * 2
    assert body["data"]["link"] == "http://127.0.0.1:8787/admin/runs/r/?workspace=default"


def test_address_and_signing_key_can_be_secrets(operator, server):
    server.script, key = Raw(200), b"k" * 32
    for name, value in (("hook", server.url), ("signer", f"whsec_{base64.b64encode(key).decode()}")):
        vault.store(operator, vault.SecretSpec(id=name, value=value))
    ALERTS.save(operator, {"id": "team", "url_secret": "hook", "signing_secret": "signer"})
    say(operator, "a")
    tick()
    [request] = server.requests
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(request.headers).encode() + request.body
    signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert request.headers["webhook-signature"] == f"v1,{signature}"


def test_events_wait_out_an_outage_and_then_arrive_in_order(operator, receiver):
    receiver.script = Raw(503)
    say(operator, "first", "second")
    tick()
    assert set(heard(receiver)) == {"first"}
    receiver.script, receiver.requests = Raw(200), []
    Delivery.objects.filter(attempts=1).update(due_at=ago(hours=-1))
    tick()
    assert heard(receiver) == []
    Delivery.objects.update(due_at=ago(seconds=1))
    tick()
    assert heard(receiver) == ["first", "second"]


def test_pauses_grow_with_the_outage_and_end_in_giving_up_but_not_for_good(operator, receiver):
    receiver.script = Raw(404, "Cannot POST /hooks/planted-token")
    [event] = say(operator, "a")
    for age, status in ((timedelta(hours=9), "pending"), (timedelta(days=4), "failed")):
        Event.objects.update(created_at=timezone.now() - age)
        courier.flush(operator.workspace)
        assert Delivery.objects.get().status == status
    assert ago(minutes=-9) < Delivery.objects.get().due_at <= ago(minutes=-10)
    assert Delivery.objects.get().error.endswith("HTTP 404: Cannot POST /hooks/[secret]")
    receiver.script = Raw(200)
    operations.redeliver(operator, event)
    tick()
    assert Delivery.objects.get().status == "delivered"


def test_an_event_that_the_receiver_declines_does_not_block_the_rest_for_ever(operator, receiver):
    receiver.script = lambda request: Raw(413 if request.json["message"] == "huge" else 200)
    say(operator, "huge", "small")
    for _ in range(courier.MAX_DECLINED_ATTEMPTS):
        courier.flush(operator.workspace)
    assert list(Delivery.objects.order_by("pk").values_list("status", flat=True)) == ["failed", "delivered"]


def test_a_dead_receiver_holds_up_no_other(operator, receiver):
    with closed_port() as holder:
        ALERTS.save(operator, {"id": "dead", "url": f"http://127.0.0.1:{holder.getsockname()[1]}"})
        say(operator, "a", "b")
        [left] = courier.flush(operator.workspace)
    assert (left.alert.name, heard(receiver)) == ("dead", ["a", "b"])
    assert "connection refused" in left.error


def test_a_dead_senders_claim_is_respected_until_it_runs_out(operator, receiver):
    say(operator, "a")
    Delivery.objects.update(attempts=1, claimed_until=ago(hours=-1))
    tick()
    assert heard(receiver) == []
    Delivery.objects.update(claimed_until=ago(seconds=-0.2))
    assert courier.flush(operator.workspace) == []
    assert heard(receiver) == ["a"]


def test_clocks_and_commands_at_once_send_each_event_once_and_in_order(operator, receiver):
    def send(number):
        try:
            courier.flush(operator.workspace) if number % 2 else tick()
        finally:
            connection.close()

    messages = [str(number) for number in range(12)]
    say(operator, *messages)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(send, range(4)))
    assert heard(receiver) == messages


def test_other_schemes_go_through_apprise_as_text_that_pages_nobody(operator, server):
    server.script = Raw(200)
    ALERTS.save(operator, {"id": "chat", "url": server.url.replace("http", "json") + "/in"})
    emit(operator.workspace, Kind.REGRESSION, "Worse.\nIt said @everyone to a@b.c", path="/admin/")
    tick()
    sent = server.requests[0].json
    assert (sent["title"], sent["type"]) == ("Worse.", "failure")
    assert sent["message"].startswith("It said @\N{ZERO WIDTH SPACE}everyone to a@b.c")
    assert sent["message"].endswith("/admin/?workspace=default")


def test_apprises_failure_has_a_cause_and_no_log_has_the_token(operator, server, caplog, monkeypatch):
    # `caplog` also listens to loggers that are cut off from the root, which the product's handler does not.
    logged = io.StringIO()
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(logged)])
    caplog.set_level(logging.DEBUG)
    server.script = Raw(500)
    ALERTS.save(operator, {"id": "chat", "url": server.url.replace("http", "json") + "/planted-token"})
    say(operator, "a")
    [left] = courier.flush(operator.workspace)
    assert "500" in left.error
    assert "could not be sent" in logged.getvalue()
    assert "planted" not in left.error + logged.getvalue()


def test_a_heartbeat_is_called_when_due_and_shows_its_last_error(operator, server):
    server.script = [Raw(200), Raw(404)]
    ALERTS.save(operator, {"id": "pulse", "url": f"{server.url}/ping", "heartbeat": 600})
    for _ in range(2):
        Alert.objects.update(next_beat_at=ago(seconds=1))
        tick(courier.beat)
        tick(courier.beat)
    assert [(request.method, request.path) for request in server.requests] == [("GET", "/ping")] * 2
    assert "HTTP 404" in ALERTS.show(Alert.objects.get())["heartbeat_error"]


def test_the_command_tests_lists_flushes_and_deletes(operator, receiver, cli):
    assert cli("alerts", "test", "team").code == 0
    assert receiver.requests[0].json["kind"] == "test"
    receiver.script = Raw(404)
    say(operator, "Worse.")
    assert (cli("alerts", "test", "team").code, cli("alerts", "flush").code) == (3, 3)
    assert "team: pending  Worse." in cli("alerts", "events").out
    assert f"{receiver.url}/…" in cli("alerts", "list").out
    assert cli("alerts", "delete", "team").code == 0
    assert cli("alerts", "list", "--json").json == {"results": []}
