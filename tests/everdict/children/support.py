"""Runs coroutines as a worker does, and watches processes."""

import asyncio
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import psutil


@dataclass
class Bench:
    """The part of `Supplies` that child processes use."""

    secrets: dict = field(default_factory=dict)
    variables: dict = field(default_factory=dict)
    closers: list = field(default_factory=list)

    def secret(self, name):
        return self.secrets[name]

    def env(self, name):
        return self.variables[name]

    def on_close(self, close):
        self.closers.append(close)

    def run(self, *calls, together=False):
        """Await what each call returns, on a loop that is not in the main thread."""

        async def main():
            try:
                if together:
                    return await asyncio.gather(*(call() for call in calls))
                return [await call() for call in calls]
            finally:
                while self.closers:
                    await self.closers.pop()()

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, main()).result()


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"))
    return path


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def has_line(path):
    return path.exists() and path.read_text().endswith("\n")
