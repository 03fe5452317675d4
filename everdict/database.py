"""Readies the database for a command, and writes rows faster than the ORM does."""

from collections.abc import Iterable, Sequence, Set
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count, islice, repeat
from pathlib import Path
from typing import Any

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection, models
from django.db.models.functions import Cast

from everdict import home

Row = tuple[Any, ...]


def prepare() -> None:
    """Migrate an embedded installation. A cluster has a step of its own for that."""
    with home.exclusive(settings.HOME):
        if is_migrated():
            return
        if settings.CLUSTER:
            raise ImproperlyConfigured("the database is not up to date. Run `everdict migrate` first.")
        call_command("migrate", verbosity=0, skip_checks=True)


def is_migrated() -> bool:
    """Compares file names, since loading the migration graph would slow every command."""
    with connection.cursor() as cursor:
        try:
            cursor.execute("SELECT app, name FROM django_migrations")
        except DatabaseError:
            return False
        applied = set(cursor.fetchall())
    return all(
        (app.label, file.stem) in applied
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    )


def among(column: str, ids: Set[int]) -> models.Q:
    """A filter for these ids. They mostly follow one another, and a range is far quicker to compile."""
    if ids and max(ids) - min(ids) < len(ids):
        return models.Q(**{f"{column}__gte": min(ids), f"{column}__lte": max(ids)})
    return models.Q(**{f"{column}__in": ids})


def as_text(column: str) -> Cast:
    """A JSON column undecoded, for msgspec to read several times as fast as Django does."""
    return Cast(column, models.TextField())


def json_text(value: object) -> str:
    """The form in which a `Table` takes a JSON column."""
    return msgspec.json.encode(value).decode()


@dataclass(frozen=True, eq=False)
class Table:
    """Multi-row inserts of values that are already in the database's form.

    With `update`, a row whose first `key` columns are taken changes those columns instead.
    """

    model: type[models.Model]
    columns: Sequence[str]
    key: int = 0
    update: Sequence[str] = ()

    def write(self, rows: Iterable[Row]) -> None:
        # PostgreSQL refuses to touch one row twice in a statement, so the last version wins here.
        remaining = iter({row[: self.key]: row for row in rows}.values() if self.update else rows)
        connection.ensure_connection()
        with connection.wrap_database_errors, closing(_cursor()) as cursor:
            while batch := list(islice(remaining, 500)):
                cursor.execute(_insert(self, len(batch)), list(chain.from_iterable(batch)))


def _cursor() -> Any:
    if connection.vendor == "sqlite":
        return connection.connection.cursor()
    from psycopg import RawCursor

    # Django's own cursor quotes each value into the statement, for the server to parse out again.
    return RawCursor(connection.connection)


@lru_cache(maxsize=512)
def _insert(table: Table, rows: int) -> str:
    names = [f'"{column}"' for column in table.columns]
    marks = repeat("?") if connection.vendor == "sqlite" else map("${}".format, count(1))
    values = ",".join(f"({','.join(islice(marks, len(names)))})" for _ in range(rows))
    changes = ",".join(f'"{column}"=excluded."{column}"' for column in table.update)
    conflict = f" ON CONFLICT ({','.join(names[: table.key])}) DO UPDATE SET {changes}" if changes else ""
    return f"INSERT INTO {table.model._meta.db_table} ({','.join(names)}) VALUES {values}{conflict}"
