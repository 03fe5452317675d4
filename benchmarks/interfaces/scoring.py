"""Runs with each harness and each grader, and what users do with their results."""

import json

from benchmarks import provider
from benchmarks.interfaces.service import Service
from benchmarks.processes import write_project

CODE = """
def answer(task):
    return "ok"

def check(output):
    return bool(output)
"""


def variants(url: str) -> dict[str, tuple[str, dict]]:
    """For each, what the agent says, and how the project differs from a model with the `exact` grader."""

    def grader(kind: str, output: str = "ok", **config: object) -> tuple[str, dict]:
        return output, {"graders": [{"id": kind, "config": config}]}

    long = "A sentence of forty characters, about 7. " * 500
    return {
        "model harness": ("ok", {}),
        "http harness": ("ok", {"harness": {"kind": "http", "url": f"{url}/run"}}),
        "command harness": ("ok", {"harness": {"kind": "command", "command": "echo ok"}}),
        "python harness": ("ok", {"harness": {"kind": "python", "function": "mine.py:answer"}}),
        "contains": grader("contains"),
        "regex": grader("regex", pattern="^o+k$"),
        "numeric": grader("numeric", "It is 1,234.", value="1234"),
        "choice": grader("choice", "The answer is B.", value="B"),
        "json_schema": grader("json_schema", json.dumps({"a": [1, 2]}), schema={"required": ["a"]}),
        "tool_called": grader("tool_called", name="search", negate=True),
        "latency": grader("latency", max_seconds=60),
        "cost": grader("cost", max_usd=1),
        "command": grader("command", command="grep -q ok"),
        "python": grader("python", function="mine.py:check"),
        "20 kB, contains": grader("contains", long + "ok"),
        "20 kB, numeric": grader("numeric", long, value="7"),
        "20 kB, a judge": (long + "ok", grader("contains")[1] | {"judges": 1}),
    }


def runs(stack, size):
    """trials, with an agent that answers at once"""
    service = Service(stack)
    (service.folder / "mine.py").write_text(CODE)
    for name, (output, _) in variants("").items():
        with provider.serving(output=output) as url:
            parts = {"judges": 0} | variants(url)[name][1]
            service.command("apply", write_project(service.folder, url, size, 1, concurrency=64, **parts))
            yield service.firing(name, "nightly", done=size)
        if service.api("scorecards?limit=1").json()["results"][0]["pass_rate"] != 1:
            raise SystemExit(f"Trials of {name} failed, so the timing means nothing.")


def results(stack, size):
    """trials in a scorecard"""
    service, url = Service(stack), stack.enter_context(provider.serving())
    service.command("apply", write_project(service.folder, url, size, 1, 0, 64))
    old, new = (json.loads(service.command("runschedule", "nightly", "--json"))["id"] for _ in range(2))
    if service.api(f"runs/{new}").json()["diff"]["cases"]["shared"] != size:
        raise SystemExit("Not every case was compared, so the timing means nothing.")
    card, read = f"scorecards/{new}", service.reading
    yield read("scorecard", f"runs show {new}", card, f"{card}/")
    yield read("its failed trials", None, f"{card}/trials?outcome=failed", f"{card}/?show=failed")
    pair = f"baseline={old}&candidate={new}"
    yield read("diff", f"diff {old} {new}", f"scorecards/diff?{pair}", f"{card}/diff/?baseline={old}")
    yield read("export JSONL", f"export {new} --output a.jsonl", f"{card}/export.jsonl", None)
    yield read("export CSV", f"export {new} --output a.csv", f"{card}/export.csv", f"{card}/export/")
    service.command("apply", write_project(service.folder, url, size, 1, 0, 64, graders=[{"id": "contains"}]))
    yield service.working(
        "rescore, new grader",
        lambda: service.command("rescore", new),
        lambda: service.api(f"{card}/rescore", "POST", json={}),
        lambda: service.admin(f"{card}/rescore/", post=True),
        done=size,
    )
