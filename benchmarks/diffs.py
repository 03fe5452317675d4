"""Diffs, exports and rescores of large scorecards: `python -m benchmarks.diffs [CASES] [TRIALS]`."""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks import provider
from benchmarks.processes import everdict, write_project


def main(cases: int = 100_000, trials: int = 1) -> None:
    with tempfile.TemporaryDirectory() as scratch, provider.serving() as url:
        folder = Path(scratch)
        project = write_project(folder, url, cases, trials, judges=0, concurrency=64)
        everdict(folder, "apply", project)
        runs = [everdict(folder, "runschedule", "nightly", "--json") for _ in range(2)]
        first, second = (json.loads(run.output)["id"] for run in runs)
        measures = {
            "first run": runs[0],
            "second run, diffed": runs[1],
            "start-up alone": everdict(folder, "secret", "list"),
            "diff": everdict(folder, "diff", first, second, "--json"),
            "export to JSONL": everdict(folder, "export", second, "--output", "trials.jsonl"),
            "export to CSV": everdict(folder, "export", second, "--output", "trials.csv"),
            "rescore": everdict(folder, "rescore", second),
        }
    if json.loads(measures["diff"].output)["cases"]["shared"] != cases:
        raise SystemExit("Not every case was compared, so the timing means nothing.")
    print(f"{cases:,} cases x {trials:,} trials, each command as a whole process")
    for name, measure in measures.items():
        print(f"{name:<20}{measure}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
