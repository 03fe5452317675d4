from django.db import models

from everdict.workspaces.models import Workspace


class Charge(models.Model):
    """One answered call. The ledger only ever grows. Look calls up by run, and periods in `DailySpend`."""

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
    price_source = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.spender} at {self.at}"


class DailySpend(models.Model):
    """The ledger up to `Folded.through`, added up by UTC day in each of two ways.

    `per_schedule` rows leave purpose, spender and model empty, and the others the schedule. All their
    combinations would be far more rows to read.
    """

    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)
    per_schedule = models.BooleanField()
    day = models.CharField(max_length=10)
    schedule = models.CharField(max_length=120)
    purpose = models.CharField(max_length=10)
    spender = models.CharField(max_length=100)
    model = models.CharField(max_length=200)
    calls = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    usd = models.FloatField()
    priced_calls = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "per_schedule", "day", "schedule", "purpose", "spender", "model"],
                name="one_sum_per_day",
            )
        ]

    def __str__(self) -> str:
        return f"{self.spender} on {self.day}"


class Folded(models.Model):
    """A single row: the id of the last charge that `DailySpend` holds."""

    through = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return f"through charge {self.through}"


class Budget(models.Model):
    """A number to measure spend against. It never refuses work."""

    workspace = models.OneToOneField(Workspace, models.CASCADE, primary_key=True, related_name="+")
    usd = models.FloatField()
    period = models.CharField(max_length=5)
    checked_through = models.BigIntegerField(default=0, help_text="The last charge when it was checked.")

    def __str__(self) -> str:
        return f"${self.usd} a {self.period}"


class KnownRates(models.Model):
    """The price list's answer for one model. Loading the list itself is slow."""

    key = models.CharField(max_length=24, primary_key=True)
    rates = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.key
