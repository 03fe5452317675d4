"""Everdict beside a bare aiohttp loop, pydantic-evals and Inspect AI, all against one mock provider.

Each peer is installed into an environment of its own on first use. Everdict runs with default settings and a
priced model, on a home that is migrated and otherwise empty. Of a short workload's rounds, the median counts.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks import provider
from benchmarks.processes import ROOT, Measure, everdict, measure, run_project, write_project

CONCURRENCY = 64
PEERS = {  # Each one's environment, script and options.
    "bare": ("", "bare_loop.py"),
    "pydantic-evals": ("pydantic-evals", "with_pydantic_evals.py"),
    "pydantic-plain": ("pydantic-evals", "with_pydantic_evals.py", "--plain"),
    "inspect": ("inspect", "with_inspect.py"),
}
PACKAGES = {
    "pydantic-evals": ["pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0", "openai[aiohttp]"],
    "inspect": ["inspect-ai==0.3.299", "openai", "aiohttp"],
}


@dataclass(frozen=True)
class Workload:
    cases: int
    trials: int = 1
    judges: int = 0
    latency: float = 0
    long_tail: bool = False
    rounds: int = 1
    peers: tuple[str, ...] = tuple(PEERS)


WORKLOADS = {
    "nightly": Workload(400, 3, 2, 0.2),
    "long-tail": Workload(400, 3, 2, 0.2, long_tail=True, peers=("bare",)),
    "overhead": Workload(2000, rounds=3),
    "overhead-20k": Workload(20_000, rounds=3, peers=("bare", "pydantic-evals", "pydantic-plain")),
    "one-case": Workload(1, rounds=5),
}


def interpreter(peer: str, environments: Path) -> Path:
    if peer not in PACKAGES:
        return Path(sys.executable)
    folder = environments / peer
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *PACKAGES[peer]], check=True)
        (folder / "installed").touch()
    return folder / "bin/python"


def run_once(name: str, workload: Workload, url: str, environments: Path) -> Measure:
    shape = (url, workload.cases, workload.trials, workload.judges, CONCURRENCY)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if name == "everdict":
            everdict(folder, "migrate")
            project, trials = write_project(folder, *shape), workload.cases * workload.trials
            result = run_project(folder, project, trials)
        else:
            environment, script, *options = PEERS[name]
            python = interpreter(environment, environments)
            result = measure(
                [python, ROOT / "benchmarks/contenders" / script, json.dumps(shape), *options], folder
            )
    if (calls := provider.take_calls(url)) != workload.cases * workload.trials * (1 + workload.judges):
        raise SystemExit(f"{name} made {calls} calls, which is not the same work as the others.")
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(WORKLOADS), help=", ".join(WORKLOADS))
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    parser.add_argument("--environments", type=Path, default=ROOT / "benchmarks/.environments")
    options = parser.parse_args()
    for title in options.workloads:
        workload = WORKLOADS[title]
        names = ["everdict", *(peer for peer in workload.peers if peer in options.peers)]
        with provider.serving(workload.latency, workload.long_tail) as url:
            rounds = [
                [run_once(name, workload, url, options.environments.resolve()) for name in names]
                for _ in range(workload.rounds)
            ]
        medians = [sorted(results)[workload.rounds // 2] for results in zip(*rounds, strict=True)]
        print(title)
        for name, result in zip(names, medians, strict=True):
            time, cpu = medians[0].seconds / result.seconds, medians[0].cpu / result.cpu
            ratios = f"Everdict takes {time:.3f}× the time, {cpu:.3f}× the CPU"
            print(f"  {name:<15}{result}   {ratios * (name != 'everdict')}".rstrip(), flush=True)


if __name__ == "__main__":
    main()
