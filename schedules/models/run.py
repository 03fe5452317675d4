import uuid

from django.db import models
from django.utils import timezone

from everdict.workspaces.models import Owned
from schedules.models.schedule import Schedule


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    INCOMPLETE = "incomplete"
    FAILED = "failed"
    CANCELED = "canceled"
    SKIPPED = "skipped"
    MISSED = "missed"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Trigger(models.TextChoices):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    CONFIRM = "confirm"


class Counters(models.Model):
    """Progress, kept in step with the checkpoints. Results are computed from the stored rows instead."""

    done = models.BigIntegerField(default=0)
    errors = models.BigIntegerField(default=0)
    usd = models.FloatField(default=0)

    class Meta:
        abstract = True


class Run(Owned, Counters):
    """One occurrence of some work. It copies what it needs of its schedule, so that edits leave it alone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    schedule = models.ForeignKey(Schedule, models.CASCADE, null=True, related_name="runs", db_index=False)
    trigger = models.CharField(max_length=10, choices=Trigger, default=Trigger.MANUAL)
    scheduled_for = models.DateTimeField()
    idempotency_key = models.CharField(max_length=255, blank=True)

    kind = models.CharField(max_length=20)
    payload = models.JSONField()
    lane = models.CharField(max_length=100, default="default")
    max_usd = models.FloatField(null=True)
    deadline_at = models.DateTimeField(null=True)
    serial = models.CharField(
        max_length=120, blank=True, help_text="Runs that share this start one at a time, oldest first."
    )
    held = models.BooleanField(default=False, help_text="Nothing starts it until this is lifted.")
    attended = models.BooleanField(default=False, help_text="Only the command that made it works on it.")

    pins = models.JSONField(null=True, help_text="The versions that it uses. Empty until it is planned.")
    planned = models.BigIntegerField(default=0)
    concurrency = models.PositiveIntegerField(default=1)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    reason = models.TextField(blank=True)
    ending = models.CharField(
        max_length=10,
        choices=Status,
        blank=True,
        help_text="The status it takes once its calls have stopped.",
    )
    healthy = models.BooleanField(default=False, help_text="It ended well enough to count as a success.")
    stalls = models.PositiveIntegerField(default=0, help_text="Attempts in a row that died without progress.")
    queued_at = models.DateTimeField(default=timezone.now, help_text="When it last joined the line.")
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["schedule", "scheduled_for"],
                condition=models.Q(trigger="schedule"),
                name="one_run_per_occurrence",
            ),
            models.UniqueConstraint(
                fields=["workspace", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
                name="one_run_per_request",
            ),
        ]
        indexes = [
            models.Index(fields=["schedule", "created_at"], name="runs_by_schedule"),
            models.Index(fields=["workspace", "created_at"], name="runs_by_workspace"),
            models.Index(fields=["status", "serial"], name="runs_by_status"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    def pass_over(self, status: Status, reason: str) -> None:
        """Make an unsaved run the record of an occurrence that was skipped or missed."""
        self.status, self.reason, self.finished_at = status, reason, timezone.now()


class Lease(Counters):
    """One process's attempt at a run. Its id is the attempt number, which every write checks."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="leases")
    host = models.CharField(max_length=400)
    process = models.BigIntegerField()
    expires_at = models.DateTimeField()
    slots = models.PositiveIntegerField(default=0, help_text="Its part of the run's concurrency.")
    wanted = models.PositiveIntegerField(default=0, help_text="How many slots it could fill.")
    checkpoints = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"attempt {self.pk}"


class Chunk(models.Model):
    """A part of a run that one worker takes at a time. Only its target reads `spec`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks", db_index=False)
    spec = models.JSONField()
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="chunks")
    done = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["run", "done", "id"], name="chunks_left")]

    def __str__(self) -> str:
        return f"chunk {self.pk}"
