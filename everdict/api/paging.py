"""Lists come a page at a time. A cursor stays right while rows are added."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from msgspec import Meta, Struct
from rest_framework.utils.urls import replace_query_param

from everdict import specs
from everdict.api.endpoints import Call
from everdict.errors import Invalid

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class Paging(specs.Spec):
    """A list's query. Subclasses add its filters."""

    cursor: Annotated[str, Meta(description="Taken from `next`.")] = ""
    limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class Page(Struct, Generic[T]):
    """`next` is the address of the following page, or null on the last."""

    results: list[T]
    next: str | None = None


def page(
    call: Call,
    query: Paging,
    rows: QuerySet[M],
    show: Callable[[list[M]], Iterable[Any]],
    order: str = "-pk",
    **filters: object,
) -> Page[Any]:
    """`show` renders all the rows of a page. `filters` are lookups, and unset ones are left out.

    DRF's own cursor loses its way among more than 1,000 rows that tie, such as the trials of one case.
    """
    columns = list(dict.fromkeys((order, "-pk" if order.startswith("-") else "pk")))
    rows = rows.filter(**{lookup: value for lookup, value in filters.items() if value not in (None, [])})
    found = list(_after(rows, columns, query.cursor).order_by(*columns)[: query.limit + 1])
    following = None
    if len(found) > query.limit:
        found.pop()
        last = [str(getattr(found[-1], column.lstrip("-"))) for column in columns]
        cursor = urlsafe_b64encode(msgspec.json.encode(last)).decode()
        following = replace_query_param(call.request.build_absolute_uri(), "cursor", cursor)
    return Page(list(show(found)), following)


def _after(rows: QuerySet[M], columns: list[str], cursor: str) -> QuerySet[M]:
    if not cursor:
        return rows
    beyond = "lt" if columns[0].startswith("-") else "gt"
    try:
        values = specs.parse(list[str], msgspec.json.decode(urlsafe_b64decode(cursor)))
        last = dict(zip((column.lstrip("-") for column in columns), values, strict=True))
        later = Q(*((f"{name}__{beyond}", value) for name, value in last.items()), _connector=Q.OR)
        return rows.filter(later, **{f"{next(iter(last))}__{beyond}e": values[0]})
    except (Invalid, ValidationError, ValueError, RecursionError):
        raise Invalid("is not one that this list gave out. Follow `next`.", "cursor") from None
