"""Two `serve` processes on one home, and what can befall them."""

import resource
import shutil
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial

from tests.faults.storm.site import Member, Site


class Embedded(Site):
    faults = ("fill_disk", "kill_one", "kill_both")

    def launch(self):
        serve = partial(self.install.start, "serve", "--no-port")
        self.workers = self.clocks = [Member(serve), Member(serve)]
        self._filling = threading.Lock()

    def kill_one(self, dice):
        self.crash(self.workers, dice)

    def kill_both(self, dice):
        with self.everyone() as members:
            for member in members:
                member.kill()
            time.sleep(dice.uniform(0, 2))
            for member in members:
                member.start()

    def fill_disk(self, dice):
        full = self._ballast if self.install.home.is_mount() else self._size_limit
        with self._filling, full():
            time.sleep(dice.uniform(2, 5))

    @contextmanager
    def _ballast(self):
        # SQLite would go on writing over its old log, and notice nothing.
        self.install.query("PRAGMA wal_checkpoint(TRUNCATE)")
        ballast = self.install.home / "ballast"
        with ballast.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(2**20))
        yield
        ballast.unlink()

    @contextmanager
    def _size_limit(self):
        """The database is past the limit, and the logs are not."""
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        with self.everyone() as members:
            for member in members:
                resource.prlimit(member.process.pid, resource.RLIMIT_FSIZE, (2**16, before[1]))
            yield
            for member in members:
                resource.prlimit(member.process.pid, resource.RLIMIT_FSIZE, before)


@contextmanager
def small_disk(home):
    """Move the home onto a disk of its own, where this user may mount one."""
    home.mkdir(exist_ok=True)
    content = shutil.copytree(home, home.with_name("home-before"))
    with suppress(FileNotFoundError):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", home], capture_output=True)
    shutil.copytree(content, home, dirs_exist_ok=True)
    try:
        yield
    finally:
        if home.is_mount():
            subprocess.run(["umount", "--lazy", home], check=True)
