"""A real `serve` on a scratch home, and the three ways in which users reach it."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import django
import requests

from benchmarks.processes import everdict
from tests.installation import Installation
from tests.projects import write
from tests.schedules.service import address
from tests.waiting import wait_for

PASSWORD = "only for this scratch home"


@dataclass(frozen=True)
class Feature:
    """How to use it through each interface that offers it. What only reads is timed three times."""

    name: str
    command: Callable[[], object] | None
    api: Callable[[], object] | None
    admin: Callable[[], object] | None
    rounds: int = 1

    def seconds(self) -> list[float | None]:
        return [use and self._median(use) for use in (self.command, self.api, self.admin)]

    def _median(self, use: Callable[[], object]) -> float:
        times = []
        for _ in range(self.rounds):
            began = time.perf_counter()
            use()
            times.append(time.perf_counter() - began)
        return statistics.median(times)


class Service:
    def __init__(self, stack: ExitStack, **env: str) -> None:
        self.stack, self.folder = stack, Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.install = stack.enter_context(Installation(self.folder, **env))
        self._env = env | {"EVERDICT_HOME": str(self.install.home), "DJANGO_SUPERUSER_PASSWORD": PASSWORD}
        self.command("createsuperuser", "--no-input", "--username", "me", "--email", "me@example.com")
        self._key = self.command("apikey", "create").strip()
        self._url = address(self.install.start("serve", "--port", 0)).rstrip("/")
        self._caller, self._browser = (stack.enter_context(requests.Session()) for _ in range(2))
        self._caller.trust_env = self._browser.trust_env = False
        self.admin("login/")
        self.admin("login/", username="me", password=PASSWORD)

    def command(self, *arguments: object) -> str:
        return everdict(self.folder, *arguments, **self._env).output

    def api(self, path: str, method: str = "GET", **request: object) -> requests.Response:
        headers = {"Authorization": f"Bearer {self._key}"}
        return _checked(self._caller.request(method, f"{self._url}/{path}", headers=headers, **request))

    def admin(self, path: str, *, post: bool = False, files: object = None, **form: str) -> requests.Response:
        """A page, or with a form the page that posting it leads to."""
        url = f"{self._url}/admin/{path}"
        if not (post or form):
            return _checked(self._browser.get(url))
        form["csrfmiddlewaretoken"] = self._browser.cookies["csrftoken"]
        reply = _checked(self._browser.post(url, form, files=files))
        if not reply.history or "/login/" in reply.url:
            raise SystemExit(f"{path} refused its form, so the timing means nothing.")
        return reply

    def apply(self, project: dict) -> None:
        self.command("apply", write(self.folder, project))

    def fill(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a function in a process that has Django set up on this home."""
        with ProcessPoolExecutor(1, get_context("spawn"), _set_up, [self._env]) as process:
            process.submit(function, *arguments).result()

    def reading(self, name: str, command: str | None, api: str | None, admin: str | None) -> Feature:
        return Feature(
            name,
            command and (lambda: self.command(*command.split())),
            api and (lambda: self.api(api)),
            None if admin is None else lambda: self.admin(admin),
            rounds=3,
        )

    def working(self, name: str, *starts: Callable[[], object], done: int = 1) -> Feature:
        """Each of `starts` makes one run, which is timed until it has succeeded with `done` steps."""

        def see_through(start: Callable[[], object]) -> None:
            [(before,)] = self.install.query("SELECT coalesce(max(rowid), 0) FROM schedules_run")
            start()
            ended = (
                f"SELECT status, done FROM schedules_run WHERE rowid > {before} AND finished_at IS NOT NULL"
            )
            if (found := wait_for(lambda: self.install.query(ended), 600, 0.01)) != [("succeeded", done)]:
                raise SystemExit(f"{name} ended as {found}, so the timing means nothing.")

        return Feature(name, *(lambda start=start: see_through(start) for start in starts))

    def firing(self, name: str, *schedules: str, done: int) -> Feature:
        """Fires one schedule through each interface, or three different ones."""
        first, second, third = (schedules * 3)[:3]
        return self.working(
            name,
            lambda: self.command("runschedule", first),
            lambda: self.api(f"schedules/{second}/fire", "POST"),
            lambda: self.admin(f"schedules/{third}/fire/", post=True),
            done=done,
        )

    def latest(self, what: str) -> str:
        return self.api(f"{what}?limit=1").json()["results"][0]["id"]


def _checked(reply: requests.Response) -> requests.Response:
    if not reply.ok:
        raise SystemExit(f"{reply.url} answered {reply.status_code}: {reply.text[:500]}")
    return reply


def _set_up(env: dict[str, str]) -> None:
    os.environ |= env | {"DJANGO_SETTINGS_MODULE": "everdict.settings.core"}
    django.setup()
