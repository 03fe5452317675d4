from django.utils import timezone

from tests.everdict.api.calling import Caller
from tests.everdict.spend.charging import charge


def test_a_budget_is_set_changed_shown_and_removed(operator):
    admin = Caller()
    charge(operator.workspace, 3, timezone.now())
    assert admin.patch("/budget", {"usd": 5}).status_code == 404
    assert admin.put("/budget", {"usd": 100, "period": "week"}).json()["usd"] == 100
    assert (
        admin.patch("/budget", {"usd": 5}).json().items() >= {"usd": 5, "period": "week", "spent": 3}.items()
    )
    assert Caller("other").get("/budget").json().items() >= {"usd": None, "spent": 0}.items()
    assert admin.delete("/budget").status_code == 204
    assert admin.get("/budget").json().items() >= {"usd": None, "forecast": 3}.items()


def test_usage_covers_the_days_that_are_asked_for(operator):
    viewer = Caller()
    charge(operator.workspace, 3)
    usage = viewer.get("/usage?from=2026-05-13&to=2026-05-13").json()
    assert (usage["total"]["usd"], usage["by_judge"][0]["id"]) == (3, "tone")
    assert viewer.get("/usage?from=2026-05-14&to=2026-12-31").json()["total"]["calls"] == 0
    assert viewer.get("/usage?from=yesterday").status_code == 400
