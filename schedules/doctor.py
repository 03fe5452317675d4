"""Checks that an installation can do its work, in all its workspaces."""

import os
import shutil
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any, Literal

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Max
from django.db.models.functions import Now
from django.utils import timezone
from kombu.exceptions import OperationalError as BrokerError
from msgspec import Struct

from everdict import database
from everdict.errors import Halt, Refusal
from everdict.workspaces import vault
from everdict.workspaces.entries import StoredSection
from everdict.workspaces.models import Owned, Workspace
from everdict.workspaces.sections import SECTIONS
from schedules import presence, queue
from schedules.models import Schedule

LOW_DISK = 2**30
LATE = timedelta(minutes=1)
SKEW = timedelta(seconds=5)

Status = Literal["ok", "warning", "failed"]
Findings = Iterator[tuple[Status, str]]


class Check(Struct, frozen=True):
    name: str
    status: Status
    detail: str


def examine() -> list[Check]:
    checks = [*_run("database", _database), *_run("broker", _broker)]
    usable = not any(check.name == "database" and check.status == "failed" for check in checks)
    for name, check in (("clock", _clock), ("lanes", _lanes), ("secrets", _secrets)):
        checks += (
            _run(name, check) if usable else [Check(name, "warning", "Not checked without the database.")]
        )
    return checks


def _run(name: str, check: Callable[[], Findings]) -> list[Check]:
    """A check that has a complaint does not also say that all is well."""
    try:
        found = [Check(name, *finding) for finding in dict.fromkeys(check())]
    except (DatabaseError, ImproperlyConfigured, BrokerError) as error:
        return [Check(name, "failed", f"It cannot be used: {' '.join(str(error).split())}")]
    return [each for each in found if each.status != "ok"] or found


def _database() -> Findings:
    connection.ensure_connection()
    database.prepare()
    with transaction.atomic():
        probe = Workspace.objects.create(name="doctor's probe")
        before = timezone.now()
        theirs = Workspace.objects.values_list(Now(), flat=True).get(pk=probe.pk)
        after = timezone.now()
        transaction.set_rollback(True)
    if (skew := max(before - theirs, theirs - after)) > SKEW:
        yield "warning", f"Its time is {skew.total_seconds():.0f} s from this machine's. Run NTP on both."
    if (free := shutil.disk_usage(settings.HOME).free) < LOW_DISK:
        yield "warning", f"Only {free >> 20} MB are free in {settings.HOME}. Make room."
    version = ".".join(map(str, connection.get_database_version()))
    yield "ok", f"{connection.display_name} {version} ({connection.settings_dict['NAME']}) takes writes."


def _broker() -> Findings:
    if not settings.CLUSTER:
        yield "ok", "Embedded mode needs none."
        return
    from everdict.celery import app

    with app.connection_for_write(transport_options={"socket_timeout": 5}) as broker:
        broker.ensure_connection(max_retries=0)
        yield "ok", f"The broker at {broker.host} answers."


def _clock() -> Findings:
    clock, timed = queue.clock(), Schedule.objects.filter(next_fire_at__isnull=False)
    if clock.problem:
        yield "failed" if timed.exists() else "warning", clock.problem
    elif late := timed.filter(next_fire_at__lt=Now() - LATE).count():
        yield "failed", f"It is running, but schedules are over a minute late: {late:,}. See its log."
    paused = Schedule.objects.filter(deleted_at=None, enabled=False).exclude(pause_reason="")
    for schedule in paused.select_related("workspace")[:20]:
        yield "warning", f'{schedule.workspace}: "{schedule}" is paused. {schedule.pause_reason}'
    yield "ok", f"It is running. Schedules with a next fire: {timed.count():,}."


def _lanes() -> Findings:
    workers = {"default": len(presence.live_workers("default"))}
    for workspace in Workspace.objects.all():
        for lane in queue.snapshot(workspace).lanes:
            workers[lane.name] = lane.workers
            if lane.problem:
                yield "failed", lane.problem
    yield "ok", f"Workers by lane: {', '.join(f'{name} {count}' for name, count in workers.items())}."


def _secrets() -> Findings:
    readable = 0
    for model in (model for model in apps.get_models() if issubclass(model, Owned)):
        sealed = [field.name for field in model._meta.fields if field.name.startswith("encrypted")]
        for row in model._default_manager.select_related() if sealed else ():
            try:
                what = f'{row.workspace}: the {model._meta.verbose_name} "{row}"'
                readable += len(
                    [vault.decrypt(token, what) for name in sealed if (token := getattr(row, name))]
                )
            except Halt as halt:
                yield "failed", str(halt)
    for section in SECTIONS.values():
        if isinstance(section, StoredSection):
            yield from _references(section)
    yield "ok", f"Stored values that can be read: {readable:,}. All that definitions name exist."


def _references(section: StoredSection[Any, Any]) -> Findings:
    rows = section.model._default_manager
    latest = rows.values("workspace", "name").annotate(latest=Max("pk")).values("latest")
    for row in rows.filter(pk__in=latest).select_related("workspace"):
        spec, what = section.spec(row), f'{row.workspace}: the {section.noun} "{row}"'
        try:
            section.check(row.workspace, spec)
        except Refusal as refusal:
            yield "failed", f"{what}: {refusal}"
        variables = [value for key, value in row.spec.items() if key.endswith("_env")]
        for name in (*variables, *getattr(spec, "variables", list)()):
            if not os.environ.get(name):
                yield "warning", f"{what} reads {name}, which is not set here. Set it where Everdict runs."
