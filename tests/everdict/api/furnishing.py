"""A workspace that holds one of everything, and a request for each endpoint that reaches those things."""

import json
import re

from everdict.api.schema import endpoints
from everdict.workspaces.sections import SECTIONS
from schedules.engine import attempts
from tests.projects import project

NAME = "private"
SECRET = "planted-secret-value"
CRON = {"cron_expression": "0 9 * * *"}

# For the endpoints that refuse an empty body before they look for the object.
BODIES = {
    "budget": {"usd": 100, "period": "month"},
    "runs/<run_id>/promote": {"dataset": "promoted"},
    "secrets/<name>": {"value": SECRET},
    "schedules/<name>/baseline": {"scorecard": NAME},
    "agents/<name>/start": {"enable": ["chat", "chore"]},
    "agents/<name>/chores": {"name": NAME, "body": "Tidy up."},
    "sessions/<session_id>/messages": {"text": "Hello."},
    "sessions/<session_id>/schedules": CRON | {"message": "Wake up."},
    "sessions/<session_id>/schedules/<key>": {"enabled": True},
    "sessions/<session_id>/monitors": CRON | {"tool": "get_current_time"},
    "sessions/<session_id>/monitors/<key>": {"enabled": True},
}


def everything(url):
    """One entry of each section, all under one name."""
    entries = {"secrets": [{"id": NAME, "value": SECRET}]} | project(url, judges=1)
    entries |= {
        "sources": [{"id": NAME, "kind": "mlflow", "endpoint": url}],
        "views": [{"id": NAME, "metric": "pass_rate"}],
        "agents": [{"id": NAME, "model": "gpt"}],
        "alerts": [{"id": NAME, "url": f"{url}/hook"}],
    }
    named = re.sub(r'"(gpt|suite|agent|judge0|nightly)"(?!:)', f'"{NAME}"', json.dumps(entries))
    return {name: items for name, items in json.loads(named).items() if name in (*SECTIONS, "secrets")}


def furnish(owner, url):
    """Gives each endpoint's method, pattern, path and body, with the deletions last and deepest first."""
    owner.define(everything(url) | {"schedules": []})
    for schedule in ({"name": "weekly", "report": {"view": NAME}}, *everything(url)["schedules"]):
        owner.define({"schedules": [schedule]})
        run = owner.post(f"/schedules/{schedule['name']}/fire").json()["id"]
        attempts.attempt(run)
    owner.put("/budget", BODIES["budget"])
    owner.post(f"/alerts/{NAME}/test")
    owner.define({"sessions": [{"agent": NAME}]})
    for pattern in (
        "agents/<name>/chores",
        "sessions/<session_id>/schedules",
        "sessions/<session_id>/monitors",
    ):
        owner.define({_filled(owner, pattern): [BODIES[pattern]]})
    requests = []
    for pattern, method, _ in endpoints():
        query = f"?baseline={run}&candidate={run}" * pattern.startswith("scorecards/diff")
        requests.append((method, pattern, f"/{_filled(owner, pattern)}{query}", BODIES.get(pattern, {})))
    return sorted(requests, key=lambda request: (request[0] == "delete", -len(request[1])))


def _filled(owner, pattern):
    """Each parameter becomes the first entry of the list that stands before it."""
    parts = []
    for part in pattern.split("/"):
        if part.startswith("<"):
            first = owner.get("/".join(["", *parts])).json()["results"][0]
            part = str(first.get("id") or first["name"])
        parts.append(part)
    return "/".join(parts)
