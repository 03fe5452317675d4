"""Lets a seeded series of faults loose on a site, and waits for the calm after it."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from tests.faults.storm.observer import UNREACHABLE, Observer
from tests.faults.storm.provider import Provider
from tests.faults.storm.site import Site
from tests.faults.storm.workload import EVERY_SECONDS, Workload
from tests.schedules.service import count
from tests.servers.mock import Mock
from tests.servers.platforms.phoenix import PhoenixStandIn
from tests.waiting import wait_for

CALM_WITHIN_SECONDS = 60
UNFINISHED = (
    ("schedules_schedule", "next_fire_at IS NOT NULL"),
    ("schedules_run", "status IN ('queued', 'running')"),
    ("schedules_lease", "TRUE"),
    ("alerts_delivery", "status != 'delivered'"),
)


@dataclass
class Aftermath:
    """The storm began at `since`, and every occurrence up to `until` was due."""

    site: Site
    workload: Workload
    observer: Observer
    api: str
    since: datetime
    until: datetime
    lost_in_deploy: int


def forecast(kinds, number, seed):
    """Each kind comes once a round, in the seed's order. The first kind, which lasts longest, opens it."""
    dice = random.Random(seed)
    faults = [kinds[0], *dice.sample(kinds[1:], len(kinds) - 1)]
    while len(faults) < number:
        faults += dice.sample(kinds, len(kinds))
    return faults[:number]


@contextmanager
def storm(make_site, install, faults, seed, gap, say=print):
    """A deploy, and then the faults, which start about `gap` seconds apart and overlap.

    Gives the aftermath while the site still runs.
    """
    provider = Provider(install.folder / "effects")
    with Mock(provider) as server, PhoenixStandIn() as platform:
        site, workload = make_site(install, provider), Workload(install, server.url, platform)
        workload.apply()
        api = site.open()
        workload.open_sessions(api)
        observer, since = Observer(site, api), datetime.now(UTC)
        with _every(0.5, observer.look):
            with _every(EVERY_SECONDS, workload.feed):
                lost_in_deploy, before = site.deploy(), provider.accepted
                wait_for(lambda: site.at_work and provider.accepted > before)
                _strike(site, faults, seed, gap, say)
            until = _calm_down(install)
        yield Aftermath(site, workload, observer, api, since, until, lost_in_deploy)


def _strike(site, faults, seed, gap, say):
    dice, struck = random.Random(seed), []
    with ThreadPoolExecutor(32) as pool:
        for number, name in enumerate(faults, 1):
            say(f"{datetime.now(UTC):%H:%M:%S.%f} fault {number}: {name}")
            struck.append(pool.submit(getattr(site, name), random.Random(dice.random())))
            time.sleep(gap * dice.uniform(0.5, 1.5))
            for fault in struck:
                if fault.done():
                    fault.result()
    for fault in struck:
        fault.result()


def _calm_down(install):
    """Let no recurring schedule fire after this moment, and give all else time to end."""
    until = datetime.now(UTC)
    give_up = time.monotonic() + CALM_WITHIN_SECONDS
    later = f"at IS NULL AND next_fire_at > '{until}'"
    while time.monotonic() < give_up:
        with suppress(*UNREACHABLE):
            install.query(f"UPDATE schedules_schedule SET next_fire_at = NULL WHERE {later}")
            if not any(count(install, *what) for what in UNFINISHED):
                break
        time.sleep(0.5)
    return until


@contextmanager
def _every(seconds, step):
    over = threading.Event()

    def repeat():
        step()
        while not over.wait(seconds):
            step()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            over.set()
        repeating.result()
