"""A workspace's secrets, models and connections, for one piece of work."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from everdict.outbound import Http
from everdict.providers.prices import rates_for
from everdict.providers.section import MODELS
from everdict.specs import Ref
from everdict.workspaces.keyring import Keyring
from everdict.workspaces.models import Workspace

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient


def pin_models(workspace: Workspace, refs: Iterable[str | Ref]) -> dict[str, str]:
    """The version that `latest` stands for now, for each model that is named without one."""
    latest = {ref.id for ref in map(Ref.of, refs) if ref.version == "latest"}
    return {name: MODELS.resolve(workspace, name, "model").version for name in sorted(latest)}


def pinned(ref: str | Ref, versions: dict[str, str]) -> Ref:
    ref = Ref.of(ref)
    return Ref(id=ref.id, version=versions.get(ref.id, "latest")) if ref.version == "latest" else ref


class WorkspaceSupplies(Keyring):
    """Implements `Supplies`. Set `model_versions` to what `pin_models` gave before asking for a model."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.http = Http()
        self.model_versions: dict[str, str] = {}
        self._clients: dict[Ref, ModelClient] = {}
        self._closing = AsyncExitStack()
        self.on_close(self.http.close)

    def model(self, ref: str | Ref) -> "ModelClient":
        from everdict.providers.client import ModelClient

        ref = pinned(ref, self.model_versions)
        if ref not in self._clients:
            spec = MODELS.spec(MODELS.get(self.workspace, ref))
            key = self.env(spec.api_key_env) if spec.api_key_env else None
            key = self.secret(spec.api_key_secret) if spec.api_key_secret else key
            self._clients[ref] = ModelClient(spec, key, rates_for(spec), self.http)
        return self._clients[ref]

    def on_close(self, close: Callable[[], Awaitable[None]]) -> None:
        self._closing.push_async_callback(close)

    async def close(self) -> None:
        await self._closing.aclose()
