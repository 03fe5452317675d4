from datetime import datetime, timedelta
from zlib import crc32

from django.db import models
from django.utils import timezone

from everdict.workspaces.models import Owned
from schedules.recurrence import Recurrence


class Schedule(Owned):
    """When some work is done. Deleting one only marks it, so that its runs keep their history."""

    class Overlap(models.TextChoices):
        SKIP = "skip"
        QUEUE_ONE = "queue_one"
        ALLOW = "allow"

    key = models.CharField("id", max_length=120)
    name = models.CharField(max_length=250)
    project = models.CharField(max_length=300, blank=True)
    owner = models.CharField(
        max_length=120, blank=True, db_index=True, help_text="The chore or session that manages it, if any."
    )

    kind = models.CharField(max_length=20)
    payload = models.JSONField()
    lane = models.CharField(max_length=100, default="default")
    max_usd = models.FloatField(null=True, blank=True)

    cron = models.CharField(max_length=200, blank=True)
    rrule = models.TextField(blank=True)
    at = models.DateTimeField(null=True, blank=True)
    anchor = models.DateTimeField(default=timezone.now, help_text="When the timing was last set.")
    timezone = models.CharField(max_length=64, default="UTC")
    overlap = models.CharField(max_length=10, choices=Overlap, default=Overlap.SKIP)
    catch_up = models.FloatField(default=43200)
    jitter = models.FloatField(default=0)
    start = models.DateTimeField(null=True, blank=True)
    end = models.DateTimeField(null=True, blank=True)
    max_runs = models.PositiveIntegerField(null=True, blank=True)
    deadline = models.FloatField(null=True, blank=True)
    pause_after = models.PositiveIntegerField(null=True, blank=True)

    enabled = models.BooleanField(default=True)
    pause_reason = models.TextField(blank=True, help_text="Set when it was paused outside its definition.")
    resumed_at = models.DateTimeField(null=True, blank=True)
    armed = models.BooleanField(
        default=True, help_text="False until a schedule that was only tried is applied."
    )
    next_fire_at = models.DateTimeField(null=True, blank=True, db_index=True)
    last_due_at = models.DateTimeField(null=True, blank=True, help_text="The latest occurrence dealt with.")
    runs_fired = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0, help_text="Scheduled runs in a row that ended badly.")
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "key"], condition=models.Q(deleted_at=None), name="one_schedule_per_id"
            ),
            models.UniqueConstraint(
                fields=["workspace", "name"],
                condition=models.Q(deleted_at=None, owner=""),
                name="one_schedule_per_name",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def page(self) -> str:
        return f"/admin/schedules/{self.key}/"

    @property
    def recurrence(self) -> Recurrence:
        return Recurrence(
            cron=self.cron, rrule=self.rrule, at=self.at, timezone=self.timezone, anchor=self.anchor
        )

    @property
    def delay(self) -> timedelta:
        """Its own fixed part of `jitter`, so that its fires stay evenly spaced."""
        share = crc32(f"{self.workspace_id}/{self.key}".encode()) / 2**32
        return timedelta(seconds=int(self.jitter * share))

    @property
    def state(self) -> str:
        if self.deleted_at:
            return "deleted"
        if not self.armed:
            return "unarmed"
        if not self.enabled:
            return "paused"
        if self.next_fire_at:
            return "active"
        return "finished" if self.cron or self.rrule or self.at else "by_hand"

    def fire_after(self, moment: datetime) -> datetime | None:
        """When the first occurrence after `moment` fires, if the schedule's state and limits allow one."""
        if self.deleted_at or not (self.armed and self.enabled):
            return None
        if self.max_runs is not None and self.runs_fired >= self.max_runs:
            return None
        eve = self.start and self.start - timedelta(microseconds=1)
        # A process whose clock is behind must not bring back an occurrence that has fired.
        due = self.recurrence.after(max(filter(None, (moment, eve, self.last_due_at))))
        return due + self.delay if due and due <= (self.end or due) else None

    def coming(self, most: int) -> list[datetime]:
        """Up to `most` fires, from the next one on."""
        if self.max_runs is not None:
            most = min(most, self.max_runs - self.runs_fired)
        fires: list[datetime] = []
        fire = self.next_fire_at
        while fire and len(fires) < most:
            fires.append(fire)
            fire = self.fire_after(fire - self.delay)
        return fires
