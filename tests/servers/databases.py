"""Private PostgreSQL and Redis servers on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
import redis

from tests.waiting import wait_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = shutil.which(name) or (debian and str(debian[-1]))
    assert found, f"{name} is not installed, and the cluster tests need it."
    return found


class _Server:
    def __enter__(self):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="everdict-server-"))
        self.create()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def create(self):
        pass

    def start(self):
        self.process = subprocess.Popen(
            self.command(),
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            user=self.user,
        )
        wait_for(self._answers, what=f"{type(self).__name__} to start")

    def stop(self):
        """Without a clean shutdown, as in a crash."""
        self.process.send_signal(self.crash_signal)
        self.process.wait()

    def _answers(self):
        try:
            return self.ping()
        except (psycopg.OperationalError, redis.ConnectionError):
            return False


class Postgres(_Server):
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    crash_signal = signal.SIGQUIT

    def __init__(self, durable=False):
        self.durable = durable

    def create(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        command = [
            program("initdb"),
            "-D",
            "data",
            "-U",
            "everdict",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run(
            [*command, "--locale=C"], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-N", "300"]
        return [program("postgres"), "-D", "data", *options, *([] if self.durable else ["-F"])]

    def ping(self):
        return self.execute("SELECT 1")

    def url(self, database):
        return f"postgres://everdict@127.0.0.1:{self.port}/{database}"

    def execute(self, sql):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(sql).statusmessage

    def new_database(self, template="template0"):
        name = f"db_{uuid.uuid4().hex}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return name


class Redis(_Server):
    user = None
    crash_signal = signal.SIGKILL

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def ping(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()

    def flush(self):
        with redis.Redis.from_url(self.url) as client:
            client.flushall()
