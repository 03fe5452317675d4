"""Walks every route, so that a new endpoint is covered as soon as it is listed."""

import json

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import get_resolver

from evaluation.catalog.datasets import DATASETS
from everdict.api import no_auth
from everdict.api.schema import endpoints
from everdict.workspaces import keys
from everdict.workspaces.access import Role
from everdict.workspaces.models import ApiKey, Membership
from everdict.workspaces.sections import SECTIONS
from tests.everdict.api.calling import Caller
from tests.everdict.api.furnishing import BODIES, NAME, SECRET, furnish
from tests.servers.mock import Raw

# They take a body, but change nothing.
HARMLESS = {"schedules/preview"}


@pytest.fixture
def walk(transactional_db, server, settings, tmp_path):
    """Fills the workspace `default`, and calls every endpoint on its things."""
    settings.HOME = tmp_path
    requests = furnish(Caller(), server.url)
    server.script = Raw(200, {})

    def call_all(client, **headers):
        replies = {}
        for method, pattern, path, body in requests:
            reply = client.generic(
                method.upper(), path, json.dumps(body), "application/json", headers=headers
            )
            replies[method, pattern] = (reply.status_code, reply.getvalue().decode())
        return replies

    return call_all


def stored():
    return {model: list(model._base_manager.order_by("pk").values()) for model in apps.get_models()}


def test_every_route_but_the_admin_is_an_endpoint_with_a_role():
    routes = {str(entry.pattern) for entry in get_resolver().url_patterns}
    assert routes - {pattern for pattern, _, _ in endpoints()} <= {"", "admin", "admin/"}
    assert [pattern for pattern, _, endpoint in endpoints() if endpoint.role is None] == ["health"]


def test_without_a_valid_key_only_health_answers(walk):
    for headers in ({}, {"x-everdict-tenant": "default"}, {"Authorization": "Bearer evd_wrong"}):
        statuses = {route: status for route, (status, _) in walk(Client(), **headers).items()}
        del statuses["get", "health"]
        assert set(statuses.values()) == {401}


def test_a_viewer_reads_but_changes_nothing(walk):
    viewer = Caller(role=Role.VIEWER)
    before = stored()
    for (method, pattern), (status, text) in walk(viewer).items():
        assert SECRET not in text
        if (method != "get" and pattern not in HARMLESS) or pattern.startswith("secrets"):
            assert status == 403, (method, pattern, text)
    assert stored() == before
    assert viewer.get(f"/schedules/{NAME}/runs").json()["results"][0]["status"] == "succeeded"


def test_another_workspaces_admin_sees_and_changes_nothing(walk):
    stranger = Caller("other")
    before = stored()
    for (method, pattern), (status, text) in walk(stranger).items():
        if "<" in pattern or pattern.startswith("scorecards/diff"):
            assert status == (415 if pattern.endswith("upload") else 404), (method, pattern, text)
        else:
            assert NAME not in text, (method, pattern)
            assert not text.startswith('{"results":[{'), (method, pattern)
    after = stored()
    for model, rows in before.items():
        assert [row for row in after[model] if row in rows] == rows
        assert all(
            row["workspace_id"] == stranger.operator.workspace.pk for row in after[model] if row not in rows
        )
    assert {status for status, _ in walk(stranger, **{"x-everdict-tenant": "default"}).values()} == {403}


def test_the_workspaces_own_admin_finds_everything_but_reads_no_secret(walk):
    for (method, pattern), (status, text) in walk(Caller()).items():
        assert SECRET not in text
        if pattern != "health":
            assert status in ((200,) if method == "get" else (200, 201, 202, 204, 400, 409, 415)), (
                pattern,
                text,
            )


def cases(**parts):
    return {"cases": [{"task": "a", "expected": "a", **parts}]}


@pytest.mark.parametrize(
    ("section", "entry"),
    [
        ("harnesses", {"kind": "command", "command": "echo {{task}}"}),
        ("harnesses", {"kind": "python", "function": "agent.py:answer"}),
        ("harnesses", {"kind": "http", "url": "http://127.0.0.1:1", "headers": {"X": {"env": "HOME"}}}),
        ("models", {"model": "m", "api_key_env": "HOME"}),
        ("sources", {"kind": "otlp", "path": "traces"}),
        ("alerts", {"url_env": "HOME"}),
        ("agents", {"shell": True}),
        ("agents", {"allowed_hosts": ["127.0.0.1"]}),
        ("datasets", cases() | {"graders": [{"id": "command", "config": {"command": "true"}}]}),
        ("datasets", cases(graders=[{"id": "python", "config": {"function": "check.py:check"}}])),
        ("datasets", cases(files={"conftest.py": "print(1)"})),
    ],
)
def test_a_workspace_admin_cannot_reach_the_host(db, section, entry):
    admin = Caller()
    reply = admin.post(f"/{section}", {"id": "x", **entry})
    assert (reply.status_code, "only the operator" in reply.json()["message"]) == (403, True)
    assert admin.get(f"/{section}").json()["results"] == []


