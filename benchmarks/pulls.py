"""Pulls a day of traces from each kind of source, and then pulls again with nothing new.

python -m benchmarks.pulls [--traces 50000] [--characters 1000] [--judged] [KIND ...]

The stand-ins run in this process, on the same cores. Their time is part of each figure but the CPU's.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

from benchmarks.processes import everdict
from tests.evaluation.traces.pulling import pulling, recent
from tests.projects import agreeable, write
from tests.servers.mock import Mock
from tests.servers.platforms.langfuse import SECRET_KEY, LangfuseStandIn
from tests.servers.platforms.mlflow import MlflowStandIn
from tests.servers.platforms.otlp import OtlpFile
from tests.servers.platforms.phoenix import PhoenixStandIn

STAND_INS = {"mlflow": MlflowStandIn, "phoenix": PhoenixStandIn, "langfuse": LangfuseStandIn}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help="mlflow, phoenix, langfuse or otlp")
    parser.add_argument("--traces", type=int, default=50_000)
    parser.add_argument("--characters", type=int, default=1000, help="in each output")
    parser.add_argument(
        "--judged", action="store_true", help="put every trace to a judge that answers at once"
    )
    options = parser.parse_args()
    # A child's peak memory starts at its parent's, so a small process starts the ones that are measured.
    with ProcessPoolExecutor(1, get_context("spawn")) as launcher:
        launcher.submit(int).result()
        for kind in options.kinds or [*STAND_INS, "otlp"]:
            with ExitStack() as stack:
                pull(kind, options, stack, launcher)


def pull(kind, options, stack, launcher):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    store = OtlpFile(folder / "traces.jsonl") if kind == "otlp" else stack.enter_context(STAND_INS[kind]())
    traces, padding = recent(options.traces), " It ships today." * (options.characters // 16)
    for trace in traces:
        trace.output += padding
    for start in range(0, len(traces), 200):
        store.add(*traces[start : start + 200])
    judge = stack.enter_context(Mock(agreeable)) if options.judged else None
    project = write(folder, pulling(store, judge, limit=None, concurrency=64 if judge else 16))
    everdict(folder, "secret", "list")
    for label, expected in ("first pull", options.traces), ("nothing new", 0):
        command = (folder, "runschedule", project, "--json")
        result = launcher.submit(everdict, *command, LANGFUSE_SECRET_KEY=SECRET_KEY).result()
        if (passed := json.loads(result.output)["scorecard"]["trials"]["passed"]) != expected:
            raise SystemExit(f"{passed} traces passed, not {expected}, so the timing means nothing.")
        print(f"{kind:<9}{label:<12}{result} {options.traces / result.seconds:8,.0f} traces/s", flush=True)


if __name__ == "__main__":
    main()
