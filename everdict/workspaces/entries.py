"""The two common kinds of section: entries that change in place, and immutable versions."""

from typing import Any, TypeVar

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

from everdict.errors import Conflict, Invalid, NotFound, suggestion
from everdict.specs import EntrySpec, Ref, VersionedSpec, digest
from everdict.workspaces import access
from everdict.workspaces.access import Actor
from everdict.workspaces.models import Entry, Stored, Version, Workspace
from everdict.workspaces.sections import Origin, Saved, Section, to_json

S = TypeVar("S", bound=EntrySpec)
VS = TypeVar("VS", bound=VersionedSpec)
R = TypeVar("R", bound=Stored)
E = TypeVar("E", bound=Entry)
V = TypeVar("V", bound=Version)

entry_deleted = Signal()
"""Sent with `workspace` and `name` before the deletion commits. A receiver may raise `Conflict`."""

version_added = Signal()
"""Sent with `actor` and `name` before the new version commits. A receiver may raise `Forbidden`."""


class StoredSection(Section[S, R]):
    model: type[R]

    def identify(self, spec: S) -> str:
        return spec.id

    def rows(self, workspace: Workspace) -> QuerySet[R]:
        return self.model._default_manager.filter(workspace=workspace)

    def spec(self, row: R) -> S:
        spec: S = msgspec.convert(row.spec, self.spec_type)
        return spec

    def get(self, workspace: Workspace, ref: str | Ref) -> R:
        ref = Ref.of(ref)
        rows = self.rows(workspace).filter(name=ref.id).order_by("-pk")
        if row := (rows if ref.version == "latest" else rows.filter(version=ref.version)).first():
            return row
        if rows.exists():
            versions = suggestion(ref.version, rows.values_list("version", flat=True))
            raise NotFound(f'the {self.noun} "{ref.id}" has no version "{ref.version}". {versions}')
        names = suggestion(ref.id, set(self.rows(workspace).values_list("name", flat=True)))
        raise NotFound(f'there is no {self.noun} "{ref.id}". {names}')

    def resolve(self, workspace: Workspace, ref: str | Ref, field: str = "") -> R:
        """Like `get`, for a reference inside a definition: a wrong one makes that definition invalid."""
        try:
            return self.get(workspace, ref)
        except NotFound as missing:
            raise Invalid(missing.message, field) from None

    def show(self, row: R) -> dict[str, Any]:
        return {**row.spec, "project": row.project or None, "created_at": row.created_at}


class EntrySection(StoredSection[S, E]):
    def store(self, actor: Actor, spec: S, origin: Origin) -> Saved[E]:
        body = to_json(spec)
        row = self.rows(actor.workspace).filter(name=spec.id).first()
        if row is None:
            row = self.model(workspace=actor.workspace, name=spec.id, project=origin.project, spec=body)
            row.save()
            return Saved(row, "created")
        same = row.spec == body
        actor.require(self.role(self.spec(row)), f"change this {self.noun}")
        origin.check_may_change(f'the {self.noun} "{spec.id}"', row.project, same=same)
        row.spec, row.project = body, origin.project or row.project
        row.save(update_fields=["spec", "project"])
        return Saved(row, "unchanged" if same else "changed")

    def delete(self, actor: Actor, row: E) -> None:
        actor.require(self.role(self.spec(row)), f"delete this {self.noun}")
        with transaction.atomic():
            access.lock(actor.workspace)
            row.delete()
            entry_deleted.send(self, workspace=actor.workspace, name=row.name)


class VersionedSection(StoredSection[VS, V]):
    def identify(self, spec: VS) -> str:
        return f"{spec.id}@{spec.version}" if spec.version else spec.id

    def fingerprint(self, spec: VS) -> str:
        return digest(msgspec.structs.replace(spec, version=None))

    def create(self, spec: VS, **columns: Any) -> V:
        return self.model._default_manager.create(spec=to_json(spec), **columns)

    def show(self, row: V) -> dict[str, Any]:
        return super().show(row) | {"version": row.version}

    def store(self, actor: Actor, spec: VS, origin: Origin) -> Saved[V]:
        if spec.version == "latest":
            raise Invalid('"latest" always means the newest version. Leave it out here.', "version")
        content = self.fingerprint(spec)
        rows = self.rows(actor.workspace).filter(name=spec.id)
        latest = rows.order_by("-pk").first()
        twin = rows.filter(version=spec.version).first() if spec.version else latest
        same = twin is not None and twin.digest == content
        project = origin.project
        if latest:
            origin.check_may_change(f'the {self.noun} "{spec.id}"', latest.project, same=same)
            project = project or latest.project
            if project != latest.project:
                rows.update(project=project)
        if twin and same:
            return Saved(twin, "unchanged")
        if latest:
            actor.require(self.role(self.spec(latest)), f"change this {self.noun}")
        if twin and spec.version:
            raise Conflict(
                f'version "{spec.version}" of the {self.noun} "{spec.id}" exists with other content. '
                "Give it a new version, or leave `version` out to have it numbered.",
                "version",
            )
        numbers = (int(name) for name in rows.values_list("version", flat=True) if name.isdecimal())
        version = spec.version or str(max(numbers, default=0) + 1)
        row = self.create(
            spec, workspace=actor.workspace, name=spec.id, version=version, digest=content, project=project
        )
        version_added.send(self, actor=actor, name=spec.id)
        return Saved(row, "changed" if latest else "created")
