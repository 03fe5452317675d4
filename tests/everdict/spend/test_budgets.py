from datetime import timedelta

import pytest
from django.utils import timezone

from everdict.alerts.models import Event
from everdict.errors import Forbidden
from everdict.spend import budgets
from everdict.spend.budgets import BudgetSpec
from everdict.workspaces.access import Actor, Role
from tests.everdict.spend.charging import MAY, charge
from tests.projects import project, write
from tests.servers.mock import Mock, Raw


def thresholds():
    return [event.data["threshold"] for event in Event.objects.order_by("pk")]


def test_each_threshold_alerts_once_a_period(operator):
    budget, seen = budgets.save(operator, BudgetSpec(usd=1)), []
    for usd in (0.7, 0.1, 0.1, 0.1, 5):
        charge(operator.workspace, usd)
        budgets.check(budget, MAY)
        seen.append(len(thresholds()))
    assert seen == [0, 1, 1, 2, 2]
    june = MAY + timedelta(days=30)
    budgets.check(budget, june)
    charge(operator.workspace, 2, june)
    budgets.check(budget, june)
    assert thresholds() == [0.8, 1, 1]


def test_the_clock_notices_spend_and_a_raised_budget_alerts_afresh(operator):
    for usd in (1, 10):
        budgets.save(operator, BudgetSpec(usd=usd))
        charge(operator.workspace, usd, timezone.now())
        budgets.watch()
    assert thresholds() == [1, 1]


def test_only_an_admin_sets_the_budget(operator):
    with pytest.raises(Forbidden):
        budgets.save(Actor(operator.workspace, Role.MEMBER), BudgetSpec(usd=1))


def test_an_exceeded_budget_alerts_once_and_the_next_run_still_runs(cli, server, tmp_path):
    with Mock(Raw(200)) as receiver:
        path = write(
            tmp_path, project(server.url, judges=1) | {"alerts": [{"id": "team", "url": receiver.url}]}
        )
        assert cli("budget", "set", "0.0001").code == 0
        runs = [cli("runschedule", path, "--json").json for _ in range(2)]
    assert [run["scorecard"]["trials"]["passed"] for run in runs] == [3, 3]
    assert [request.json["kind"] for request in receiver.requests] == ["budget"]
    assert cli("budget", "--json").json["spent"] == pytest.approx(6 * (80 * 2 + 20 * 10) / 1e6)


@pytest.mark.parametrize("amount", ["0", "nan", "ten", "1e99"])
def test_a_budget_that_is_no_amount_is_refused(cli, amount):
    result = cli("budget", "set", amount)
    assert (result.code, result.err[:11]) == (2, "error: usd:")
