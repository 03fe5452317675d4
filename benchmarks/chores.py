"""Chores: what 1,000 idle ones cost, how soon a saved one-off starts, and listing with a long history.

python -m benchmarks.chores [--chores 1000] [--runs 100000]
"""

import argparse
import os
import random
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import django

from benchmarks.clock import idle_share
from benchmarks.processes import everdict
from tests.installation import Installation
from tests.projects import write
from tests.servers.mock import Mock
from tests.waiting import wait_for

YEARLY = "---\nschedule: 0 0 29 2 *\n---\nDo it.\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chores", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    with ExitStack() as stack:
        install = stack.enter_context(Installation(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        server = stack.enter_context(Mock("Done."))
        agent = set_up(install, server)
        service = install.start("serve", "--no-port")
        print(f"Idle with no chores: {idle_share([service]):.2%} of a core")
        began = time.monotonic()
        for number in range(options.chores):
            (agent.home / f"chores/c{number}.md").write_text(YEARLY)
        wait_for(lambda: agent.chores.count() == options.chores, timeout=300, every=0.2)
        print(f"{options.chores:,} new files taken in after {time.monotonic() - began:.1f} s")
        print(f"Idle with {options.chores:,} chores: {idle_share([service]):.2%} of a core")
        delays = [delay_of_one_off(agent, server, number) for number in range(10)]
        print(f"Saved one-off to model call: median {median(delays):.2f} s, most {max(delays):.2f} s")
        add_history(agent, options.runs)
        for action in ("list",), ("runs", "c0"), ("thread", "c0"):
            tries = [
                everdict(install.folder, "agent", "eve", "chore", *action, EVERDICT_HOME=str(install.home))
                for _ in range(3)
            ]
            middle = sorted(tries)[1]
            print(f"chore {action[0]}, {options.runs:,} runs: {middle.seconds:.2f} s, {middle.cpu:.2f} CPU s")


def set_up(install, server):
    """The agent eve with both drivers on, and Django in this process on the same database."""
    model = {"id": "gpt", "model": "gpt-4o", "base_url": f"{server.url}/v1"}
    for command in (
        ["migrate"],
        ["apply", write(install.folder, {"models": [model], "agents": [{"id": "eve"}]})],
    ):
        assert (result := install.run(*command)).code == 0, result.err
    os.environ |= install.env | {"DJANGO_SETTINGS_MODULE": "everdict.settings.core"}
    django.setup()
    from chores.models import Agent

    Agent.objects.update(drivers=["chat", "chore"])
    return Agent.objects.get()


def delay_of_one_off(agent, server, number):
    time.sleep(random.Random(number).uniform(0.5, 1.5))  # Any phase of the watcher.
    began = time.monotonic()
    (agent.home / f"chores/once{number}.md").write_text("Do it.")
    wait_for(lambda: len(server.requests) > number)
    return server.requests[number].at - began


def add_history(agent, count):
    """Half of the runs belong to one chore, and the rest are spread over all."""
    from schedules import runs
    from schedules.models import Run, Status, Trigger

    schedules = [chore.schedule for chore in agent.chores.select_related("schedule").order_by("name")]
    now = datetime.now(UTC)
    ended = {"status": Status.SUCCEEDED, "started_at": now, "finished_at": now}
    owners = (schedules[n % 2 * (n // 2) % len(schedules)] for n in range(count))
    Run.objects.bulk_create([runs.occurrence(owner, Trigger.MANUAL, now, **ended) for owner in owners], 500)


if __name__ == "__main__":
    main()
