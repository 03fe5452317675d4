"""Runs whole processes and measures them from outside."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True, order=True)
class Measure:
    seconds: float
    cpu: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu:7.2f} CPU s {self.megabytes:5.0f} MB"


def measure(command: list[object], folder: Path, **env: str) -> Measure:
    """`folder` is also the home of whatever is run, so that nothing lands in the user's."""
    inherited = {name: value for name, value in os.environ.items() if name in ("PATH", "LANG", "TMPDIR")}
    began = time.perf_counter()
    with (
        (folder / "stderr").open("w") as errors,
        subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            env=inherited | {"HOME": str(folder), "PYTHONPATH": str(ROOT)} | env,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        raise SystemExit(f"{command} failed:\n{output[-2000:]}{(folder / 'stderr').read_text()[-2000:]}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measure(seconds, usage.ru_utime + usage.ru_stime, megabytes, output)


def everdict(folder: Path, *arguments: object, **env: str) -> Measure:
    return measure([sys.executable, "-m", "everdict", *arguments], folder, **env)


def write_project(
    folder: Path, url: str, cases: int, trials: int, judges: int, concurrency: int, **parts: object
) -> Path:
    """A priced model that answers "ok". `parts` replace the harness or the graders."""
    rows = (json.dumps({"task": f"Task {number}", "expected": "ok"}) for number in range(cases))
    (folder / "cases.jsonl").write_text("\n".join(rows))
    names = [f"judge{number}" for number in range(judges)]
    scorecard = {
        "dataset": "suite",
        "harness": "agent",
        "judges": names,
        "trials": trials,
        "concurrency": concurrency,
    }
    project = {
        "project": "benchmark",
        "models": [{"id": "gpt", "model": "gpt-4o", "base_url": f"{url}/v1"}],
        "datasets": [
            {"id": "suite", "file": "cases.jsonl", "graders": parts.get("graders", [{"id": "exact"}])}
        ],
        "harnesses": [{"id": "agent", **parts.get("harness", {"kind": "model", "model": "gpt"})}],
        "judges": [{"id": name, "model": "gpt", "rubric": f"Rule of {name}."} for name in names],
        "schedules": [{"name": "nightly", "cron": "0 3 * * *", "scorecard": scorecard}],
    }
    (folder / "project.json").write_text(json.dumps(project))
    return folder / "project.json"


def run_project(folder: Path, project: Path, trials: int, **env: str) -> Measure:
    result = everdict(folder, "runschedule", project, "--json", **env)
    passed = json.loads(result.output)["scorecard"]["trials"]["passed"]
    if passed != trials:
        raise SystemExit(f"Only {passed} of {trials} trials passed, so the timing means nothing.")
    return result
