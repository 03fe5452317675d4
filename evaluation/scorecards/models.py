from functools import cached_property
from typing import Any

import msgspec
from django.db import models

from evaluation.catalog.models import CaseRow, Dataset, Harness
from evaluation.scorecards.spec import Pins
from evaluation.scorecards.tally import Tally
from evaluation.trial import Answer, Score, ToolUse
from everdict.spend.usage import Bill
from everdict.workspaces.models import Owned
from schedules.models import Run

DROPPED = "(dropped by retention)"


class Detail(msgspec.Struct, omit_defaults=True):
    """The parts of an answer that have no column of their own."""

    tool_calls: list[ToolUse] = []
    transcript: list[dict[str, Any]] = []
    bill: Bill | None = None


read_detail = msgspec.json.Decoder(Detail).decode
read_scores = msgspec.json.Decoder(dict[str, Score]).decode


def answer_from(output: str, reason: str, latency: float | None, detail: Detail) -> Answer:
    return Answer(output, reason, latency or 0.0, detail.tool_calls, detail.transcript, detail.bill or Bill())


class Scorecard(Owned):
    """Users know it by its run's id. `summary` and `pass_rate` are set while that run has ended."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="scorecard")
    dataset = models.ForeignKey(Dataset, models.RESTRICT, null=True, related_name="scorecards")
    harness = models.ForeignKey(Harness, models.RESTRICT, null=True, related_name="scorecards")
    summary = models.JSONField(null=True)
    pass_rate = models.FloatField(null=True)
    dropped_at = models.DateTimeField(null=True, help_text="When retention dropped its outputs.")

    def __str__(self) -> str:
        return str(self.run_id)

    @cached_property
    def pins(self) -> Pins:
        return Pins.among(self.run.pins or {})

    def tally(self) -> Tally:
        return Tally.decode(StoredTally.objects.get(scorecard=self).encoded)


class StoredTally(models.Model):
    """Kept apart from its scorecard, so that lists need not load it."""

    scorecard = models.OneToOneField(Scorecard, models.CASCADE, primary_key=True, related_name="+")
    encoded = models.BinaryField()


class Trial(models.Model):
    class Outcome(models.TextChoices):
        PENDING = "pending"  # The answer is stored, and some scores are still to come.
        PASSED = "passed"
        FAILED = "failed"
        ERRORED = "errored"

    scorecard = models.ForeignKey(Scorecard, models.CASCADE, related_name="trials", db_index=False)
    # Indexing and checking this for every trial would slow the checkpoint. Cases outlive their trials.
    case = models.ForeignKey(
        CaseRow, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    number = models.PositiveIntegerField()
    outcome = models.CharField(max_length=7, choices=Outcome)
    latency = models.FloatField(null=True, help_text="Empty when the agent could not be reached.")
    reason = models.TextField(blank=True, help_text="How the agent broke, or why it could not be reached.")
    scores = models.JSONField(default=dict)
    # The long columns come last, so that reading the others does not page through them.
    detail = models.JSONField(default=dict, help_text="The answer's tool calls, transcript and bill.")
    output = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["scorecard", "case", "number"], name="one_result_per_trial")
        ]

    @property
    def answer(self) -> Answer:
        return answer_from(self.output, self.reason, self.latency, msgspec.convert(self.detail, Detail))

    @property
    def findings(self) -> dict[str, Score]:
        return msgspec.convert(self.scores, dict[str, Score])

    @property
    def cause(self) -> str:
        """Why it did not pass, in a sentence."""
        wanted = False if self.outcome == Trial.Outcome.FAILED else None
        found = (f"{name}: {score.reason}" for name, score in self.findings.items() if score.passed is wanted)
        return self.reason or next(found, "")
