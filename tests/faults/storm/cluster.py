"""Three workers and two clocks on PostgreSQL and Redis, and what can befall them."""

import signal
import threading
import time
from contextlib import suppress
from functools import partial

import psycopg
from celery import Celery

from tests.faults.storm.site import Member, Site
from tests.waiting import wait_for

LEASE_SECONDS = 15
SKEWS = (90, 3600, 26 * 3600)


class Cluster(Site):
    faults = (
        *("freeze_worker", "kill_worker", "kill_beat", "skew_clock", "restart_postgres"),
        *("flush_redis", "duplicate_messages", "provider_fails", "provider_stalls", "provider_throttles"),
    )

    def __init__(self, install, provider, postgres, redis):
        super().__init__(install, provider)
        self.postgres, self.redis = postgres, redis
        self._restarting = threading.Lock()

    def launch(self):
        self.workers = [Member(partial(self._worker, number)) for number in range(3)]
        self.clocks = [Member(partial(self.install.spawn, "celery", "-A", "everdict", "beat")) for _ in "ab"]

    def _worker(self, number):
        # With a home of its own a worker is as if on another machine, where only its lease's end tells.
        home = self.install.home if number else self.install.folder / "other-home"
        env = {"EVERDICT_HOME": str(home), "SKEW_FILE": str(self._skew_file(number))}
        return self.install.spawn("tests.faults.storm.skewed", "-A", "everdict", "worker", env=env)

    def _skew_file(self, number):
        return self.install.folder / f"skew{number}"

    def kill_worker(self, dice):
        self.crash(self.workers, dice)

    def kill_beat(self, dice):
        self.crash(self.clocks, dice)

    def freeze_worker(self, dice):
        with self.victim(self.workers, dice) as worker:
            worker.process.send_signal(signal.SIGSTOP)
            time.sleep(LEASE_SECONDS + dice.uniform(1, 4))
            worker.process.send_signal(signal.SIGCONT)

    def skew_clock(self, dice):
        """The clock jumps, stays wrong for a while, and jumps back."""
        file = self._skew_file(dice.randrange(len(self.workers)))
        file.write_text(str(dice.choice(SKEWS) * dice.choice((-1, 1))))
        time.sleep(dice.uniform(10, 15))
        file.write_text("0")

    def restart_postgres(self, dice):
        with self._restarting:
            self.postgres.stop()
            time.sleep(dice.uniform(0, 3))
            self.postgres.start()

    def flush_redis(self, dice):
        for _ in range(5):
            self.redis.flush()
            time.sleep(0.3)

    def duplicate_messages(self, dice):
        """Every message that the latest runs and their schedules could have caused, three times over."""

        def latest():
            with suppress(psycopg.OperationalError):
                return self.install.query(
                    "SELECT id, schedule_id FROM schedules_run ORDER BY created_at DESC LIMIT 8"
                )

        with Celery(broker=self.redis.url, set_as_current=False) as app, app.connection_for_write() as broker:
            send = partial(app.send_task, queue="default", connection=broker)
            for run, schedule in wait_for(latest, every=0.2) * 3:
                send("schedules.work", [str(run)])
                send("schedules.fire", [schedule])

    def provider_fails(self, dice):
        self._trouble("fail", dice)

    def provider_stalls(self, dice):
        self._trouble("stall", dice)

    def provider_throttles(self, dice):
        self._trouble("throttle", dice)

    def _trouble(self, mood, dice):
        """Some are over within a call's retries, and some are not."""
        self.provider.moods.append(mood)
        time.sleep(dice.uniform(1, 5))
        self.provider.moods.remove(mood)
