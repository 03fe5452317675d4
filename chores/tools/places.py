"""Turns `repo://docs/a.md` into a path that provably lies inside the directory grant `repo`."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from chores.tools.tool import Reach
from everdict.errors import Forbidden, Invalid, NotFound, suggestion

_Identity = tuple[int, int]


@dataclass(frozen=True)
class Place:
    """A path inside a grant, with every symbolic link resolved."""

    grant: str
    root: Path
    path: Path
    hidden: frozenset[_Identity]

    @property
    def address(self) -> str:
        inside = os.fsencode("/".join(self.parts)).decode(errors="replace")
        return f"{self.grant}://{inside}"

    @property
    def parts(self) -> tuple[str, ...]:
        return self.path.parts[len(self.root.parts) :]

    def open(self) -> BinaryIO:
        # Opening a pipe would otherwise wait for a writer for ever.
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Invalid(f"{self.address} is not a regular file. Use list for a directory.")
        return os.fdopen(descriptor, "rb")

    def children(self) -> Iterator[tuple["Place", os.DirEntry[str]]]:
        with os.scandir(self.path) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        for entry in entries:
            if _identity(entry.path) not in self.hidden:
                yield replace(self, path=self.path / entry.name), entry


def locate(address: str, reach: Reach) -> Place:
    name, separator, inside = address.strip().partition("://")
    if not separator or name not in reach.grants:
        known = suggestion(f"{name}://", (f"{grant}://" for grant in reach.grants))
        raise NotFound(
            f'"{address[:200]}" is in no granted directory. Paths look like NAME://docs/a.md. {known}'
        )
    root = Path(os.path.realpath(reach.grants[name].path))
    if not root.is_dir():
        raise NotFound(f"the directory granted as {name}:// is missing on this machine.")
    path = Path(os.path.realpath(root / inside))
    # At a loop of links `realpath` gives up and leaves the rest of the path unresolved.
    if not path.is_relative_to(root) or any(step.is_symlink() for step in (path, *path.parents)):
        raise Forbidden(
            f'"{address[:200]}" leads out of {name}://. Give a path relative to it, and inside it.'
        )
    # Identities, since a name can be spelled in another case or reached through another mount.
    hidden = frozenset(filter(None, (_identity(os.path.realpath(each)) for each in reach.hidden)))
    if any(_identity(step) in hidden for step in (path, *path.parents)):
        raise Forbidden(f'"{address[:200]}" is part of the service itself, which no tool may touch.')
    return Place(name, root, path, hidden)


def _identity(path: str | Path) -> _Identity | None:
    with suppress(OSError):
        status = os.lstat(path)
        return status.st_dev, status.st_ino
    return None
