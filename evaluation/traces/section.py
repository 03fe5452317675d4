"""The `sources` section."""

import asyncio
from pathlib import Path

from msgspec import Struct

from evaluation.scorecards import panel
from evaluation.traces import models
from evaluation.traces.sources.base import Source
from evaluation.traces.sources.kinds import AnySource
from everdict.errors import Outage
from everdict.providers.supplies import WorkspaceSupplies
from everdict.workspaces import vault
from everdict.workspaces.access import Actor, Role, role_for
from everdict.workspaces.entries import EntrySection
from everdict.workspaces.models import Workspace


class Sources(EntrySection[Source, models.Source]):
    name = "sources"
    noun = "source"
    order = 40
    model = models.Source
    spec_type = AnySource

    def role(self, spec: Source) -> Role:
        return role_for(host=spec.reads_host or spec.variables(), secrets=spec.secrets())

    def locate(self, actor: Actor, spec: Source, folder: Path | None) -> Source:
        return spec.locate(folder or Path.cwd())

    def check(self, workspace: Workspace, spec: Source) -> None:
        vault.check_exists(workspace, spec.secrets())
        panel.resolve(workspace, spec.judges)


SOURCES = Sources()


class Probe(Struct, frozen=True):
    """`scopes` are the experiments, projects or services that a pull may name."""

    ok: bool
    scopes: list[str]
    problem: str | None


def probe(actor: Actor, name: str) -> Probe:
    """Check a source's address, credentials and scope."""
    actor.require(Role.MEMBER, "probe a source")
    source, supplies = SOURCES.spec(SOURCES.get(actor.workspace, name)), WorkspaceSupplies(actor.workspace)
    with asyncio.Runner() as runner:
        try:
            return supplies.scrub(Probe(True, runner.run(source.connect(supplies).probe(source.scope)), None))
        except Outage as outage:
            return Probe(False, [], supplies.scrub(str(outage)))
        finally:
            runner.run(supplies.close())
