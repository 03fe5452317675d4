"""The `schedules` section."""

from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from everdict.errors import NotFound, suggestion, within
from everdict.workspaces.access import Actor
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin, Saved, Section, to_json
from schedules.models import Schedule
from schedules.recurrence import Recurrence
from schedules.spec import ScheduleSpec, full_spec

_TIMING = ("cron", "rrule", "at", "timezone")


class Schedules(Section[ScheduleSpec, Schedule]):
    name = "schedules"
    noun = "schedule"
    order = 100

    @property
    def spec_type(self) -> Any:
        return full_spec()

    def identify(self, spec: ScheduleSpec) -> str:
        return spec.name

    def rows(self, workspace: Workspace) -> QuerySet[Schedule]:
        return Schedule.objects.filter(workspace=workspace, deleted_at=None, owner="")

    def get(self, workspace: Workspace, key: str) -> Schedule:
        """By id or by name."""
        matches = self.rows(workspace).filter(Q(key=key) | Q(name=key))
        if found := sorted(matches, key=lambda schedule: schedule.key != key):
            return found[0]
        known = self.rows(workspace).values_list("name", flat=True)
        raise NotFound(f'there is no schedule "{key}". {suggestion(key, known)}')

    def check(self, workspace: Workspace, spec: ScheduleSpec) -> None:
        Recurrence(**{name: getattr(spec, name) for name in _TIMING}, anchor=timezone.now()).check()
        target, payload = spec.work()
        with within(target.kind):
            target.check(workspace, payload)

    def store(self, actor: Actor, spec: ScheduleSpec, origin: Origin) -> Saved[Schedule]:
        target, payload = spec.work()
        actor.require(target.role(actor.workspace, payload), "schedule this")
        columns = {name: getattr(spec, name) for name in ScheduleSpec.__struct_fields__}
        columns |= {"kind": target.kind, "payload": to_json(payload)}
        row = self.rows(actor.workspace).select_for_update().filter(name=spec.name).first()
        created = row is None
        if row is None:
            row = Schedule(workspace=actor.workspace, key=_free_key(actor.workspace, spec.name), armed=False)
        changed = {name for name, value in columns.items() if getattr(row, name) != value}
        if not created:
            origin.check_may_change(f'the schedule "{spec.name}"', row.project, same=not changed)
        if origin.arm and not row.armed:
            columns["armed"] = True
            changed.add("armed")
        for name, value in columns.items():
            setattr(row, name, value)
        row.project = origin.project or row.project
        if changed & {*_TIMING, "armed"}:
            row.anchor = timezone.now()
        if changed & {*_TIMING, "armed", "enabled"}:
            row.next_fire_at = row.recurrence.after(timezone.now()) if row.armed and row.enabled else None
        row.save()
        return Saved(row, "created" if created else "changed" if changed else "unchanged")

    def note(self, row: Schedule) -> str:
        return f"next fire {row.next_fire_at.isoformat()}" if row.next_fire_at else ""


def _free_key(workspace: Workspace, name: str) -> str:
    stem = slugify(name)[:100] or "schedule"
    live = Schedule.objects.filter(workspace=workspace, deleted_at=None)
    keys = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(key for key in keys if key != "preview" and not live.filter(key=key).exists())


SCHEDULES = Schedules()
