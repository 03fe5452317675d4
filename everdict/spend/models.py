from django.db import models

from everdict.workspaces.models import Workspace


class Charge(models.Model):
    """One answered call. The ledger only ever grows."""

    class Purpose(models.TextChoices):
        AGENT = "agent"
        JUDGE = "judge"
        REPORT = "report"

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    run_id = models.UUIDField(null=True, db_index=True)
    schedule = models.CharField(max_length=120, blank=True)
    at = models.DateTimeField()
    purpose = models.CharField(max_length=10, choices=Purpose)
    spender = models.CharField(max_length=100, help_text="The id of the harness, agent or judge.")
    model = models.TextField(blank=True)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cache_read_tokens = models.BigIntegerField(default=0)
    cache_write_tokens = models.BigIntegerField(default=0)
    usd = models.FloatField(null=True, help_text="Empty when the call has no known price.")
    price_source = models.CharField(max_length=100, blank=True)

    class Meta:
        indexes = [models.Index(fields=["workspace", "at"], name="charges_by_time")]

    def __str__(self) -> str:
        return f"{self.spender} at {self.at}"


class KnownRates(models.Model):
    """The price list's answer for one model on one day. Loading the list itself is slow."""

    key = models.CharField(max_length=24, primary_key=True)
    day = models.DateField()
    rates = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.key
