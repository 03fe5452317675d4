from datetime import UTC, datetime

from django.db import models

from evaluation.catalog.models import CaseRow
from evaluation.traces.trace import Listed
from everdict.workspaces.models import Entry
from schedules.models import Run, Schedule


class Source(Entry):
    pass


class Feed(models.Model):
    """How far one schedule has read one scope of a source. Its row lock orders the pulls that overlap."""

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="+", db_index=False)
    source = models.CharField(max_length=100)
    scope = models.TextField(blank=True)
    watermark = models.DateTimeField(help_text="No trace that started before this is listed any more.")
    resumed_at = models.DateTimeField(null=True, help_text="The end of the last pause that it has skipped.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["schedule", "source", "scope"], name="one_feed_per_scope")
        ]

    def __str__(self) -> str:
        return f"{self.source}/{self.scope}" if self.scope else self.source


class Pull(models.Model):
    """One run's share of a feed."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="pull")
    feed = models.ForeignKey(Feed, models.CASCADE, related_name="pulls")
    start = models.DateTimeField()
    end = models.DateTimeField()
    scopes = models.JSONField(null=True, help_text="The ids that the cursor's listing covers.")
    cursor = models.JSONField(null=True)
    found = models.PositiveIntegerField(null=True, help_text="Empty until the window is listed.")
    sampled = models.PositiveIntegerField(default=0)
    deferred = models.PositiveIntegerField(default=0, help_text="Sampled, but left to a later pull.")
    settled = models.BooleanField(default=False, help_text="What it left unscored is back in the pool.")
    written = models.PositiveIntegerField(default=0, help_text="Traces whose scores reached the source.")
    refusal = models.TextField(blank=True, help_text="The latest reason why scores did not.")
    usage = models.JSONField(null=True, help_text="What the agent used in these traces.")

    def __str__(self) -> str:
        return str(self.run_id)


class Sighting(models.Model):
    """A trace that a feed has listed. It has no pull while it waits, and no case if it was not sampled."""

    feed = models.ForeignKey(Feed, models.CASCADE, related_name="sightings", db_index=False)
    trace_id = models.TextField()
    scope = models.TextField(blank=True)
    started = models.FloatField(help_text="Seconds since the epoch.")
    rank = models.BigIntegerField(help_text="A hash of the id. Samples take the lowest.")
    pull = models.ForeignKey(Pull, models.CASCADE, null=True, related_name="sightings", db_index=False)
    case = models.ForeignKey(
        CaseRow, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False
    )
    root_span = models.TextField(blank=True, db_default="")
    input_tokens = models.BigIntegerField(db_default=0)
    output_tokens = models.BigIntegerField(db_default=0)
    usd = models.FloatField(null=True)
    written = models.BooleanField(db_default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["feed", "trace_id"], name="one_sighting_per_trace")]
        indexes = [models.Index(fields=["pull", "case"], name="sightings_by_pull")]

    def __str__(self) -> str:
        return self.trace_id

    @property
    def listed(self) -> Listed:
        return Listed(self.trace_id, datetime.fromtimestamp(self.started, UTC), self.scope)
