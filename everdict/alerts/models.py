import uuid
from urllib.parse import urlencode

from django.conf import settings
from django.db import models

from everdict.alerts.kinds import Kind
from everdict.workspaces.models import Entry, Owned


class Alert(Entry):
    """Where events are sent. An address can hold a token, so `spec` has only its start."""

    encrypted_url = models.TextField(blank=True)
    encrypted_signing_key = models.TextField(blank=True)
    next_beat_at = models.DateTimeField(null=True, help_text="Set for a heartbeat.")
    beat_error = models.TextField(blank=True)


class Event(Owned):
    """Something that people should hear of. It is kept whether or not any alert wants it."""

    key = models.UUIDField("id", default=uuid.uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=20, choices=Kind)
    message = models.TextField()
    data = models.JSONField(default=dict)
    path = models.TextField(blank=True, help_text="Where the evidence is, on this site.")
    once = models.CharField(max_length=24, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "once"], condition=~models.Q(once=""), name="one_event_per_cause"
            )
        ]

    def __str__(self) -> str:
        return str(self.key)

    @property
    def link(self) -> str | None:
        if not self.path:
            return None
        query = urlencode({"workspace": self.workspace.name})
        return f"{settings.PUBLIC_URL}{self.path}{'&' if '?' in self.path else '?'}{query}"


class Condition(Owned):
    """The state of something that is not as it should be, so that only a change of it is announced."""

    subject = models.CharField(max_length=200)
    state = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["workspace", "subject"], name="one_state_per_subject")]

    def __str__(self) -> str:
        return f"{self.subject}: {self.state}"


class Delivery(models.Model):
    """One event on its way to one alert."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    event = models.ForeignKey(Event, models.CASCADE, related_name="deliveries")
    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    due_at = models.DateTimeField(null=True, help_text="Empty when it is due at once.")
    claimed_until = models.DateTimeField(null=True)
    delivered_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["event", "alert"], name="one_delivery_per_alert")]
        indexes = [
            models.Index(fields=["alert", "id"], condition=models.Q(status="pending"), name="deliveries_left")
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"
