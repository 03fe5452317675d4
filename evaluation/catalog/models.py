import msgspec
from django.db import models

from evaluation.trial import Case
from everdict.workspaces.models import Version
from schedules.models import Run

_CASE = msgspec.json.Decoder(Case)


class Dataset(Version):
    size = models.PositiveIntegerField()
    needs_judge = models.CharField(
        max_length=200, blank=True, help_text="A case with neither a grader nor an expected answer, if any."
    )


class Harness(Version):
    class Meta(Version.Meta):
        verbose_name_plural = "harnesses"


class Judge(Version):
    pass


class CaseRow(models.Model):
    """A case of a dataset version, or one that a run made of a trace. Ids rise in the file's order."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="cases", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="cases")
    key = models.CharField("id", max_length=200)
    content = models.CharField(max_length=24, help_text="A digest of what it asks and expects.")
    grading = models.CharField(max_length=24, blank=True, help_text="A digest of its own graders.")
    tags = models.JSONField(default=list)
    body = models.TextField(help_text="The whole case, as JSON.")

    class Meta:
        verbose_name = "case"
        constraints = [models.UniqueConstraint(fields=["dataset", "key"], name="one_case_per_id")]
        indexes = [models.Index(fields=["dataset", "id"], name="cases_in_order")]

    def __str__(self) -> str:
        return self.key

    @property
    def case(self) -> Case:
        return read_case(self.body)


def read_case(body: str) -> Case:
    return _CASE.decode(body)
