"""Lists come a page at a time. A cursor stays right while rows are added."""

from collections.abc import Callable
from typing import Annotated, Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from msgspec import Meta, Struct
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination

from everdict.api.endpoints import Call
from everdict.errors import Invalid
from everdict.specs import Spec

T = TypeVar("T")
M = TypeVar("M", bound=Model)


class Paging(Spec):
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
    show: Callable[[list[M]], Any],
    order: str = "-pk",
    **filters: object,
) -> Page[Any]:
    """`show` renders all the rows of a page. `filters` are lookups, and unset ones are left out."""
    rows = rows.filter(**{lookup: value for lookup, value in filters.items() if value not in (None, [])})
    pages = CursorPagination()
    pages.ordering, pages.page_size = (order,), query.limit
    try:
        found = pages.paginate_queryset(rows, call.request) or []
    except (NotFound, ValidationError, ValueError):
        raise Invalid("is not one that this list gave out. Follow `next`.", "cursor") from None
    return Page(list(show(found)), pages.get_next_link())
