import msgspec
from django.db import models

from evaluation.comparison.rules.diff import Diff
from evaluation.scorecards.models import Scorecard
from everdict.workspaces.sections import to_json
from schedules.models import Run, Schedule


class Review(models.Model):
    """A scorecard's place in its schedule's history, and the verdict that it got there."""

    scorecard = models.OneToOneField(Scorecard, models.CASCADE, primary_key=True, related_name="review")
    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="reviews", db_index=False)
    answered_at = models.DateTimeField(help_text="When the run that got its answers was made.")
    original = models.CharField(max_length=36, blank=True, help_text="That run, if this one is a rescore.")
    harness = models.CharField(max_length=24, help_text="A digest of the harness's and its model's versions.")
    suite = models.CharField(max_length=24)
    complete = models.BooleanField(help_text="It is at least 98% scored, and waits for no rerun.")
    accepted = models.BooleanField(default=False)
    rerun = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="confirms")
    verdict = models.CharField(max_length=14, blank=True)
    flag = models.JSONField(null=True, help_text="The regression that was open once it had ended.")
    stored_diff = models.JSONField(null=True)

    class Meta:
        indexes = [models.Index(fields=["schedule", "answered_at"], name="reviews_in_order")]

    def __str__(self) -> str:
        return self.verdict or "first run"

    @property
    def diff(self) -> Diff | None:
        return None if self.stored_diff is None else msgspec.convert(self.stored_diff, Diff)

    def record(self, diff: Diff | None) -> None:
        self.stored_diff = diff and to_json(diff)
        self.verdict = diff.verdict if diff else ""
        self.flag = to_json(diff.flag) if diff and diff.flag else None


class PinnedBaseline(models.Model):
    schedule = models.OneToOneField(Schedule, models.CASCADE, primary_key=True, related_name="+")
    scorecard = models.ForeignKey(Scorecard, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return str(self.scorecard)
