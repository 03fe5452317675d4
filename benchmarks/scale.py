"""How time and memory grow with a run, and with a dataset: `python -m benchmarks.scale`."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import provider
from benchmarks.processes import everdict, run_project, write_project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    cases = parser.parse_args().cases
    results = []
    with provider.serving() as url:
        for count in (cases // 10, cases):
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                everdict(folder, "migrate")
                project = write_project(folder, url, count, trials=10, judges=0, concurrency=64)
                print(f"{f'Import {count:,} cases':<26}{everdict(folder, 'apply', project)}", flush=True)
                results.append(run_project(folder, project, count * 10))
                stored = sum(file.stat().st_size for file in (folder / ".everdict").iterdir())
                print(
                    f"{f'Run {count * 10:,} trials':<26}{results[-1]}, {stored / count / 10:.0f} bytes each"
                )
    print(f"10× the trials take {results[1].seconds / results[0].seconds:.1f}× the time")


if __name__ == "__main__":
    main()
