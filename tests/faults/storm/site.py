"""An installation under a storm: its processes, and the faults that both modes share.

A fault is a method that takes a random generator, does its harm, and returns once it has undone it.
"""

import threading
import time
from contextlib import ExitStack, contextmanager
from functools import partial

from tests.faults.storm.provider import KINDS
from tests.schedules.service import address, count
from tests.waiting import wait_for


class Member:
    """One process that is started again whenever a fault ends it. Faults take turns through `busy`."""

    def __init__(self, launch):
        self._launch = launch
        self.busy = threading.Lock()
        self.start()

    def start(self):
        self.process = self._launch()

    def kill(self):
        assert self.process.poll() is None, f"A process died by itself:\n{self.process.err.read_text()}"
        self.process.kill()
        self.process.wait()


class Site:
    """`at_work` has the ids of the processes that hold a lease. The observer keeps it up to date."""

    def __init__(self, install, provider):
        self.install, self.provider = install, provider
        self.workers = self.clocks = self.at_work = ()

    @property
    def members(self):
        return list(dict.fromkeys((*self.workers, *self.clocks)))

    def open(self):
        """Start every process, and give the address of the API, whose process no fault ends."""
        self.web = self.install.start("serve", "--web-only", "--no-auth", "--port", 0)
        self.launch()
        for part, members in (("worker", self.workers), ("clock", self.clocks)):
            reported = partial(count, self.install, "schedules_presence", f"part = '{part}'")
            wait_for(lambda reported=reported, members=members: reported() >= len(members), 120, every=0.2)
        return address(self.web)

    def launch(self):
        raise NotImplementedError

    @contextmanager
    def victim(self, members, dice):
        """One that no other fault holds, and at work if any is: hitting an idle process proves little."""
        shuffled = dice.sample(members, len(members))

        def take():
            ranked = sorted(shuffled, key=lambda member: member.process.pid not in self.at_work)
            return next((member for member in ranked if member.busy.acquire(blocking=False)), None)

        member = wait_for(take)
        try:
            yield member
        finally:
            member.busy.release()

    def crash(self, members, dice):
        with self.victim(members, dice) as member:
            member.kill()
            time.sleep(dice.uniform(0, 2))
            member.start()

    @contextmanager
    def everyone(self):
        with ExitStack() as locks:
            for member in self.members:
                locks.enter_context(member.busy)
            yield self.members

    def deploy(self):
        """SIGTERM to every worker and clock while each kind of work waits for a call, and then a new start.

        Gives how many of those calls were not stored.
        """
        self.provider.moods.append("stall")
        wait_for(lambda: self.provider.stalled == set(KINDS), every=0.1)
        for member in self.members:
            member.process.terminate()
        time.sleep(1)
        self.provider.moods.remove("stall")
        for member in self.members:
            result = member.process.result()
            assert result.code == 0, result.err
        lost = self.provider.accepted - count(self.install, "spend_charge")
        for member in self.members:
            member.start()
        return lost
