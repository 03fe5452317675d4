"""The folder that holds an installation's database, key and agent homes."""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def create(location: str) -> Path:
    home = Path(location).expanduser().resolve()
    with _creating(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


@contextmanager
def _creating(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImproperlyConfigured(
            f"cannot create {path}: {error.strerror}. Set EVERDICT_HOME to a folder you can write to."
        ) from None


@contextmanager
def exclusive(home: Path) -> Iterator[None]:
    """Keep other processes from setting up the same home at the same time."""
    with (home / "setup.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        with _creating(path), exclusive(home):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                with draft.open("w") as file:
                    print(secrets.token_urlsafe(48), file=file, flush=True)
                    fsync(file.fileno())
                draft.replace(path)
    return path.read_text().strip()
