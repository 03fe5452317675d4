"""Picks the form field for one key of a spec, and carries its value there and back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django import forms
from msgspec import NODEFAULT, inspect

from everdict.admin.tags import as_yaml
from everdict.specs import documents
from everdict.workspaces.entries import StoredSection
from everdict.workspaces.models import Secret, Workspace
from everdict.workspaces.sections import SECTIONS

NONE = "none"
"""Typed for a null, where leaving the field empty means a default that is something else."""

_REFERENCES = {"dataset": "datasets", "harness": "harnesses", "judges": "judges", "source": "sources"}
_REFERENCES |= {"model": "models", "priced_as": "models", "view": "views", "agent": "agents"}
_PROSE = ("rubric", "system", "instructions", "prompt", "message", "markdown", "text", "task", "output")


@dataclass(frozen=True)
class Input:
    """`show` turns a stored value into the field's, and `read` turns that back. Neither sees a blank."""

    field: forms.Field
    show: Callable[[Any], Any] = lambda value: value
    read: Callable[[Any], Any] = lambda value: value


def members(shape: inspect.Type) -> list[inspect.Type]:
    """The types that a key takes, leaving out null."""
    if isinstance(shape, inspect.Metadata):
        return members(shape.type)
    if isinstance(shape, inspect.UnionType):
        return [member for part in shape.types for member in members(part)]
    return [] if isinstance(shape, inspect.NoneType) else [shape]


def spells_null(key: inspect.Field) -> bool:
    return key.default is not None and getattr(key.type, "includes_none", False)


def input_for(key: inspect.Field, workspace: Workspace, current: Any) -> Input:
    match members(key.type):
        case [inspect.StrType(), inspect.ListType()] if key.name != "command":
            return Input(_area(1, "One per line"), _one_per_line, _lines)
        case [inspect.ListType()] if key.name in _REFERENCES:
            choices = _entries(key.name, workspace, current or [])
            boxes = forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple)
            return Input(boxes, lambda refs: [*map(_spell, refs)], lambda names: [*map(_unspell, names)])
        case shapes if key.name in _REFERENCES and (key.name != "model" or len(shapes) > 1):
            return Input(
                _select(_entries(key.name, workspace, [current] if current else [])), _spell, _unspell
            )
        case [inspect.StrType()] if key.name.endswith("secret"):
            names = Secret.objects.filter(workspace=workspace).order_by("name").values_list("name", "name")
            return Input(_select(list(names)))
        case [inspect.BoolType()]:
            return Input(forms.BooleanField())
        case [inspect.LiteralType(values=values)]:
            return Input(_select([(value, _words(value)) for value in values], key.default))
        case [inspect.ListType(item_type=inspect.LiteralType(values=values))]:
            choices = [(value, _words(value)) for value in values]
            return Input(forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple))
        case [inspect.ListType(item_type=item)] if all(isinstance(m, inspect.StrType) for m in members(item)):
            return Input(_area(2, "One per line"), _one_per_line, _lines)
        case [inspect.StrType()] if _is_prose(key) or "\n" in str(current):
            return Input(_area(4), read=lambda text: text.replace("\r\n", "\n"))
        case [inspect.StrType() | inspect.IntType() | inspect.FloatType() | inspect.DateTimeType()]:
            return _line(key)
        case [inspect.StrType(), *_] if not isinstance(current, list | dict):
            return _line(key)
    return Input(_area(3, "YAML or JSON", "code"), as_yaml, documents.load)


def _is_prose(key: inspect.Field) -> bool:
    return key.name in _PROSE and key.default in (NODEFAULT, "")


def _line(key: inspect.Field) -> Input:
    has_default = isinstance(key.default, str | int | float) and key.default != ""
    widget = forms.TextInput({"placeholder": _plainly(key.default) if has_default else ""})
    if spells_null(key):
        field = forms.CharField(widget=widget, help_text=f'"{NONE}" turns it off.')
        return Input(field, _plainly, lambda text: None if text == NONE else text)
    return Input(forms.CharField(widget=widget), _plainly)


def _plainly(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return NONE if value is None else str(value)


def _area(rows: int, placeholder: str = "", style: str = "") -> forms.Field:
    widget = forms.Textarea({"rows": rows, "placeholder": placeholder, "class": style})
    return forms.CharField(widget=widget, strip=False)


def _select(choices: list[tuple[Any, str]], default: object = None) -> forms.Field:
    return forms.ChoiceField(
        choices=choices if isinstance(default, str) and default else [("", "–"), *choices]
    )


def _words(value: object) -> str:
    return str(value).replace("_", " ")


def _one_per_line(values: str | list[str]) -> str:
    return values if isinstance(values, str) else "\n".join(values)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _entries(key: str, workspace: Workspace, current: list[Any]) -> list[tuple[Any, str]]:
    """Each entry of the workspace at its latest version, and any fixed version that is in use."""
    section = SECTIONS[_REFERENCES[key]]
    assert isinstance(section, StoredSection)
    names = {*section.rows(workspace).values_list("name", flat=True), *map(_spell, current)}
    return [(name, name.replace(" ", ", version ")) for name in sorted(names)]


def _spell(ref: str | dict[str, str]) -> str:
    if isinstance(ref, str):
        return ref
    return f"{ref['id']} {ref.get('version', 'latest')}".removesuffix(" latest")


def _unspell(choice: str) -> str | dict[str, str]:
    name, _, version = choice.partition(" ")
    return {"id": name, "version": version} if version else name
