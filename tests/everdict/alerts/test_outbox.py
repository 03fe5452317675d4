from django.db import transaction

from everdict.alerts.models import Delivery, Event
from everdict.alerts.outbox import Kind, changed, emit
from everdict.alerts.section import ALERTS
from everdict.workspaces.access import open_workspace

URL = "http://127.0.0.1:9/"


def test_an_event_goes_to_the_alerts_of_its_workspace_that_want_it(operator):
    for name, fields in (("all", {}), ("money", {"kinds": ["budget"]}), ("pulse", {"heartbeat": 60})):
        ALERTS.save(operator, {"id": name, "url": URL, **fields})
    emit(operator.workspace, Kind.REGRESSION, "Worse.")
    emit(operator.workspace, Kind.BUDGET, "Dear.")
    emit(open_workspace("other"), Kind.BUDGET, "Theirs.")
    assert sorted(Delivery.objects.values_list("event__message", "alert__name")) == [
        ("Dear.", "all"),
        ("Dear.", "money"),
        ("Worse.", "all"),
    ]


def test_an_event_and_its_state_are_undone_with_their_cause(operator):
    with transaction.atomic():
        assert changed(operator.workspace, "nightly", "bad")
        emit(operator.workspace, Kind.REGRESSION, "Worse.")
        transaction.set_rollback(True)
    assert not Event.objects.exists()
    assert changed(operator.workspace, "nightly", "bad")


def test_one_cause_gives_one_event_in_each_workspace(operator):
    workspaces = (operator.workspace, operator.workspace, open_workspace("other"))
    assert [bool(emit(each, Kind.BUDGET, "Dear.", once="May")) for each in workspaces] == [True, False, True]


def test_only_a_change_of_state_is_news(operator):
    states = ["", "bad", "bad", "worse", "", ""]
    news = [changed(operator.workspace, "nightly", state) for state in states]
    assert news == [False, True, False, True, True, False]
