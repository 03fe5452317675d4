"""Each harness and each grader on a small and a large run: `python -m benchmarks.scoring [NAME ...]`."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import provider
from benchmarks.processes import everdict, run_project, write_project

SMALL, LARGE = 10, 2000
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


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        template, folder = Path(scratch, "template"), Path(scratch, "run")
        template.mkdir()
        everdict(template, "migrate")
        (template / "mine.py").write_text(CODE)
        print(f"{'':<18}{SMALL:>6} trials {LARGE:>6} trials   each further trial")
        for name in sys.argv[1:] or variants(""):
            seconds = []
            with provider.serving(output=variants("")[name][0]) as url:
                for cases in (SMALL, LARGE):
                    shutil.copytree(template, folder)
                    parts = {"judges": 0} | variants(url)[name][1]
                    project = write_project(folder, url, cases, trials=1, concurrency=64, **parts)
                    seconds.append(run_project(folder, project, cases).seconds)
                    shutil.rmtree(folder)
            each = (seconds[1] - seconds[0]) / (LARGE - SMALL) * 1000
            print(f"{name:<18}{seconds[0]:11.2f} s {seconds[1]:11.2f} s {each:10.2f} ms", flush=True)


if __name__ == "__main__":
    main()
