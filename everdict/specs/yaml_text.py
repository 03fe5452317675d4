"""Reads YAML text without YAML's guesses about types."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

import yaml
from msgspec import Struct

from everdict.errors import Invalid
from everdict.specs.scalars import MAX_DEPTH, TOO_DEEP, Bare
from everdict.specs.syntax import advise, put

MAX_ALIASED_SIZE = 10_000_000

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_NO_KEY: Any = object()


def load_yaml(text: str) -> Any:
    """One document. Only JSON's spellings of numbers and booleans count as such: `007` and `no` are text."""
    builder = _Builder()
    line = 0
    try:
        for event in yaml.parse(text, Loader=yaml.CBaseLoader):
            line = event.start_mark.line if event.start_mark else line
            builder.take(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else line
        cause = " ".join(filter(None, (error.problem, error.context)))
        advice = (
            advise(text, line + 1) or "Check its indentation, and put quotes around text that holds a colon."
        )
        raise Invalid(
            TOO_DEEP if "nesting depth" in cause else f"{cause}. {advice}", f"line {line + 1}"
        ) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise Invalid(f"is not YAML text: {str(error).splitlines()[0]}.") from None
    except Invalid as refusal:
        refusal.field = f"line {line + 1}"
        raise
    return builder.documents[0] if builder.documents else None


class _Open(Struct):
    """A list or mapping whose end has not been read yet."""

    value: Any
    anchor: str | None
    braced: bool
    size: int = 1
    key: Any = _NO_KEY


@dataclass
class _Builder:
    """Builds from parser events, so that depth and aliases are limited before they cost anything."""

    documents: list[Any] = field(default_factory=list)
    stack: list[_Open] = field(default_factory=list)
    anchors: dict[str | None, tuple[Any, int]] = field(default_factory=dict)
    aliased: int = 0

    def take(self, event: yaml.Event) -> None:
        if isinstance(event, yaml.ScalarEvent):
            if not (event.value or event.style) and self.stack and self.stack[-1].braced:
                # In {expected: 1,000} the comma ends the value, and 000 would become a key.
                raise Invalid("a key in { } has no value. Quote text that holds a comma or starts with {.")
            value = event.value if event.style or event.tag else _unquoted(event.value)
            self._add(value, event.anchor, len(event.value) + 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            if len(self.stack) >= MAX_DEPTH:
                raise Invalid(TOO_DEEP)
            mapping = isinstance(event, yaml.MappingStartEvent)
            self.stack.append(_Open({} if mapping else [], event.anchor, mapping and bool(event.flow_style)))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self.stack.pop()
            self._add(_merged(done.value), done.anchor, done.size)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise Invalid(f"*{event.anchor} names no earlier anchor. Quote text that starts with *.")
            value, size = self.anchors[event.anchor]
            self.aliased += size
            if self.aliased > MAX_ALIASED_SIZE:
                raise Invalid(f"aliases expand to more than {MAX_ALIASED_SIZE:,} characters. Use fewer.")
            self._add(value, None, size)

    def _add(self, value: Any, anchor: str | None, size: int) -> None:
        if anchor:
            self.anchors[anchor] = (value, size)
        if not self.stack:
            if self.documents and value is not None:
                raise Invalid("a second document starts after ---. Put everything in one.")
            self.documents += [] if value is None else [value]
            return
        parent = self.stack[-1]
        parent.size += size
        if isinstance(parent.value, list):
            parent.value.append(value)
        elif parent.key is not _NO_KEY:
            put(parent.value, parent.key, value)
            parent.key = _NO_KEY
        elif isinstance(value, list | dict):
            raise Invalid("a key must be text. Quote values that start with { or [, such as {{task}}.")
        else:
            parent.key = "null" if value is None else str(value)


def _unquoted(text: str) -> str | None:
    if text in _NULLS:
        return None
    if text in ("true", "True", "TRUE", "false", "False", "FALSE") or _NUMBER.fullmatch(text):
        scalar = Bare(text)
        scalar.value = json.loads(text.lower())
        return scalar
    return text


def _merged(value: Any) -> Any:
    if not isinstance(value, dict) or "<<" not in value:
        return value
    bases = value.pop("<<")
    for base in bases if isinstance(bases, list) else [bases]:
        if not isinstance(base, dict):
            raise Invalid("<< merges mappings only.")
        value = base | value
    return value
