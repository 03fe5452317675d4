"""The checks of single values, and of JSON whose shape is free. `specs` builds on them."""

import math
import re
from datetime import MAXYEAR, MINYEAR, date, datetime
from typing import Annotated, Any

import msgspec
from msgspec import inspect

from everdict.errors import Invalid, suggestion, within

MAX_DEPTH = 64
TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep. Flatten it."

_SURROGATE = re.compile("[\ud800-\udfff]")


class Bare(str):
    """A number or boolean as it was spelled. It stays text where text is wanted: `1.10` is not 1.1."""

    __slots__ = ("value",)
    value: bool | int | float


def plain(data: object, depth: int = 0) -> Any:
    """Decoded JSON or YAML as checked, ordinary JSON values."""
    if isinstance(data, Bare):
        data = data.value
    if isinstance(data, str):
        if "\0" in data:
            raise Invalid("holds a NUL character. Remove it.")
        if not data.isascii() and _SURROGATE.search(data):
            raise Invalid("holds half of a Unicode surrogate pair. Remove it.")
    elif isinstance(data, dict):
        return {plain(str(key)): _plain_under(key, item, depth) for key, item in data.items()}
    elif isinstance(data, list):
        return [_plain_under(f"[{index}]", item, depth) for index, item in enumerate(data)]
    elif isinstance(data, float) and not math.isfinite(data):
        raise Invalid("must be a finite number.")
    return data


def _plain_under(field: str, value: object, depth: int) -> Any:
    try:
        if depth >= MAX_DEPTH:
            raise Invalid(TOO_DEEP)
        return plain(value, depth + 1)
    except Invalid:
        # Entered only on failure: a dataset passes millions of values through here.
        with within(str(field)):
            raise


_TO_THE_MINUTE = re.compile(r"^[0-9-]{10}[Tt ][0-9]{2}:[0-9]{2}(?!:)")
_WORDS = {"yes": True, "on": True, "no": False, "off": False}


def fit_scalar(shape: inspect.Type, value: Any) -> Any:
    if isinstance(shape, inspect.StrType) and type(value) in (Bare, int, float):
        value = str(value)
    value = plain(value)
    if isinstance(shape, inspect.LiteralType) and value not in shape.values:
        raise Invalid(f'"{value}" is unknown. {suggestion(str(value), map(str, shape.values))}')
    if isinstance(shape, inspect.BoolType) and isinstance(value, str):
        value = _WORDS.get(value.lower(), value)
    if isinstance(shape, inspect.DateTimeType) and isinstance(value, str):
        value = _TO_THE_MINUTE.sub(r"\g<0>:00", value)
    try:
        value = msgspec.convert(value, _annotation(shape), strict=isinstance(shape, inspect.DateTimeType))
    except msgspec.ValidationError as error:
        raise Invalid(_complaint(shape, value, str(error))) from None
    if isinstance(shape, inspect.IntType) and abs(value) >= 2**63:
        raise Invalid("is too large. Use a smaller number.")  # No database column holds it.
    if isinstance(value, date) and value.year in (MINYEAR, MAXYEAR):
        raise Invalid(f"is too far off: the year {value.year} cannot be read in every zone.")
    return plain(value)


_WANTED: dict[type, str] = {
    inspect.StrType: "text",
    inspect.IntType: "a whole number, such as 1200",
    inspect.FloatType: "a number, such as 1200.5",
    inspect.BoolType: "true or false",
    inspect.DateType: "a date, such as 2030-01-31",
    inspect.DateTimeType: "a time, such as 2030-01-31T09:00:00+01:00",
    inspect.ListType: "a list, such as [a, b]",
    inspect.DictType: "keys with values, such as {a: b}",
    inspect.StructType: "keys with values, such as {a: b}",
}


def _complaint(shape: inspect.Type, value: object, error: str) -> str:
    """msgspec's words for a limit that is passed, and ours for a value of the wrong kind."""
    if type(shape) not in _WANTED or not re.search(", got |^Invalid ", error):
        return f"{error.replace('`', '')}."
    found = {list: "a list", dict: "keys with values", type(None): "empty"}.get(type(value))
    if isinstance(shape, inspect.ListType | inspect.DictType | inspect.StructType):
        found = found or "a single value"  # Never quoted: it may be a header that holds a secret.
    return f"must be {_WANTED[type(shape)]}, not {found or msgspec.json.encode(value).decode()[:60]}."


_SCALARS: dict[type, Any] = {
    inspect.StrType: str,
    inspect.IntType: int,
    inspect.FloatType: float,
    inspect.BoolType: bool,
    inspect.NoneType: None,
    inspect.DateTimeType: datetime,
    inspect.DateType: date,
    inspect.ListType: list,
    inspect.DictType: dict,
    inspect.StructType: dict,
}


def _annotation(shape: inspect.Type) -> Any:
    base = _SCALARS.get(type(shape), Any)
    names = ("gt", "ge", "lt", "le", "min_length", "max_length", "tz")
    limits = {name: limit for name in names if (limit := getattr(shape, name, None)) is not None}
    return Annotated[base, msgspec.Meta(**limits)] if limits else base
