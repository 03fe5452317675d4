"""Plants secrets wherever one can be used, has every party repeat them, and searches all that comes out."""

import sys
from base64 import b64decode, b64encode
from zipfile import ZipFile

import pytest

from chores.agents import drivers
from chores.models import Agent, Session
from chores.sessions import conversation
from evaluation.scorecards.models import Scorecard, Trial
from everdict.workspaces import vault
from everdict.workspaces.sections import SECTIONS
from schedules.engine import attempts
from tests.admin.surfing import Surfer
from tests.projects import project, write
from tests.servers.mock import Mock, Raw, Say, verdict

pytestmark = pytest.mark.once

MARK = "plant3d"  # At both ends, so that a part of a secret shows too.
USES = ("model", "header", "child", "source", "alert")
MODEL, HEADER, CHILD, SOURCE, ALERT = (f"{MARK}-{use}-0123456789-{MARK}" for use in USES)

AGENT = """
import os, sys

def answer(task):
    key = os.environ["KEY"]
    print(key, flush=True)
    print(key, file=sys.stderr, flush=True)
    if task == "t1":
        raise ValueError(key)
    if task == "t2":
        os._exit(1)
    if task == "t3":
        # Wherever a long message is cut, one of these is cut in two.
        print(" ".join([key] * 5000), file=sys.stderr, flush=True)
        os._exit(1)
    return {"output": key, "tool_calls": [{"name": key, "arguments": {key: key}}]}

if __name__ == "__main__":
    answer(sys.argv[1])
"""


def blab(request):
    """Repeats the credentials that it was given: in answers, in errors, and in errors too long to keep."""
    given = request.headers.get("Authorization") or request.headers.get("X-Key") or request.path
    if given.startswith("Basic "):
        given += f" {b64decode(given.split()[1]).decode()}"
    if request.path == "/run":
        replies = (
            Say(given, [(given, {given: given})]),
            Raw(500, given),
            Raw(403, given * 999),
            Raw(200, given),
        )
        return replies[int(request.text[1:])]
    if request.path.startswith("/talks"):
        if b"rubric" in request.body:
            return verdict(False, given)
        opens = "tools" in request.json and request.json["messages"][-1]["role"] == "user"
        return Say(given, [("get_current_time", {"timezone": given})] * opens)
    if request.path.startswith("/rambles"):
        return given * 999
    return Raw(401 if request.path.startswith("/refuses") else 400, {"error": {"message": given * 99}})


def definitions(url):
    content = project(url, count=4)
    models, key = ("talks", "rambles", "refuses", "fails"), {"env": {"KEY": {"secret": "child"}}}
    content["models"] = [
        {"id": name, "model": "m", "base_url": f"{url}/{name}", "api_key_env": "MODEL_KEY"} for name in models
    ]
    content["judges"] = [{"id": name, "model": name, "rubric": "The rubric."} for name in models]
    content["agents"] = [{"id": name, "model": name} for name in models]
    content["harnesses"] = [
        {"id": "http", "kind": "http", "url": f"{url}/run", "headers": {"X-Key": {"secret": "header"}}},
        {"id": "python", "kind": "python", "function": "agent.py:answer", **key},
        {
            "id": "command",
            "kind": "command",
            "command": f"{sys.executable} {{{{project}}}}/agent.py {{{{task}}}}",
            **key,
        },
        *({"id": name, "kind": "model", "model": name} for name in models),
    ]
    credential = {"endpoint": f"{url}/source", "api_key_secret": "source"}
    content["sources"] = [
        {"id": "phoenix", "kind": "phoenix", **credential},
        {"id": "langfuse", "kind": "langfuse", "public_key": "pk", **credential},
    ]
    content["views"] = [{"id": "all"}]
    content["alerts"] = [{"id": "team", "url": f"{url}/hook/{ALERT}"}]
    payloads = [
        *({"scorecard": {"dataset": "suite", "harness": it["id"]}} for it in content["harnesses"]),
        *({"scorecard": {"dataset": "suite", "harness": "http", "judges": [name]}} for name in models),
        *({"pull": {"source": source["id"]}} for source in content["sources"]),
        *({"report": {"view": "all", "model": name}} for name in models),
    ]
    content["schedules"] = [{"name": f"job{number}", **payload} for number, payload in enumerate(payloads)]
    return content


def test_a_planted_secret_appears_in_no_log_result_error_page_or_export(
    cli, operator, settings, tmp_path, monkeypatch, caplog, capfd
):
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    caplog.set_level("DEBUG")
    monkeypatch.setenv("MODEL_KEY", MODEL)
    (tmp_path / "agent.py").write_text(AGENT)
    for name, value in (("header", HEADER), ("child", CHILD), ("source", SOURCE)):
        vault.store(operator, vault.SecretSpec(id=name, value=value))
    with Mock(blab) as server:
        content = definitions(server.url)
        assert cli("apply", write(tmp_path, content)).code == 0
        places = dict(terminal(cli, tmp_path, content))
        for agent in Agent.objects.all():
            drivers.start(operator, agent, ["chat"])
            session = conversation.create(operator, agent)
            attempts.attempt(conversation.say(operator, session, conversation.Said(text="Hello.")).pk)
    places |= {
        **dict(served()),
        **dict(backed_up(cli, tmp_path)),
        "log": caplog.text + str(capfd.readouterr()),
    }
    places |= {f"request {number}": str(request.body) for number, request in enumerate(server.requests)}

    sent = " ".join(f"{request.path} {dict(request.headers)}" for request in server.requests)
    assert all(secret in sent for secret in (MODEL, HEADER, SOURCE, ALERT))
    assert Trial.objects.filter(scorecard__harness__name="python", output="[secret]").exists()
    assert {
        place: text[max(at - 80, 0) : at + 20] for place, text in places.items() if (at := find(text)) >= 0
    } == {}


def find(text):
    return max(text.find(MARK), text.find(b64encode(f"pk:{SOURCE}".encode()).decode()[:16]))


def terminal(cli, folder, content):
    junit = folder / "junit.xml"
    for schedule in content["schedules"]:
        yield (
            schedule["name"],
            str(cli("runschedule", schedule["name"], "--junit", junit)) + junit.read_text(),
        )
    for command in ("alerts test team", "alerts events", "alerts list --json", "doctor", "runs list --json"):
        yield command, str(cli(*command.split()))


def served():
    operator = Surfer()
    yield from ((page.url, page.html) for page in operator.crawl(each=3))
    paths = [*SECTIONS, "runs", "events", "secrets", "queue", "metrics", "usage", "reports", "scorecards"]
    for run in Scorecard.objects.values_list("run", flat=True):
        paths += [f"scorecards/{run}/{part}" for part in ("trials", "export.csv", "export.jsonl")]
    paths += [f"sessions/{session.pk}/messages" for session in Session.objects.all()]
    for path in paths:
        reply = operator.client.get(f"/{path}")
        assert reply.status_code == 200, path
        yield path, reply.getvalue().decode()


def backed_up(cli, folder):
    """Every row of every table."""
    assert cli("backup", folder / "backup.zip").code == 0
    with ZipFile(folder / "backup.zip") as backup:
        yield from ((name, backup.read(name).decode()) for name in backup.namelist())
