"""The `models` section."""

from everdict.errors import within
from everdict.providers.models import Model
from everdict.providers.spec import ModelSpec
from everdict.workspaces import vault
from everdict.workspaces.access import Role, role_for
from everdict.workspaces.entries import VersionedSection
from everdict.workspaces.models import Workspace


class Models(VersionedSection[ModelSpec, Model]):
    name = "models"
    noun = "model"
    order = 10
    model = Model
    spec_type = ModelSpec

    def role(self, spec: ModelSpec) -> Role:
        return role_for(host=spec.api_key_env, secrets=spec.api_key_secret)

    def check(self, workspace: Workspace, spec: ModelSpec) -> None:
        with within("api_key_secret"):
            vault.check_exists(workspace, [spec.api_key_secret] if spec.api_key_secret else [])


MODELS = Models()
