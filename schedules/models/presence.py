from django.db import models


class Presence(models.Model):
    """When a worker or a clock last showed that it is alive."""

    class Part(models.TextChoices):
        WORKER = "worker"
        CLOCK = "clock"

    name = models.CharField(max_length=300, primary_key=True)
    part = models.CharField(max_length=10, choices=Part)
    lanes = models.JSONField(default=list)
    host = models.CharField(max_length=400)
    process = models.BigIntegerField(null=True, help_text="Empty once it has stopped.")
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
