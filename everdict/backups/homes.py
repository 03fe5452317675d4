"""The agents' homes, into an archive and out again."""

import os
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

FOLDER = "agents"


def pack(home: Path, archive: ZipFile, *, without: Path) -> tuple[int, dict[str, str]]:
    """Gives the number of files, and the links. A link may lead anywhere, so it is never followed."""
    files, links = 0, {}
    for folder, folders, names in os.walk(home / FOLDER, onerror=_unless_gone):
        for path in (Path(folder, name) for name in (*folders, *names)):
            member = path.relative_to(home).as_posix()
            with suppress(FileNotFoundError):
                if path.is_symlink():
                    links[member] = str(path.readlink())
                elif path.is_dir() or (path.is_file() and path != without):
                    archive.write(path, member)
                    files += path.is_file()
    return files, links


def unpack(archive: ZipFile, links: dict[str, str], into: Path) -> Path:
    """Gives the folder that holds the homes."""
    (into / FOLDER).mkdir()
    for member in archive.infolist():
        if member.filename.startswith(f"{FOLDER}/"):
            path = Path(archive.extract(member, into))
            mode = member.external_attr >> 16 & 0o777
            path.chmod(mode | 0o700 if member.is_dir() else mode)
    for name, target in links.items():
        if (into / name).parent.resolve().is_relative_to(into):
            (into / name).symlink_to(target)
    return into / FOLDER


def _unless_gone(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
