"""Reads all the chores of an agent's home, again and again, parsing only the files that changed."""

import os
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from chores.definitions import inline
from chores.definitions.markdown import parse_markdown
from chores.definitions.spec import WHOLE_FILE, Definition, Flaw
from everdict import specs
from everdict.errors import Invalid

FOLDER = "chores"
MAX_FILE_BYTES = 1_000_000

# File times are coarse: a file written this recently can change again without its stamp changing.
_UNSETTLED_NS = 2_000_000_000
_NEAR_MISSES = (".md", ".md.txt", ".markdown")

_Stamp = tuple[int, int, int]


@dataclass(frozen=True)
class Reading:
    """A home at one moment. `problems` are the mistakes that belong to no one chore."""

    chores: dict[str, Definition] = field(default_factory=dict)
    problems: list[Definition] = field(default_factory=list)
    unreadable: tuple[str, ...] = ()

    def speaks_for(self, file: str) -> bool:
        """False when whatever `file` defined may still be there, unseen."""
        return not file.startswith(self.unreadable)


class Home:
    """Remembers what it has parsed, so that an idle file costs one `stat` per reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamps: dict[str, _Stamp | None] = {}
        self._parsed: dict[str, list[Definition]] = {}
        self._reading = Reading()

    def read(self) -> Reading:
        try:
            stamps = self._stamp_files()
        except OSError as error:
            problem = Definition("", FOLDER, WHOLE_FILE, error=f"cannot be read: {error.strerror}.")
            return Reading(problems=[problem], unreadable=(FOLDER, inline.FILE))
        if stamps != self._stamps:
            self._parsed = {
                file: self._parsed[file] if stamp == self._stamps.get(file) else _parse(self.path, file)
                for file, stamp in stamps.items()
            }
            self._reading = _gather(self._parsed)
            recently = time.time_ns() - _UNSETTLED_NS
            self._stamps = {file: stamp if stamp[2] < recently else None for file, stamp in stamps.items()}
        return self._reading

    def _stamp_files(self) -> dict[str, _Stamp]:
        stamps = {}
        with os.scandir(self.path) as entries:
            top = {entry.name: entry for entry in entries}
        if FOLDER in top:
            with os.scandir(top[FOLDER]) as entries:
                stamps = {
                    f"{FOLDER}/{entry.name}": _stamp(entry)
                    for entry in entries
                    if entry.name[0] not in ".~#" and entry.name.lower().endswith(_NEAR_MISSES)
                }
        if inline.FILE in top:
            stamps[inline.FILE] = _stamp(top[inline.FILE])
        return stamps


def check_name(name: str) -> str:
    return specs.parse(specs.Id, name)


def read_text(path: Path) -> str:
    try:
        if not stat.S_ISREG((status := path.stat()).st_mode):
            raise Invalid("is not a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise Invalid(f"has {status.st_size:,} bytes. The limit is {MAX_FILE_BYTES:,}.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Invalid(f"cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise Invalid("holds a NUL character. Save it as UTF-8 text.")
    return text


def _stamp(entry: os.DirEntry[str]) -> _Stamp:
    try:
        status = entry.stat()
    except OSError:
        return (0, 0, 0)
    return (status.st_ino, status.st_size, status.st_ctime_ns)


def _parse(home: Path, file: str) -> list[Definition]:
    name = ""
    try:
        if file == inline.FILE:
            return inline.parse_inline(read_text(home / file))
        if not file.endswith(".md"):
            raise Invalid("is ignored. Rename it to end in .md.")
        name = check_name(Path(file).stem)
        return [Definition(name, file, spec=parse_markdown(read_text(home / file)))]
    except Flaw as flaw:
        return [Definition(name, file, flaw.line, error=flaw.message)]
    except Invalid as refusal:
        printable = os.fsencode(file).decode(errors="replace")
        return [Definition(name, printable, WHOLE_FILE, error=refusal.message)]


def _gather(parsed: dict[str, list[Definition]]) -> Reading:
    # Inline chores come last, and so win.
    found = [each for file in sorted(parsed, key=lambda f: (f == inline.FILE, f)) for each in parsed[file]]
    blind = any(each.file == inline.FILE and each.line == WHOLE_FILE for each in found)
    return Reading(
        chores={each.name: each for each in found if each.name},
        problems=[each for each in found if not each.name],
        unreadable=(inline.FILE,) if blind else (),
    )