def test_a_workspace_admin_cannot_give_work_to_the_operators_shell(walk, operator):
    SECTIONS["agents"].save(operator, {"id": NAME, "model": NAME, "shell": True})
    admin = Caller()
    session = admin.get("/sessions").json()["results"][0]["id"]
    for pattern in (
        "agents/<name>/chores",
        *(f"sessions/<session_id>/{part}" for part in ("messages", "schedules")),
    ):
        path = pattern.replace("<name>", NAME).replace("<session_id>", session)
        assert admin.post(f"/{path}", BODIES[pattern]).status_code == 403
    for path, changes in (("", {"instructions": "Run this."}), (f"/chores/{NAME}", {"body": "Run this."})):
        assert admin.patch(f"/agents/{NAME}{path}", changes).status_code == 403


def test_a_dataset_cannot_name_a_file_on_the_host(db, tmp_path):
    (tmp_path / "c.csv").write_text("task\na\n")
    reply = Caller().post("/datasets", {"id": "x", "file": str(tmp_path / "c.csv")})
    assert (reply.status_code, list(reply.json()["fields"])) == (400, ["file"])


def test_only_an_admin_sends_a_secret_to_an_address(db):
    model = {"id": "m", "model": "m", "api_key_secret": "token"}
    Caller().define({"secrets": [{"id": "token", "value": "abc"}]})
    assert Caller(role=Role.MEMBER).post("/models", model).status_code == 403
    assert Caller().post("/models", model).status_code == 201


def test_credentials_written_into_a_definition_are_hidden_below_admin(db):
    harness = {
        "id": "h",
        "kind": "http",
        "url": "http://127.0.0.1:1/run?key=abc",
        "headers": {"X-Key": "abc"},
    }
    Caller().define({"harnesses": [harness]})
    assert Caller().get("/harnesses/h").json().items() >= harness.items()
    for path in ("/harnesses", "/harnesses/h"):
        text = Caller(role=Role.MEMBER).get(path).text
        assert "X-Key" in text
        assert "abc" not in text


def test_variables_written_into_a_grader_are_hidden_below_admin(operator):
    graders = [{"id": "command", "config": {"command": "true", "env": {"TOKEN": "planted"}}}]
    DATASETS.save(operator, {"id": "d", "graders": graders, "cases": [{"task": "t", "graders": graders}]})
    for path in ("/datasets", "/datasets/d", "/datasets/d/cases"):
        assert "planted" in Caller().get(path).text
        text = Caller(role=Role.MEMBER).get(path).text
        assert "TOKEN" in text
        assert "planted" not in text


def test_a_key_is_printed_once_stored_hashed_and_can_be_revoked(cli):
    key = cli("apikey", "create", "--workspace", "team", "--role", "viewer", "--name", "ci").out.strip()
    client = Client(headers={"Authorization": f"Bearer {key}", "x-everdict-tenant": "team"})
    assert client.get("/runs").status_code == 200
    assert key not in str(list(ApiKey.objects.values()))
    [listed] = cli("apikey", "list", "--workspace", "team", "--json").json["results"]
    assert (listed["prefix"], listed["role"], listed["name"]) == (key[: keys.PREFIX_LENGTH], "viewer", "ci")
    assert cli("apikey", "revoke", listed["prefix"]).code == 2
    assert cli("apikey", "revoke", listed["prefix"], "--workspace", "team").code == 0
    assert client.get("/runs").status_code == 401


def test_a_login_has_its_memberships_role_and_needs_a_csrf_token(operator):
    user = User.objects.create_user("user")
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    assert client.get("/runs").status_code == 403
    Membership.objects.create(workspace=operator.workspace, user=user, role=Role.MEMBER)
    assert [client.get(path).status_code for path in ("/runs", "/docs", "/secrets")] == [200, 200, 403]
    assert client.get("/runs", headers={"x-everdict-tenant": "other"}).status_code == 403
    refused = client.post("/models", {"id": "m", "model": "m"}, "application/json")
    assert (refused.status_code, "CSRF" in refused.json()["message"]) == (403, True)
    client.cookies["csrftoken"] = token = "t" * 32
    form = {"file": SimpleUploadedFile("c.csv", b"task,expected\na,b\n")}
    assert client.post("/datasets/d/upload", form, headers={"X-CSRFToken": token}).status_code == 201


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "[::1]:8787", "Origin": "http://[::1]:8787", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.example:8787"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"x-everdict-tenant": "new"}, 200),
        ({"x-everdict-tenant": "not a name"}, 400),
    ],
)
def test_no_auth_serves_local_programs_but_not_web_pages(operator, headers, status):
    client = Client(headers={"Host": "localhost:8787"} | headers, **{no_auth.MARK: True})
    assert client.get("/secrets").status_code == status


def test_no_auth_is_not_the_operator(operator):
    client = Client(headers={"Host": "localhost"}, **{no_auth.MARK: True})
    harness = {"id": "h", "kind": "command", "command": "true"}
    assert "only the operator" in client.post("/harnesses", harness, "application/json").json()["message"]
