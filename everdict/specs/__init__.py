"""The one validator. Project files, the API, the admin and agent tools all pass through `parse`."""

import hashlib
import math
import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, dataclass_transform

import msgspec
from msgspec import inspect

from everdict.errors import Invalid, suggestion, within
from everdict.specs.scalars import MAX_DEPTH as MAX_DEPTH
from everdict.specs.scalars import TOO_DEEP, fit_scalar
from everdict.specs.scalars import Bare as Bare
from everdict.specs.scalars import plain as plain
from everdict.wording import counted

Id = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^\w[\w.@+-]{0,99}$(?!\n)",
        description="up to 100 letters, digits and the marks _ . @ + -, starting with a letter or digit",
        examples=["my-id"],
    ),
]
Url = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^https?://[^\s/]\S*$(?!\n)",
        description="an http:// or https:// address",
        examples=["http://127.0.0.1:9001/run"],
    ),
]
Variable = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$(?!\n)", description="the name of an environment variable"
    ),
]
Text = Annotated[str, msgspec.Meta(pattern=r"\S", description="text that is not blank", examples=["text"])]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=366 * 86400)]
Fraction = Annotated[float, msgspec.Meta(ge=0, le=1)]
Usd = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
# Left as it was decoded, `Bare` values included, for a later step to check.
Verbatim = Annotated[Any, msgspec.Meta(extra={"verbatim": True})]

T = TypeVar("T")

_shape: Callable[[Any], inspect.Type] = cache(inspect.type_info)


class _KeywordOnly(msgspec.StructMeta):
    def __new__(mcs, name: str, bases: tuple[type, ...], body: dict[str, Any], **options: Any) -> Any:
        return super().__new__(mcs, name, bases, body, **{"kw_only": True, **options})


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Spec(
    msgspec.Struct, metaclass=_KeywordOnly, frozen=True, omit_defaults=True, forbid_unknown_fields=True
):
    """Something a user writes. Rules that span fields go in `__post_init__` and raise `Invalid`."""


class EntrySpec(Spec):
    id: Id


class VersionedSpec(EntrySpec):
    version: Id | None = None


class Ref(Spec):
    """One version of an entry. Users may write a bare id, which means the latest."""

    id: Id
    version: Id = "latest"

    @classmethod
    def of(cls, written: "str | Ref") -> "Ref":
        return cls(id=written) if isinstance(written, str) else written


def parse(kind: type[T], data: object) -> T:
    """Turn decoded JSON or YAML into `kind`, which may be any type that msgspec knows."""
    parsed: T = _fit(_shape(kind), data, 0)
    return parsed


def digest(value: object) -> str:
    return hashlib.blake2b(msgspec.json.encode(value, order="sorted"), digest_size=12).hexdigest()


def _fit(shape: inspect.Type, value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise Invalid(TOO_DEEP)
    match shape, value:
        case inspect.AnyType(), _:
            return plain(value, depth)
        case inspect.Metadata(extra={"verbatim": True}), _:
            return value
        case inspect.Metadata(type=inspect.StrType(pattern=str(pattern))), _:
            text = _fit(inspect.StrType(), value, depth)
            if not re.search(pattern, text):
                wanted = (shape.extra_json_schema or {}).get("description", pattern)
                raise Invalid(f'"{text[:80]}" is not {wanted}.')
            return _fit(shape.type, text, depth)
        case inspect.Metadata(), _:
            return _fit(shape.type, value, depth)
        case inspect.UnionType(), _:
            return _fit(_choose(shape, value), value, depth)
        case inspect.StructType(), dict():
            return _build(shape, value, depth)
        case inspect.ListType(item_type=inner), list():
            _check_length(shape, value)
            return [_under(f"[{index}]", inner, item, depth) for index, item in enumerate(value)]
        case inspect.DictType(key_type=keys, value_type=inner), dict():
            _check_length(shape, value)
            return {_fit(keys, key, depth): _under(key, inner, item, depth) for key, item in value.items()}
    return fit_scalar(shape, value)


def _under(field: str, shape: inspect.Type, value: object, depth: int) -> Any:
    with within(field):
        return _fit(shape, value, depth + 1)


def _check_length(shape: inspect.Type, items: list[Any] | dict[Any, Any]) -> None:
    if len(items) < (least := getattr(shape, "min_length", None) or 0):
        raise Invalid(f"needs at least {counted(least, 'item')}.")
    if len(items) > (most := getattr(shape, "max_length", None) or math.inf):
        raise Invalid(f"has {len(items):,} items. The limit is {most:,}.")


def _bare(shape: inspect.Type) -> inspect.Type:
    return shape.type if isinstance(shape, inspect.Metadata) else shape


def _choose(union: inspect.UnionType, value: object) -> inspect.Type:
    """The member of a union that the user meant, so that errors speak of that one."""
    if value is None and union.includes_none:
        return inspect.NoneType()
    members = [member for member in union.types if not isinstance(member, inspect.NoneType)]
    tagged = {member.tag: member for member in members if isinstance(member, inspect.StructType)}
    if isinstance(value, dict) and len(tagged) > 1:
        field = str(next(iter(tagged.values())).tag_field)
        if (tag := plain(str(value.get(field) or ""))) not in tagged:
            problem = f'"{tag}" is unknown.' if tag else "is required."
            raise Invalid(f"{problem} {suggestion(tag, map(str, tagged))}", field)
        return tagged[tag]
    typed = value.value if isinstance(value, Bare) else value
    natural: dict[type, tuple[type, ...]] = {
        dict: (inspect.StructType, inspect.DictType),
        list: (inspect.ListType,),
        bool: (inspect.BoolType,),
        int: (inspect.IntType, inspect.FloatType),
        float: (inspect.FloatType,),
    }
    for wanted in (natural.get(type(typed), ()), (inspect.StrType,)):
        for member in members:
            if isinstance(_bare(member), wanted):
                return member
    return members[0]


def _build(shape: inspect.StructType, data: dict[Any, Any], depth: int) -> Any:
    fields = {field.encode_name: field for field in shape.fields}
    given = {}
    for key, value in data.items():
        if key == shape.tag_field and value == shape.tag:
            continue
        if key not in fields:
            raise Invalid(f"unknown key. {suggestion(str(key), fields)}", plain(str(key)))
        field = fields[key]
        # An empty YAML key, like a JSON null, means the default unless null has a meaning of its own.
        if value is not None or getattr(field.type, "includes_none", False):
            given[field.name] = _under(key, field.type, value, depth)
    for key, field in fields.items():
        if field.required and field.name not in given:
            raise Invalid("is required.", key)
    return shape.cls(**given)
