"""1,000 sessions whose schedules fire at one instant, on PostgreSQL and Redis with a beat and two workers.

python -m benchmarks.sessions [--sessions 1000]
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.chores import set_up
from benchmarks.clock import cluster_settings, cpu_seconds
from tests.installation import Installation
from tests.servers.mock import Mock
from tests.waiting import wait_for


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=1000)
    count = parser.parse_args().sessions
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        install = stack.enter_context(Installation(folder, **cluster_settings(stack)))
        seed(set_up(install, stack.enter_context(Mock("Done."))), count)
        processes = [install.spawn("celery", "-A", "everdict", "beat"), install.worker(), install.worker()]
        wait_for(lambda: install.query("SELECT 1 FROM schedules_presence WHERE part = 'clock'"), every=0.2)
        before = cpu_seconds(processes)
        burst(count)
        each = (cpu_seconds(processes) - before) / count
        print(f"CPU for each turn, without the database's: {each * 1000:.0f} ms")


def seed(agent, count):
    from chores.sessions import conversation, scheduling
    from chores.sessions.spec import NewSchedule
    from everdict.workspaces.access import Actor, Role

    actor, new = (
        Actor(agent.workspace, Role.MEMBER),
        NewSchedule(message="Hello.", cron_expression="0 0 29 2 *"),
    )
    for _ in range(count):
        scheduling.create(actor, conversation.create(actor, agent), new, scheduling.Maker())


def burst(count):
    from chores.models import Message
    from schedules.models import Schedule

    moment = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=3)
    Schedule.objects.update(next_fire_at=moment)
    for role, what in ("user", "their message"), ("assistant", "a reply"):
        threads = Message.objects.filter(role=role).values("thread").distinct()
        wait_for(lambda threads=threads: threads.count() == count, timeout=600, every=0.1)
        print(f"{count:,} sessions had {what} {time.time() - moment.timestamp():.2f} s after the fire time")
    assert Message.objects.count() == 2 * count


if __name__ == "__main__":
    main()
