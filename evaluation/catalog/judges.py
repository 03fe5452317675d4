"""The `judges` section."""

from evaluation.catalog.models import Judge
from evaluation.scoring.judge import JudgeSpec
from everdict.providers.section import MODELS
from everdict.workspaces.entries import VersionedSection
from everdict.workspaces.models import Workspace


class Judges(VersionedSection[JudgeSpec, Judge]):
    name = "judges"
    noun = "judge"
    order = 30
    model = Judge
    spec_type = JudgeSpec

    def check(self, workspace: Workspace, spec: JudgeSpec) -> None:
        MODELS.resolve(workspace, spec.model, "model")


JUDGES = Judges()
