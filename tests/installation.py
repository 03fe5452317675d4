"""Everdict as its users run it: real processes on a home of their own."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.waiting import wait_for

ROOT = Path(__file__).parent.parent


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)


class Process(subprocess.Popen):
    """Writes to files, so that it never waits for a test to read."""

    def __init__(self, command, log, **options):
        self.out, self.err = log.with_suffix(".out"), log.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            options = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err} | options
            super().__init__(command, start_new_session=True, **options)

    def result(self, timeout=120):
        return Result(self.wait(timeout), self.out.read_text(), self.err.read_text())


class Installation:
    """Embedded, unless `env` names a broker. Leaving it as a context ends all that it started."""

    def __init__(self, folder, **env):
        self.folder, self.home, self.processes = folder, folder / "home", []
        (folder / "logs").mkdir(parents=True, exist_ok=True)
        self.env = os.environ | {"EVERDICT_HOME": str(self.home), "PYTHONPATH": str(ROOT)} | env
        self.env.pop("DJANGO_SETTINGS_MODULE", None)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Compiling afresh would double each command's time.

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for process in self.processes:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def spawn(self, module, *arguments, env=None, **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        log = self.folder / "logs" / f"{len(self.processes)}-{module}"
        self.processes.append(Process(command, log, cwd=self.folder, env=self.env | (env or {}), **options))
        return self.processes[-1]

    def start(self, *arguments, **options):
        return self.spawn("everdict", *arguments, **options)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).result()

    def worker(self, *arguments, **options):
        """A Celery worker that has reported in."""
        name = f"worker{len(self.processes)}@test"
        process = self.spawn("celery", "-A", "everdict", "worker", "-n", name, *arguments, **options)
        wait_for(lambda: self.query(f"SELECT 1 FROM schedules_presence WHERE name = '{name}'"), every=0.1)
        return process

    def query(self, sql):
        url = self.env.get("EVERDICT_DATABASE_URL")
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "everdict.sqlite3", 30)
        with closing(connection), connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []
