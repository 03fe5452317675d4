"""What users do to a schedule that exists: edit, pause, resume and delete it."""

from contextlib import suppress
from typing import Any

from django.db import transaction
from msgspec.structs import replace

from everdict.database import json_text
from everdict.errors import Conflict, Invalid, NotFound, Refusal
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin
from schedules import lifecycle, runs
from schedules.models import Schedule, Status
from schedules.section import SCHEDULES
from schedules.targets import TARGETS


def update(actor: Actor, schedule: Schedule, changes: object) -> Schedule:
    """Change the given keys only, also inside the payload. A new timing or kind replaces the old one."""
    actor.require(Role.MEMBER, "change a schedule")
    if not isinstance(changes, dict):
        raise Invalid("must be an object that holds the keys to change.")
    if changes.keys() == {"enabled"} and changes["enabled"] is False:
        return pause(actor, schedule)  # Stopping must work even when the definition no longer holds.
    with transaction.atomic():
        _lock(actor, schedule)
        return redefine(actor, schedule, _merged(schedule, changes))


def redefine(actor: Actor, schedule: Schedule, body: object) -> Schedule:
    """Replace the whole definition. Unlike a project file's, its `enabled` ends a pause."""
    spec = SCHEDULES.read(actor, body)
    with transaction.atomic():
        _lock(actor, schedule)
        if SCHEDULES.rows(actor.workspace).filter(name=spec.name).exclude(pk=schedule.pk).exists():
            raise Conflict(f'another schedule is named "{spec.name}". Choose a new name.', "name")
        SCHEDULES.check(actor.workspace, spec)
        as_defined = replace(spec, enabled=schedule.enabled or bool(schedule.pause_reason))
        SCHEDULES.store_in(schedule, as_defined, Origin(arm=schedule.armed))
        if not spec.enabled:
            return pause(actor, schedule)
        lifecycle.revise(schedule, enabled=True)
    return schedule


def pause(actor: Actor, schedule: Schedule) -> Schedule:
    """Runs that have begun go on."""
    actor.require(Role.MEMBER, "pause a schedule")
    with transaction.atomic():
        lifecycle.lock(schedule)
        if schedule.enabled:
            lifecycle.revise(schedule, enabled=False, pause_reason="It was paused by hand.")
    return schedule


def resume(actor: Actor, schedule: Schedule) -> Schedule:
    return update(actor, schedule, {"enabled": True})


def delete(actor: Actor, schedule: Schedule) -> None:
    """Its history stays, and a run that has begun goes on. Runs that still wait are canceled."""
    actor.require(Role.MEMBER, "delete a schedule")
    lifecycle.remove(schedule)
    for run in schedule.runs.filter(status=Status.QUEUED):
        with suppress(Conflict):  # It has ended in the meantime.
            runs.cancel(actor, run, "Its schedule was deleted before it began.")


def protect_references(workspace: Workspace, name: str, **_: Any) -> None:
    """Refuse to delete an entry that a schedule needs. Called once the entry is gone, before the commit."""
    for schedule in SCHEDULES.rows(workspace).only("name", "kind", "payload"):
        if json_text(name) in json_text(schedule.payload):
            target = TARGETS[schedule.kind]
            try:
                target.check(workspace, target.payload(schedule.payload))
            except Refusal:
                raise Conflict(
                    f'the schedule "{schedule}" needs "{name}". Change or delete it first.'
                ) from None


def _lock(actor: Actor, schedule: Schedule) -> None:
    access.lock(actor.workspace)
    lifecycle.lock(schedule)
    if schedule.deleted_at:
        raise NotFound(f'the schedule "{schedule}" was deleted.')


def _merged(schedule: Schedule, changes: dict[str, Any]) -> dict[str, Any]:
    body = SCHEDULES.written(schedule)
    for alternatives in ("cron", "rrule", "at"), TARGETS:
        if any(changes.get(name) for name in alternatives):
            body = {name: value for name, value in body.items() if name not in alternatives}
    body |= changes
    if isinstance(payload := changes.get(schedule.kind), dict):
        body[schedule.kind] = schedule.payload | payload
    return body
