"""Chores: what 1,000 idle ones cost, and how soon a saved one-off starts.

python -m benchmarks.chores [--chores 1000]
"""

import argparse
import os
import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import django

from benchmarks.clock import idle_share
from tests.installation import Installation
from tests.projects import write
from tests.servers.mock import Mock
from tests.waiting import wait_for

YEARLY = "---\nschedule: 0 0 29 2 *\n---\nDo it.\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chores", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        install = stack.enter_context(Installation(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
        server = stack.enter_context(Mock("Done."))
        agent = set_up(install, server)
        service = install.start("serve", "--no-port")
        print(f"Idle with no chores: {idle_share([service]):.2%} of a core")
        for number in range(options.chores):
            (agent.home / f"chores/c{number}.md").write_text(YEARLY)
        wait_for(lambda: agent.chores.count() == options.chores, timeout=300, every=0.2)
        print(f"Idle with {options.chores:,} chores: {idle_share([service]):.2%} of a core")
        delays = [delay_of_one_off(agent, server, number) for number in range(10)]
        print(f"Saved one-off to model call: median {median(delays):.2f} s, most {max(delays):.2f} s")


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


if __name__ == "__main__":
    main()
