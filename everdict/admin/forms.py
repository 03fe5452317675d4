"""A form made from a spec. It only gathers values: `specs.parse` and the operations judge them."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django import forms
from msgspec import NODEFAULT, inspect

from everdict.admin.inputs import Input, input_for, members, spells_null
from everdict.admin.pages import sentence
from everdict.admin.tags import spelled
from everdict.admin.visits import Visit
from everdict.errors import Outage, Refusal, within

T = TypeVar("T")

MORE = "More options"


@dataclass(frozen=True)
class Layout:
    """Keys are dotted paths. Required keys and those in `groups` are shown, and the rest folded away."""

    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    help: Mapping[str, str] = field(default_factory=dict)
    without: Collection[str] = ()


class SpecForm(forms.Form):
    """`stored` fills the fields. `fixed` is part of the result whatever is posted, and locks its keys."""

    def __init__(
        self,
        visit: Visit,
        kind: Any,
        layout: Layout,
        stored: Mapping[str, Any] = {},
        fixed: Mapping[str, Any] = {},
    ) -> None:
        super().__init__(visit.request.POST if visit.posted else None, label_suffix="")
        self._visit, self._layout, self._fixed = visit, layout, fixed
        self._inputs: dict[str, tuple[inspect.Field, Input]] = {}
        self._kept: dict[str, Any] = {}
        self._prominent: set[str] = set()
        self._add(inspect.type_info(kind), "", stored, needed=True)

    def attempt(self, operation: Callable[[dict[str, Any]], T]) -> T | None:
        """Hand what was posted to `operation`. None if nothing was, or it refused: the form then says why."""
        if not self.is_valid():
            return None
        try:
            return operation(self._written())
        except (Refusal, Outage) as error:
            path = getattr(error, "field", "")
            name = next((name for name in self.fields if re.match(rf"{re.escape(name)}($|[.[])", path)), None)
            self.add_error(name, sentence(getattr(error, "message", "") if name == path else error))
            return None

    def groups(self) -> Iterator[dict[str, Any]]:
        titles = {name: title for title, names in self._layout.groups.items() for name in names}
        first = next(iter(self._layout.groups), "")
        placed: dict[str, list[forms.BoundField]] = {
            title: [] for title in (first, *self._layout.groups, MORE)
        }
        for name in (*titles, *(name for name in self.fields if name not in titles)):
            if name in self.fields:
                placed[titles.get(name, first if name in self._prominent else MORE)].append(self[name])
        for title, fields in placed.items():
            if fields:
                folded = title == MORE and not any(one.errors for one in fields)
                yield {"title": title, "fields": fields, "folded": folded}

    def _add(self, shape: Any, prefix: str, stored: Mapping[str, Any], *, needed: bool) -> None:
        for key in shape.fields:
            name, own = prefix + key.encode_name, key.encode_name
            if name in self._layout.without:
                continue
            required = needed and key.required
            match members(key.type):
                case [inspect.StructType() as inner]:
                    self._add(
                        inner, f"{name}.", stored.get(own) or {}, needed=required or name in self._fixed
                    )
                    continue
            chosen = input_for(key, self._visit.workspace, stored.get(own))
            self._inputs[name] = key, chosen
            self.fields[name] = made = chosen.field
            made.required, made.disabled, made.label = required, name in self._fixed, self._label(name)
            made.help_text = f"{self._layout.help.get(name, '')} {made.help_text}".strip()
            if stored.get(own) is not None or (own in stored and spells_null(key)):
                made.initial, self._kept[name] = chosen.show(stored[own]), stored[own]
            elif not isinstance(made, forms.CharField):
                made.initial = _default(key)
            if required:
                self._prominent.add(name)

    def _label(self, name: str) -> str:
        parts = [part for part in name.split(".") if part not in (*self._fixed, "filters") or part == name]
        return sentence(" ".join(spelled(word) for word in "_".join(parts).split("_")))

    def _written(self) -> dict[str, Any]:
        written = deepcopy(dict(self._fixed))
        for name, (key, chosen) in self._inputs.items():
            value = self.cleaned_data[name]
            # What was not touched stays exactly as it was, even where the field could not spell it.
            kept = name in self._kept and name not in self.changed_data
            blank = value == _default(key) or (value == [] and not _default(key)) or not str(value).strip()
            if name in self._fixed or (blank and not kept):
                continue
            *parents, last = name.split(".")
            place = written
            for parent in parents:
                place = place.setdefault(parent, {})
            with within(name):
                place[last] = self._kept[name] if kept else chosen.read(value)
        return written


def _default(key: inspect.Field) -> Any:
    if key.default_factory is not NODEFAULT:
        return key.default_factory()
    return None if key.default is NODEFAULT else key.default
