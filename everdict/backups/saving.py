"""Makes a backup, without holding up the service."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from everdict.backups import homes, manifest, rows, schema
from everdict.backups.manifest import Listing, Manifest
from everdict.errors import Conflict, Invalid


def back_up(path: Path) -> Manifest:
    """The file appears only once it is whole, and only its owner can read it."""
    if path.exists():
        raise Conflict(f"{path} exists. Choose another name, or delete it first.")
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            draft = Path(file.name).resolve()
            try:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
                    contents = _fill(archive, draft)
                file.flush()
                os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"no backup was made: {error.filename or path}: {error.strerror}.") from None
    return contents


def _fill(archive: ZipFile, draft: Path) -> Manifest:
    tables = {}
    with _snapshot():
        made_at = timezone.now()
        if not (migrations := schema.applied()):
            raise Invalid(
                "there is no installation here to back up. Check EVERDICT_HOME and EVERDICT_DATABASE_URL."
            )
        for name, model in schema.tables(migrations).items():
            with archive.open(manifest.member(name), "w", force_zip64=True) as file:
                tables[name] = Listing(rows.columns(model), rows.dump(model, file))
    files, links = homes.pack(settings.HOME, archive, without=draft)
    contents = Manifest(1, made_at, settings.SECRET_KEY, migrations, tables, files, links)
    archive.writestr(manifest.NAME, msgspec.json.encode(contents))
    return contents


@contextmanager
def _snapshot() -> Iterator[None]:
    """All reads see one moment."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the one write lock.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                yield
