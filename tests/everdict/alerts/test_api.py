from standardwebhooks import Webhook

from everdict.alerts.models import Delivery
from everdict.alerts.outbox import Kind, emit
from everdict.workspaces.access import Role
from tests.everdict.api.calling import Caller
from tests.servers.mock import Raw


def test_an_alert_is_defined_patched_and_tested_without_ever_showing_its_address(db, server):
    admin, server.script = Caller(), Raw(200)
    replies = [
        admin.post("/alerts", {"id": "team", "url": f"{server.url}/planted"}),
        admin.patch("/alerts/team", {"kinds": ["regression"]}),
        Caller(role=Role.VIEWER).get("/alerts"),
    ]
    assert [reply.status_code for reply in replies] == [201, 200, 200]
    assert not any(b"planted" in reply.content for reply in replies)
    assert admin.post("/alerts/team/test").json() == {"delivered": True, "error": None}
    [request] = server.requests
    assert request.path == "/planted"
    Webhook(admin.get("/alerts/team/key").json()["key"]).verify(request.body, dict(request.headers))


def test_events_show_their_deliveries_and_a_failed_one_can_be_sent_again(operator):
    admin = Caller()
    for name in ("one", "two"):
        admin.post("/alerts", {"id": name, "url": "http://127.0.0.1:9/"})
    worse, _ = (
        emit(operator.workspace, Kind.REGRESSION, "Worse."),
        emit(operator.workspace, Kind.BUDGET, "Dear."),
    )
    Delivery.objects.filter(event=worse, alert__name="one").update(status="failed", error="Gone.")

    def listed(query):
        return [event["message"] for event in admin.get(f"/events?{query}").json()["results"]]

    queries = ("status=pending", "kind=budget", "status=failed", "status=failed&alert=two")
    assert list(map(listed, queries)) == [["Dear.", "Worse."], ["Dear."], ["Worse."], []]
    again = admin.post(f"/events/{worse.key}/redeliver")
    assert (again.status_code, {each["status"] for each in again.json()["deliveries"]}) == (202, {"pending"})
    assert Caller("other").get(f"/events/{worse.key}").status_code == 404
