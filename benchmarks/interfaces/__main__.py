"""Each feature through the command, the API and the admin, on a small and a large input.

    python -m benchmarks.interfaces [GROUP ...]

A command is timed as a whole process, a request to its last byte, and a run until it has ended.
"""

import sys
from contextlib import ExitStack

from benchmarks.interfaces import agents, history, intake, scoring

GROUPS = {  # With their small and large sizes.
    "imports": (intake.imports, 10, 100_000),
    "pulls": (intake.pulls, 10, 10_000),
    "scoring": (scoring.runs, 10, 2_000),
    "results": (scoring.results, 10, 100_000),
    "history": (history.scorecards, 2, 1_000),
    "schedules": (history.schedules, 10, 10_000),
    "chores": (agents.chores, 10, 1_000),
    "sessions": (agents.sessions, 10, 1_000),
}


def main() -> None:
    for name in sys.argv[1:] or GROUPS:
        group, *sizes = GROUPS[name]
        rows: dict[str, list[float | None]] = {}
        for size in sizes:
            with ExitStack() as stack:
                for feature in group(stack, size):
                    rows.setdefault(feature.name, []).extend(feature.seconds())
        print(f"\n{name}: {group.__doc__}")
        print(f"{'seconds':<24}" + "".join(f"{f'{size:,}: command':>18}     API   admin" for size in sizes))
        for title, times in rows.items():
            cells = [f"{'-' if time is None else f'{time:.2f}':>8}" for time in times]
            print(f"{title:<24}{'':10}{''.join(cells[:3])}{'':10}{''.join(cells[3:])}", flush=True)


if __name__ == "__main__":
    main()
