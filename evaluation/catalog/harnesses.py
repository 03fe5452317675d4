"""The `harnesses` section."""

from pathlib import Path

from django.db import transaction

from evaluation.catalog import models
from evaluation.harnesses.base import Harness
from evaluation.harnesses.kinds import AnyHarness
from everdict.providers.section import MODELS
from everdict.workspaces import access, vault
from everdict.workspaces.access import Actor, Role, role_for
from everdict.workspaces.entries import VersionedSection
from everdict.workspaces.models import Workspace
from everdict.workspaces.sections import Origin


class Harnesses(VersionedSection[Harness, models.Harness]):
    name = "harnesses"
    noun = "harness"
    order = 30
    model = models.Harness
    spec_type = AnyHarness

    def role(self, spec: Harness) -> Role:
        return role_for(host=spec.runs_code or spec.variables(), secrets=spec.secrets())

    def locate(self, actor: Actor, spec: Harness, folder: Path | None) -> Harness:
        return spec.locate(folder or Path.cwd())

    def check(self, workspace: Workspace, spec: Harness) -> None:
        vault.check_exists(workspace, spec.secrets())
        for ref in spec.models():
            MODELS.resolve(workspace, ref, "model")

    def refreshed(self, row: models.Harness) -> models.Harness:
        """The latest version, or the next one if its code has been edited on disk since."""
        spec = self.spec(row)
        if spec.version or (located := spec.locate(Path.cwd())) == spec:
            return row
        with transaction.atomic():
            access.lock(row.workspace)
            return self.store(Actor(row.workspace, Role.OPERATOR), located, Origin()).row


HARNESSES = Harnesses()
