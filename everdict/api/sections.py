"""The endpoints that every section of a project file gets."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.db import transaction
from django.urls import URLPattern
from msgspec import Struct

from everdict.api.endpoints import Call, Endpoint, Reply, endpoint, route
from everdict.api.paging import Page, Paging, page
from everdict.errors import Conflict, Invalid
from everdict.specs import Id, Ref, Spec, Verbatim
from everdict.workspaces import access
from everdict.workspaces.access import Actor, Role
from everdict.workspaces.entries import EntrySection, StoredSection, VersionedSection
from everdict.workspaces.masking import masked
from everdict.workspaces.sections import SECTIONS, Saved, Section, to_json

Changes = dict[str, Verbatim]


class Definition(Struct, kw_only=True):
    """What was written, less what equals the defaults, and these."""

    id: str
    version: str | None = None
    project: str | None
    created_at: datetime


class DefinitionFilter(Paging):
    id: Id | None = None
    project: str | None = None


class WhichVersion(Spec):
    version: Id = "latest"


def create(section: Section[Any, Any], actor: Actor, body: object) -> Saved[Any]:
    """Sending the same body again is harmless. Only PATCH changes an entry in place."""
    spec = section.read(actor, body)
    with transaction.atomic():
        saved = section.commit(actor, spec)
        if saved.change == "changed" and not isinstance(section, VersionedSection):
            raise Conflict(f'the {section.noun} "{section.identify(spec)}" exists. Change it with PATCH.')
    return saved


def created(saved: Saved[Any], shown: object) -> Reply:
    return Reply(shown, 200 if saved.change == "unchanged" else 201)


def merged(old: Any, changes: Any) -> Any:
    """A JSON merge patch (RFC 7396)."""
    if not isinstance(changes, dict):
        return changes
    old = old if isinstance(old, dict) else {}
    kept = {key: value for key, value in old.items() if key not in changes}
    return kept | {key: merged(old.get(key), value) for key, value in changes.items() if value is not None}


def routes() -> Iterator[URLPattern]:
    for section in SECTIONS.values():
        if isinstance(section, StoredSection):
            yield route(section.name, **_collection(section))
        if isinstance(section, VersionedSection):
            yield route(f"{section.name}/<name>", **_version(section))
        if isinstance(section, EntrySection):
            yield route(f"{section.name}/<name>", **_entry(section))


def _collection(section: StoredSection[Any, Any]) -> dict[str, Endpoint]:
    @endpoint(Role.VIEWER)
    def get(call: Call, query: DefinitionFilter) -> Page[Definition]:
        """List them, newest first."""

        def show(rows: list[Any]) -> list[Any]:
            return [masked(call.actor, section.show(row)) for row in rows]

        return page(call, query, section.rows(call.workspace), show, name=query.id, project=query.project)

    @endpoint(Role.MEMBER, 201, 200, takes=section.spec_type, gives=Definition)
    def post(call: Call, body: Verbatim) -> Reply:
        """Define one. The status is 200 if it exists already with the same content."""
        saved = create(section, call.actor, body)
        return created(saved, masked(call.actor, section.show(saved.row)))

    return {"get": get, "post": post}


def _version(section: VersionedSection[Any, Any]) -> dict[str, Endpoint]:
    @endpoint(Role.VIEWER, gives=Definition)
    def get(call: Call, name: str, query: WhichVersion) -> Any:
        """Show one version."""
        row = section.get(call.workspace, Ref(id=name, version=query.version))
        return masked(call.actor, section.show(row))

    return {"get": get}


def _entry(section: EntrySection[Any, Any]) -> dict[str, Endpoint]:
    @endpoint(Role.VIEWER, gives=Definition)
    def get(call: Call, name: str) -> Any:
        """Show one."""
        return masked(call.actor, section.show(section.get(call.workspace, name)))

    @endpoint(Role.MEMBER, gives=Definition)
    def patch(call: Call, name: str, body: Changes) -> Any:
        """Change the given keys. A null restores the default."""
        with transaction.atomic():
            access.lock(call.workspace)
            old = section.spec(section.get(call.workspace, name))
            call.actor.require(section.role(old), f"change this {section.noun}")
            if body.get("id", name) != name:
                raise Invalid(f"cannot change. Define a new {section.noun} and delete this one.", "id")
            saved = section.save(call.actor, merged(to_json(old), body))
        return masked(call.actor, section.show(saved.row))

    @endpoint(Role.MEMBER, 204)
    def delete(call: Call, name: str) -> None:
        """Delete one."""
        section.delete(call.actor, section.get(call.workspace, name))

    return {"get": get, "patch": patch, "delete": delete}
