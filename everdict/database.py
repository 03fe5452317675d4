"""Readies the database for a command, and writes rows faster than the ORM does."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection, models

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
        head, values, tail = self._sql
        connection.ensure_connection()
        while batch := list(islice(remaining, 500)):
            with connection.wrap_database_errors:
                sql = head + ",".join([values] * len(batch)) + tail
                connection.connection.execute(sql, list(chain.from_iterable(batch)))

    @cached_property
    def _sql(self) -> tuple[str, str, str]:
        names = [f'"{column}"' for column in self.columns]
        mark = "?" if connection.vendor == "sqlite" else "%s"
        changes = ",".join(f'"{column}"=excluded."{column}"' for column in self.update)
        return (
            f"INSERT INTO {self.model._meta.db_table} ({','.join(names)}) VALUES ",
            f"({','.join([mark] * len(names))})",
            f" ON CONFLICT ({','.join(names[: self.key])}) DO UPDATE SET {changes}" if changes else "",
        )
