from datetime import timedelta
from itertools import pairwise

from django.contrib.auth.models import User
from django.urls import reverse

from evaluation.catalog.datasets import DATASETS
from everdict.workspaces.access import Role
from everdict.workspaces.models import Membership
from schedules.models import Schedule
from tests.everdict.api.calling import Caller
from tests.projects import project


def sign_in_as_member(client, workspace):
    user = User.objects.create(username="member")
    Membership.objects.create(workspace=workspace, user=user, role=Role.MEMBER)
    client.force_login(user)


def test_jitter_hides_none_of_the_coming_fires(client, operator):
    Caller().define(project("http://127.0.0.1:1", schedule={"cron": "* * * * *", "jitter": 86400}))
    schedule = Schedule.objects.get()
    assert schedule.delay > timedelta(minutes=1)
    sign_in_as_member(client, operator.workspace)
    fires = [fire for fire, _ in client.get(reverse("admin:schedule", args=["nightly"])).context["fires"]]
    assert fires[0] == schedule.next_fire_at
    assert [later - earlier for earlier, later in pairwise(fires)] == [timedelta(minutes=1)] * 4


def test_a_member_sees_no_variable_of_a_datasets_grader(client, operator):
    graders = [{"id": "command", "config": {"command": "true", "env": {"TOKEN": "planted"}}}]
    DATASETS.save(operator, {"id": "d", "graders": graders, "cases": [{"task": "t", "graders": graders}]})
    sign_in_as_member(client, operator.workspace)
    for route in ("admin:dataset", "admin:dataset-edit"):
        text = client.get(reverse(route, args=["d"])).text
        assert "TOKEN" in text
        assert "planted" not in text
    assert not client.get(reverse("admin:dataset", args=["d"]), {"q": "plan"}).context["page"]
