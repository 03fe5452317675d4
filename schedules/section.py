"""The `schedules` section: the schedules that users define."""

from datetime import datetime
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.text import slugify

from everdict.errors import Invalid, NotFound, Refusal, suggestion, within
from everdict.workspaces.access import Actor
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin, Saved, Section, to_json
from schedules import lifecycle
from schedules.lifecycle import CLOCKWORK, TIMING
from schedules.models import Schedule
from schedules.recurrence import Recurrence
from schedules.recurrence.timetable import check_year
from schedules.recurrence.zones import in_utc
from schedules.spec import ScheduleSpec, full_spec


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

    def get(self, workspace: Workspace, key: str, *, deleted: bool = False) -> Schedule:
        """By id or by name. With `deleted`, one that is gone will do if no other matches."""
        matches = Schedule.objects.filter(Q(key=key) | Q(name=key), workspace=workspace, owner="").order_by(
            "-pk"
        )
        found = [row for row in matches if deleted or not row.deleted_at]
        if found:
            return min(found, key=lambda row: (bool(row.deleted_at), row.key != key))
        known = self.rows(workspace).values_list("name", flat=True)
        raise NotFound(f'there is no schedule "{key}". {suggestion(key, known)}')

    def check(self, workspace: Workspace, spec: ScheduleSpec) -> None:
        target, payload = spec.work()
        with within(target.kind):
            target.check(workspace, payload)

    def store(self, actor: Actor, spec: ScheduleSpec, origin: Origin) -> Saved[Schedule]:
        if (row := self.rows(actor.workspace).filter(name=spec.name).first()) is None:
            row = Schedule(workspace=actor.workspace, key=_free_key(actor.workspace, spec.name), armed=False)
        return self.store_in(row, spec, origin)

    def store_in(self, row: Schedule, spec: ScheduleSpec, origin: Origin) -> Saved[Schedule]:
        target, payload = spec.work()
        columns = _columns(spec) | {"kind": target.kind, "payload": to_json(payload)}
        if not (created := row.pk is None):
            lifecycle.lock(row)
        if row.pause_reason:
            # A deploy must not undo a pause. A definition that says `enabled: false` takes it over.
            columns |= {"enabled": False, "pause_reason": row.pause_reason if spec.enabled else ""}
        changed = {name for name, value in columns.items() if getattr(row, name) != value}
        if not created:
            origin.check_may_change(f'the schedule "{spec.name}"', row.project, same=not changed)
        if origin.arm and not row.armed:
            columns["armed"] = True
            changed.add("armed")
        if created or changed & {*TIMING, "armed"}:
            _check_timing(columns, timezone.now())
        elif changed & {"start", "end"}:
            _check_timing(columns, row.anchor)
        # Trying a file must not make a schedule fire more often.
        deferred = (*CLOCKWORK, "pause_reason") if row.armed and not origin.arm else ()
        columns = {name: value for name, value in columns.items() if name not in deferred}
        lifecycle.revise(row, project=origin.project or row.project, **columns)
        return Saved(row, "created" if created else "changed" if changed else "unchanged")

    def written(self, row: Schedule) -> dict[str, Any]:
        """The body that would define it as it stands."""
        body = {name: getattr(row, name) for name in ScheduleSpec.__struct_fields__}
        times = {name: value.isoformat() for name, value in body.items() if isinstance(value, datetime)}
        return body | times | {"cron": row.cron or None, "rrule": row.rrule or None, row.kind: row.payload}

    def show(self, row: Schedule) -> dict[str, Any]:
        return {
            "id": row.key,
            **self.written(row),
            "kind": row.kind,
            "description": _described(row),
            "state": row.state,
            "pause_reason": row.pause_reason or None,
            "next_fire_at": row.next_fire_at,
            "runs_fired": row.runs_fired,
            "project": row.project or None,
            "created_at": row.created_at,
        }

    def note(self, row: Schedule) -> str:
        if row.next_fire_at:
            return f"next fire {row.next_fire_at.isoformat()}"
        return ": ".join(filter(None, (row.state.replace("_", " "), row.pause_reason)))


def _columns(spec: ScheduleSpec) -> dict[str, Any]:
    columns = {name: getattr(spec, name) for name in ScheduleSpec.__struct_fields__}
    for name, value in columns.items():
        if isinstance(value, datetime):
            check_year(value, name)
            columns[name] = in_utc(value, spec.timezone)
    return columns


def _check_timing(columns: dict[str, Any], anchor: datetime) -> None:
    now = timezone.now()
    timing = {name: columns[name] for name in TIMING}
    Recurrence(**timing, anchor=anchor).check()
    start, end = columns["start"], columns["end"]
    trial = Schedule(**timing, anchor=anchor, start=start, end=end)
    if (start or end) and trial.state != "by_hand" and not trial.fire_after(now):
        span = f"from {max(start or now, now).isoformat(timespec='seconds')}"
        span += f" to {end.isoformat()}" if end else " on"
        raise Invalid(f"the schedule has no fire {span}. Move its start or end.", "end" if end else "start")


def _described(row: Schedule) -> str:
    """One damaged row must not break the list that would show it."""
    try:
        return row.recurrence.describe()
    except Refusal as refusal:
        return f"Unreadable: {refusal}"


def _free_key(workspace: Workspace, name: str) -> str:
    stem = slugify(name)[:100] or "schedule"
    live = Schedule.objects.filter(workspace=workspace, deleted_at=None).values_list("key", flat=True)
    if stem != "preview" and not live.filter(key=stem).exists():
        return stem
    taken = set(live.filter(key__startswith=stem))
    return next(key for number in count(2) if (key := f"{stem}-{number}") not in taken)


SCHEDULES = Schedules()
