"""The kinds of things that users define. Each is a section of a project file, and an endpoint."""

from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from django.db import transaction

from everdict.errors import Conflict
from everdict.specs import parse
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.models import Workspace

S = TypeVar("S")
R = TypeVar("R")

Change = Literal["created", "changed", "unchanged"]


class Origin(msgspec.Struct, frozen=True):
    """The project file that a definition comes from. The API and the admin have none."""

    project: str = ""
    replace: bool = False
    arm: bool = True

    def check_may_change(self, what: str, owner: str, *, same: bool) -> None:
        if not self.project or self.replace or owner == self.project or (same and not owner):
            return
        whose = f'belongs to the project "{owner}"' if owner else "was made through the API or the admin"
        raise Conflict(
            f"{what} {whose}. Choose another id, keep the two apart with --workspace NAME, "
            "or take it over with --replace."
        )


class Saved(msgspec.Struct, Generic[R], frozen=True):
    row: R
    change: Change


class Section(Generic[S, R]):
    """`S` is what the user writes, and `R` the row that holds it."""

    name: ClassVar[str]
    noun: ClassVar[str]
    order: ClassVar[int]  # A section may refer to those with a lower order.
    spec_type: Any

    def role(self, spec: S) -> Role:
        """The role that it takes to define this."""
        return Role.MEMBER

    def locate(self, actor: Actor, spec: S, folder: Path | None) -> S:
        """Read the files that the spec names. No transaction is open yet."""
        return spec

    def check(self, workspace: Workspace, spec: S) -> None:
        """Refuse a spec that refers to something which does not exist."""

    def store(self, actor: Actor, spec: S, origin: Origin) -> Saved[R]:
        raise NotImplementedError

    def identify(self, spec: S) -> str:
        """What no two entries of one file may share."""
        raise NotImplementedError

    def note(self, row: R) -> str:
        """A few words for the list that `apply` prints."""
        return ""

    def read(self, actor: Actor, data: object, folder: Path | None = None) -> S:
        actor.require(Role.MEMBER, f"define {self.name}")
        spec: S = parse(self.spec_type, data)
        actor.require(self.role(spec), f"define this {self.noun}")
        return self.locate(actor, spec, folder)

    def save(self, actor: Actor, data: object) -> Saved[R]:
        """Validate and store one entry that comes from no project file."""
        return self.commit(actor, self.read(actor, data))

    def commit(self, actor: Actor, spec: S) -> Saved[R]:
        with transaction.atomic():
            access.lock(actor.workspace)
            self.check(actor.workspace, spec)
            return self.store(actor, spec, Origin())


def to_json(spec: object) -> dict[str, Any]:
    """A spec as it is stored: only what differs from the defaults."""
    body: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(spec))
    return body


SECTIONS: dict[str, Section[Any, Any]] = {}


def register(*sections: Section[Any, Any]) -> None:
    SECTIONS.update({section.name: section for section in sections})
