import pytest
from django.core import serializers

from everdict.alerts import operations
from everdict.alerts.models import Alert
from everdict.alerts.section import ALERTS
from everdict.errors import Conflict, Forbidden, Invalid
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.sections import Origin

pytestmark = pytest.mark.filterwarnings("ignore:'imghdr' is deprecated")  # Apprise imports it.

HOOK = "http://me:planted@127.0.0.1:9/hooks/planted?key=planted"


@pytest.mark.parametrize(
    ("url", "shown"), [(HOOK, "http://127.0.0.1:9/…"), ("json://planted@127.0.0.1:9/planted", "json://…")]
)
def test_an_address_is_neither_stored_nor_shown_in_clear(operator, url, shown):
    row = ALERTS.save(operator, {"id": "team", "url": url}).row
    assert ALERTS.show(row)["url"] == shown
    assert "planted" not in serializers.serialize("json", Alert.objects.all())


def test_a_change_in_the_hidden_part_counts_and_keeps_the_signing_key(operator):
    def save(url):
        saved = ALERTS.save(operator, {"id": "team", "url": url})
        return saved.change, operations.signing_key(operator, saved.row)

    changes, keys = zip(save(HOOK), save(HOOK), save(HOOK + "2"), strict=True)
    assert changes == ("created", "unchanged", "changed")
    assert len(set(keys)) == 1


def test_an_address_sent_back_as_it_was_shown_is_kept(operator, server):
    shown = ALERTS.show(ALERTS.save(operator, {"id": "team", "url": f"{server.url}/hook"}).row)["url"]
    server.script = "ok"
    row = ALERTS.save(operator, {"id": "team", "url": shown, "kinds": ["budget"]}).row
    assert operations.send_test(operator, row).delivered
    assert server.requests[0].path == "/hook"


def test_another_project_cannot_change_the_hidden_part(operator):
    ALERTS.save(operator, {"id": "team", "url": HOOK})
    with pytest.raises(Conflict):
        ALERTS.store(operator, ALERTS.read(operator, {"id": "team", "url": HOOK + "2"}), Origin("other"))


def test_defining_it_again_mends_an_alert_after_the_installations_key_changed(operator, server, settings):
    server.script, body = "ok", {"id": "team", "url": server.url}
    row = ALERTS.save(operator, body).row
    settings.SECRET_KEY = "another key"
    assert "EVERDICT_SECRET_KEY" in operations.send_test(operator, row).error
    assert operations.send_test(operator, ALERTS.save(operator, body).row).delivered


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "exactly one of"),
        ({"url": HOOK, "url_env": "A"}, "exactly one of"),
        ({"url": "127.0.0.1/planted"}, "neither"),
        ({"url": "slak://planted"}, "neither"),
        ({"url": "http://127.0.0.1:planted/"}, "malformed"),
        ({"url": "http://127.0.0.1/…"}, "only the start"),
        ({"url": "syslog://planted"}, "reaches into the host"),
        ({"url_secret": "absent"}, 'no secret "absent"'),
        ({"url": HOOK, "kinds": ["regresion"]}, 'Did you mean "regression"'),
        ({"url": "json://127.0.0.1:9/planted", "heartbeat": 60}, "must start with http"),
    ],
)
def test_an_alert_that_could_not_work_is_refused_without_repeating_its_address(operator, fields, cause):
    with pytest.raises(Invalid, match=cause) as caught:
        ALERTS.save(operator, {"id": "team", **fields})
    assert "planted" not in str(caught.value)
    assert not Alert.objects.exists()


def test_an_apprise_url_cannot_read_a_file(operator, tmp_path):
    (tmp_path / "private.json").write_text("{}")
    url = "workflow://127.0.0.1:9/id/signature"
    ALERTS.save(operator, {"id": "team", "url": url})
    with pytest.raises(Invalid, match="names no file"):
        ALERTS.save(operator, {"id": "team", "url": f"{url}?template={tmp_path}/private.json"})


def test_it_takes_an_admin_and_for_a_variable_the_operator(operator):
    member, admin = Actor(operator.workspace, Role.MEMBER), Actor(operator.workspace, Role.ADMIN)
    for actor, fields in ((member, {"url": HOOK}), (admin, {"url_env": "HOOK"})):
        with pytest.raises(Forbidden):
            ALERTS.save(actor, {"id": "team", **fields})
    row = ALERTS.save(admin, {"id": "team", "url": HOOK}).row
    for action in (operations.signing_key, operations.send_test):
        with pytest.raises(Forbidden):
            action(member, row)
