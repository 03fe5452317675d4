"""Project files: read one, then register all of it or none."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from django.db import transaction
from msgspec import Meta, Struct

from everdict.errors import Invalid, Refusal, suggestion, within
from everdict.specs import documents, parse
from everdict.workspaces import access
from everdict.workspaces.access import Actor
from everdict.workspaces.sections import SECTIONS, Origin, Saved, Section

MAX_FILE_BYTES = 64 * 2**20

_ProjectName: Any = Annotated[str, Meta(min_length=1, max_length=300)]


class Definition(Struct, frozen=True):
    section: Section[Any, Any]
    place: str
    spec: Any


class Project(Struct, frozen=True):
    path: Path
    name: str
    definitions: list[Definition]


def read(actor: Actor, path: Path) -> Project:
    with _reported_in(path):
        document = documents.load(_text(path))
        if not isinstance(document, dict) or not document:
            raise Invalid("is not a project file. It needs keys such as datasets, harnesses and schedules.")
        folder = path.resolve().parent
        with within("project"):
            name = parse(_ProjectName, document.pop("project", None) or f"{folder.name}/{path.name}")
        for key in document.keys() - SECTIONS.keys():
            raise Invalid(f"unknown key. {suggestion(key, ['project', *SECTIONS])}", key)
        definitions = []
        for section in sorted(SECTIONS.values(), key=lambda section: section.order):
            definitions += _read_section(actor, section, document.get(section.name) or [], folder)
        return Project(path, name, definitions)


def register(
    actor: Actor, project: Project, *, replace: bool = False, arm: bool = True
) -> list[tuple[Section[Any, Any], Saved[Any]]]:
    origin = Origin(project.name, replace=replace, arm=arm)
    saved = []
    with _reported_in(project.path), transaction.atomic():
        access.lock(actor.workspace)
        for definition in project.definitions:
            section = definition.section
            with within(definition.place):
                section.check(actor.workspace, definition.spec)
                saved.append((section, section.store(actor, definition.spec, origin)))
    return saved


def _read_section(actor: Actor, section: Section[Any, Any], items: object, folder: Path) -> list[Definition]:
    if not isinstance(items, list):
        raise Invalid(f'must be a list. Start each {section.noun} with "- ".', section.name)
    definitions: dict[str, Definition] = {}
    for index, item in enumerate(items):
        with within(place := f"{section.name}[{index}]"):
            spec = section.read(actor, item, folder)
            if (key := section.identify(spec)) in definitions:
                raise Invalid(f'"{key}" is already defined at {definitions[key].place}. Rename one.')
        definitions[key] = Definition(section, place, spec)
    return list(definitions.values())


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Invalid(f"is larger than {MAX_FILE_BYTES >> 20} MB. Move its cases to a file of their own.")
        return documents.decode(path.read_bytes())
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}.") from None


@contextmanager
def _reported_in(path: Path) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        refusal.source = ": ".join(filter(None, (str(path), refusal.source)))
        raise
