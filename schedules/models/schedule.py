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

    enabled = models.BooleanField(default=True)
    armed = models.BooleanField(
        default=True, help_text="False until a schedule that was only tried is applied."
    )
    next_fire_at = models.DateTimeField(null=True, blank=True, db_index=True)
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
    def recurrence(self) -> Recurrence:
        return Recurrence(
            cron=self.cron, rrule=self.rrule, at=self.at, timezone=self.timezone, anchor=self.anchor
        )
