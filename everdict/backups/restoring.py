"""Puts a backup in the place of this installation's data, all of it or none."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

import msgspec
from django.apps import apps
from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, connection, transaction
from django.utils import timezone

from everdict import database, home
from everdict.backups import homes, manifest, rows, schema
from everdict.backups.manifest import Manifest
from everdict.errors import Conflict, Invalid
from everdict.workspaces import vault
from everdict.workspaces.models import Owned


def restore(path: Path, *, replace: bool, guard: Callable[[], None]) -> tuple[Manifest, Path | None]:
    """`guard` may refuse once there are tables to look at. Also gives where the old agents' homes went."""
    with _reading(path) as archive, home.exclusive(settings.HOME):
        contents = msgspec.json.decode(archive.read(manifest.NAME), type=Manifest)
        tables = schema.tables(contents.migrations)
        if not database.is_migrated():
            call_command("migrate", verbosity=0, skip_checks=True)
        guard()
        if not replace and _in_use():
            raise Conflict(
                "this installation has data of its own. Add --replace to lose it, or use a new one."
            )
        with TemporaryDirectory(dir=settings.HOME, prefix="restoring-") as scratch:
            unpacked = homes.unpack(archive, contents.links, Path(scratch))
            _replace_rows(archive, contents, tables)
            return contents, _swap(unpacked)


@contextmanager
def _reading(path: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(path) as archive:
            yield archive
    except (BadZipFile, zlib.error, KeyError, msgspec.DecodeError) as error:
        raise Invalid(f"{path} is damaged or is no Everdict backup, so nothing changed: {error}") from None
    except (DataError, IntegrityError) as error:
        raise Invalid(f"the database refused a row of {path}, so nothing changed: {error}") from None
    except OSError as error:
        raise Invalid(f"{error.filename or path}: {error.strerror}.") from None


def _in_use() -> bool:
    models = [get_user_model(), *(model for model in apps.get_models() if issubclass(model, Owned))]
    return any(model._default_manager.exists() for model in models)


def _replace_rows(archive: ZipFile, contents: Manifest, tables: dict[str, rows.Model]) -> None:
    reseal = _resealing(contents.secret_key)
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        present = connection.introspection.django_table_names(only_existing=True)
        for statement in connection.ops.sql_flush(no_style(), present, reset_sequences=True):
            cursor.execute(statement)
        with schema.wound_back(contents.migrations):
            for name, listing in contents.tables.items():
                with archive.open(manifest.member(name)) as file:
                    rows.load(tables[name], listing.columns, file, reseal)
            connection.check_constraints()
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                cursor.execute(statement)
        emit_post_migrate_signal(0, False, connection.alias)
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def _resealing(old_key: str) -> Callable[[str], str]:
    """Every process of a cluster is given its key from outside, so the secrets move to the key in use."""
    from cryptography.fernet import InvalidToken, MultiFernet

    keys = MultiFernet([vault.cipher(settings.SECRET_KEY), vault.cipher(old_key)])

    def reseal(token: str) -> str:
        try:
            return keys.rotate(token).decode()
        except InvalidToken:
            return token  # It is empty, or was unreadable before too.

    return reseal


def _swap(unpacked: Path) -> Path | None:
    """People write chores by hand, so the homes that were here are kept."""
    place, kept = settings.HOME / homes.FOLDER, None
    if place.exists():
        kept = place.rename(f"{place}-before-{timezone.now():%Y%m%d-%H%M%S-%f}")
    if any(unpacked.iterdir()):
        unpacked.rename(place)
    return kept
