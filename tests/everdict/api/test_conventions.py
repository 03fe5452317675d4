import re
from contextlib import closing
from http.client import HTTPConnection

import pytest
from drf_spectacular.validation import validate_schema

from everdict.api import wire
from everdict.api.schema import endpoints
from everdict.api.sections import merged
from everdict.providers.models import Model
from everdict.workspaces import vault
from tests.everdict.api.calling import Caller
from tests.waiting import wait_for

JSON = "application/json"


@pytest.fixture
def api(db):
    return Caller()


@pytest.mark.parametrize(
    ("method", "path", "body", "kind", "status", "words"),
    [
        ("GET", "/nothing", "", JSON, 404, "no such path"),
        ("GET", "/models/", "", JSON, 404, "no trailing slash"),
        ("GET", "/models/x", "", JSON, 404, 'no model "x"'),
        ("GET", "/models/%00", "", JSON, 400, "NUL"),
        ("GET", "/models?limt=1", "", JSON, 400, 'Did you mean "limit"'),
        ("GET", "/models?limit=1&limit=2", "", JSON, 400, "given twice"),
        ("GET", "/models?cursor=WyJ4Il0=", "", JSON, 400, "Follow `next`"),
        ("GET", "/runs?cursor=x", "", JSON, 400, "Follow `next`"),
        ("GET", "/runs?since=0001-01-01T00:00:00%2B01:00", "", JSON, 400, "since"),
        ("PUT", "/models", "{}", JSON, 405, "PUT"),
        ("POST", "/models", "{}", "application/x-www-form-urlencoded", 415, "Content-Type"),
        ("POST", "/models", '{"id":', JSON, 400, "not valid JSON"),
        ("POST", "/models", '{"id": "a", "id": "b"}', JSON, 400, "appears twice"),
        ("POST", "/models", '{"\\ud800": 1, "\\ud800": 2}', JSON, 400, "appears twice"),
        ("POST", "/models", b"\xff", JSON, 400, "UTF-8"),
        pytest.param("POST", "/models", "[" * 100_000, JSON, 400, "nested more than 64", id="deep"),
    ],
)
def test_every_failure_has_one_shape_and_names_its_cause(api, method, path, body, kind, status, words):
    reply = api.generic(method, path, body, kind)
    assert (reply.status_code, list(reply.json())) == (status, ["code", "message", "fields"])
    assert words in reply.json()["message"]


def test_a_refusal_names_its_field(api):
    reply = api.post("/models", {"id": "m", "model": "m", "price": {"input": "a lot"}})
    assert (reply.json()["code"], list(reply.json()["fields"])) == ("invalid", ["price.input"])


def test_a_large_body_is_refused_unread(api):
    assert api.post("/models", "{}", CONTENT_LENGTH=str(wire.MAX_BODY_BYTES + 1)).status_code == 413


def test_a_crash_shows_nothing_of_its_cause(api):
    api.post("/models", {"id": "m", "model": "m"})
    Model.objects.update(spec=["damaged"])
    api.raise_request_exception = False
    reply = api.get("/models")
    assert (reply.status_code, reply.json()["message"]) == (500, "The server failed. Its log has the cause.")


def test_changed_content_is_the_next_version_and_a_taken_version_conflicts(api):
    bodies = [{"model": "a"}, {"model": "a"}, {"model": "b"}, {"model": "c", "version": "1"}]
    assert [api.post("/models", {"id": "m", **body}).status_code for body in bodies] == [201, 200, 201, 409]
    assert [api.get(path).json()["model"] for path in ("/models/m", "/models/m?version=1")] == ["b", "a"]


def test_pages_hold_each_row_once_while_rows_are_added(api):
    api.define({"models": [{"id": f"m{number}", "model": "m"} for number in range(5)]})
    seen, following = [], "/models?limit=2"
    while following:
        page = api.get(following).json()
        seen, following = seen + [row["id"] for row in page["results"]], page["next"]
        api.post("/models", {"id": f"new{len(seen)}", "model": "m"})
    assert seen == ["m4", "m3", "m2", "m1", "m0"]


def test_a_patch_merges_mappings_and_a_null_removes_a_key():
    assert merged({"a": {"b": 1, "c": 2}, "d": [1]}, {"a": {"b": None}, "d": [2]}) == {
        "a": {"c": 2},
        "d": [2],
    }


def test_an_entry_is_changed_in_place_only_by_patch(api):
    view = {"id": "v", "metric": "pass_rate", "dimensions": ["harness"]}
    assert [api.post("/views", body).status_code for body in (view, view, {"id": "v"})] == [201, 200, 409]
    assert api.patch("/views/v", {"dimensions": ["dataset"]}).json() == api.get("/views/v").json()
    assert api.get("/views/v").json()["dimensions"] == ["dataset"]
    assert api.patch("/views/v", {"id": "w"}).status_code == 400
    assert [api.delete("/views/v").status_code for _ in range(2)] == [204, 404]


def test_a_secret_can_be_set_replaced_and_deleted(api):
    assert api.post("/secrets", {"id": "s", "value": "one"}).status_code == 201
    assert api.patch("/secrets/s", {"value": "two"}).status_code == 200
    assert vault.reveal(api.operator.workspace, "s") == "two"
    assert [api.delete("/secrets/s").status_code for _ in range(2)] == [204, 404]


@pytest.mark.once
def test_the_schema_is_valid_and_describes_every_endpoint(api):
    schema = api.get("/schema").json()
    validate_schema(schema)
    operations = [operation for path in schema["paths"].values() for operation in path.values()]
    assert len([operation for operation in operations if operation["summary"]]) == len(list(endpoints()))
    assert "scorecard" in schema["components"]["schemas"]["Schedule"]["properties"]


@pytest.mark.once
def test_the_docs_page_needs_no_other_host(api):
    page = api.get("/docs").text
    assert "//" not in page
    assets = [api.get(path) for path in re.findall(r'"(/static/[^"]+)"', page)]
    assert [(asset.status_code, bool(asset.getvalue())) for asset in assets] == [(200, True)] * 2


@pytest.mark.once
@pytest.mark.parametrize(
    ("url", "clean"), [("", True), ("https://evals.example", True), ("http://evals.example", False)]
)
def test_the_deploy_check_is_clean_unless_traffic_leaves_the_machine_in_clear(install, url, clean):
    env = {"EVERDICT_BROKER_URL": "memory://", "EVERDICT_SECRET_KEY": "abcdefgh" * 8}
    env |= {"EVERDICT_PUBLIC_URL": url} if url else {}
    result = install.run("check", "--deploy", "--fail-level", "WARNING", env=env)
    assert (result.code == 0, "security.W008" in result.err) == (clean, not clean), result.err


@pytest.mark.once
def test_behind_a_tls_proxy_only_probes_may_come_in_clear(install):
    env = {"EVERDICT_PUBLIC_URL": "https://evals.example"}
    service = install.start("serve", "--port", 0, "--web-only", env=env)
    wait_for(lambda: "serving at" in service.out.read_text())
    port = int(re.search(r"127.0.0.1:(\d+)", service.out.read_text())[1])

    def get(path, headers):
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            with connection.getresponse() as reply:
                return reply.status, reply.getheader("Location"), reply.getheader("Strict-Transport-Security")

    assert get("/runs", {}) == (301, "https://evals.example/runs", None)
    assert get("/runs", {"X-Forwarded-Proto": "https"}) == (401, None, "max-age=31536000")
    assert get("/health", {}) == (503, None, None)
