"""One worker against two on PostgreSQL and Redis, and the database's load: `python -m benchmarks.workers`."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from statistics import median

import psutil

from benchmarks import provider
from benchmarks.processes import ROOT, measure, run_project, write_project
from tests.installation import Installation
from tests.servers.databases import Postgres, Redis

# Graders of your own run in child processes, which even one worker spreads over all cores. This one runs
# inside the worker, where it holds the interpreter while it goes through an output's 20,000 matches.
HEAVY_GRADER = {"id": "exact", "config": {"output_pattern": r"\d", "value": "1"}}


@contextmanager
def cluster(workers: int) -> Iterator[tuple[Installation, Postgres]]:
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(durable=True))
        env = {
            "EVERDICT_DATABASE_URL": postgres.url(postgres.new_database()),
            "EVERDICT_BROKER_URL": stack.enter_context(Redis()).url,
            "EVERDICT_SECRET_KEY": "k" * 64,
        }
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        install = stack.enter_context(Installation(folder, **env))
        install.run("migrate")
        for _ in range(workers):
            install.worker()
        yield install, postgres


def run(
    install: Installation, url: str, cases: int, trials: int, judges: int, **parts: object
) -> tuple[float, float]:
    """The seconds that the command took, and those between the run's own start and end."""
    project = write_project(install.folder, url, cases, trials, judges, 64, **parts)
    env = {name: value for name, value in install.env.items() if name.startswith("EVERDICT_")}
    result = run_project(install.folder, project, cases * trials, **env)
    began, ended = (
        datetime.fromisoformat(json.loads(result.output)[key]) for key in ("started_at", "finished_at")
    )
    return result.seconds, (ended - began).total_seconds()


def nightly() -> None:
    with provider.serving(0.2) as url, cluster(2) as (install, _):
        script = ROOT / "benchmarks/contenders/bare_loop.py"
        bare = measure([sys.executable, script, json.dumps([url, 400, 3, 2, 64])], install.folder).seconds
        seconds, _ = run(install, url, 400, 3, 2)
    print(f"Nightly on two workers: {seconds:.2f} s, {seconds / bare:.3f}× the bare loop's {bare:.2f} s")


def heavy_grader() -> None:
    def timed(workers: int) -> float:
        with provider.serving(output="1 " * 20_000) as url, cluster(workers) as (install, _):
            return run(install, url, 3000, 1, 0, graders=[HEAVY_GRADER])[1]

    rounds = [(timed(1), timed(2)) for _ in range(3)]
    seconds = [median(times) for times in zip(*rounds, strict=True)]
    print(f"CPU-heavy grader: {seconds[0]:.1f} s on one worker, {seconds[1]:.1f} s on two,", end=" ")
    print(f"{seconds[0] / seconds[1]:.2f}× as fast")


def database_load() -> None:
    def totals() -> tuple[float, ...]:
        server = psutil.Process(postgres.process.pid)
        cpu = sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))
        sql = "SELECT pg_current_wal_lsn() - '0/0', pg_database_size(current_database()), txid_current()"
        return cpu * 1000, *map(float, install.query(sql)[0])

    for latency, cases in ((0.2, 400), (0, 4000)):
        with provider.serving(latency) as url, cluster(1) as (install, postgres):
            before = totals()
            seconds = run(install, url, cases, 3, 2)[1]
            cpu, log, size, commits = ((b - a) / cases / 3 for a, b in zip(before, totals(), strict=True))
        print(
            f"At {cases * 3 / seconds:,.0f} trials a second, each with two judges costs PostgreSQL", end=" "
        )
        print(f"{cpu:.2f} CPU ms, {commits:.2f} commits, {log:,.0f} bytes of log and {size:,.0f} stored")


if __name__ == "__main__":
    for part in (nightly, heavy_grader, database_load):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
