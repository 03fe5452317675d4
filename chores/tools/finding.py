"""The tools `glob` and `search`. Neither follows a symbolic link, so neither can be led out of a grant."""

import time
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from typing import Annotated

from chores.tools.files import Address, file_tool, has_grants, text_of
from chores.tools.places import Place, locate
from chores.tools.tool import Reach, Tool, described
from everdict.errors import Invalid
from everdict.specs import Spec
from everdict.specs.expressions import compiled

MAX_MATCHES = 500
MAX_ROW = 300

_SKIPPED = frozenset((".git", ".venv", "node_modules", "__pycache__"))


class Globbing(Spec):
    pattern: Annotated[str, described("Such as repo://**/*.md. Takes *, ?, [abc] and **", max_length=1000)]


class Searching(Spec):
    pattern: Annotated[str, described("A regular expression", min_length=1, max_length=1000)]
    path: Address
    files: Annotated[str, described("Only files whose name matches, such as *.md", max_length=1000)] = "*"


def _glob(globbing: Globbing, reach: Reach) -> str:
    grant, separator, inside = globbing.pattern.partition("://")
    parts = inside.split("/")
    fixed = next((n for n, part in enumerate(parts) if set(part) & set("*?[{")), len(parts))
    start = locate(grant + separator + "/".join(parts[:fixed]), reach)
    found = _walk(start, [part for part in parts[fixed:] if part], time.monotonic() + reach.seconds)
    return _report(place.address for place in found)


def _search(searching: Searching, reach: Reach) -> str:
    return _report(_matching_rows(searching, locate(searching.path, reach), time.monotonic() + reach.seconds))


def _matching_rows(searching: Searching, start: Place, deadline: float) -> Iterator[str]:
    if "\n" in searching.pattern:
        raise Invalid("spans lines, but each line is searched by itself.", "pattern")
    pattern = compiled(searching.pattern, "pattern")
    start.path.stat()
    for place in _walk(start, ["**", searching.files] if start.path.is_dir() else [], deadline):
        try:
            text = text_of(place)
        except (Invalid, OSError):
            if place is start:
                raise
            continue
        for number, row in enumerate(text.removesuffix("\n").split("\n"), 1):
            if match := pattern.search(row.removesuffix("\r"), timeout=_left(deadline), concurrent=True):
                shown = row[max(match.start() - MAX_ROW // 2, 0) :][:MAX_ROW]
                yield f"{place.address}:{number}: {shown.rstrip()}"


def _walk(start: Place, parts: list[str], deadline: float) -> Iterator[Place]:
    """Each place carries the positions in `parts` that its path can have reached, so it is visited once."""
    if any("{" in part for part in parts):
        raise Invalid("{a,b} is not supported. Make one call for each alternative.")
    stack = [(start, {0}, start.path.is_dir())] if start.path.exists() else []
    while stack:
        place, reached, is_directory = stack.pop()
        for position, part in enumerate(parts):
            if part == "**" and position in reached:
                reached.add(position + 1)
        if len(parts) in reached:
            yield place
        if not is_directory or not (reached := reached - {len(parts)}):
            continue
        below = []
        with suppress(PermissionError, FileNotFoundError):
            for child, entry in place.children():
                _left(deadline)
                if after := _advance(reached, parts, entry.name):
                    below.append((child, after, entry.is_dir(follow_symlinks=False)))
        stack += reversed(below)


def _advance(reached: set[int], parts: list[str], name: str) -> set[int]:
    staying = {n for n in reached if parts[n] == "**" and name not in _SKIPPED}
    return staying | {n + 1 for n in reached if parts[n] != "**" and fnmatchcase(name, parts[n])}


def _left(deadline: float) -> float:
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left


def _report(rows: Iterator[str]) -> str:
    try:
        found = list(islice(rows, MAX_MATCHES + 1))
    except TimeoutError:
        raise Invalid("took too long. Narrow the path or simplify the pattern.") from None
    if len(found) > MAX_MATCHES:
        found[-1] = f"[Stopped after {MAX_MATCHES} matches. Narrow the pattern to see the rest.]"
    return "\n".join(found) or "Nothing matches."


_SKIPS = f"Skips {', '.join(sorted(_SKIPPED))} unless the path names them."
GLOB = Tool(
    "glob", f"Find files by name. {_SKIPS}", Globbing, file_tool(_glob), read_only=True, offered=has_grants
)
SEARCH = Tool(
    "search",
    f"Find matching lines in a file, or in all text files under a directory. {_SKIPS}",
    Searching,
    file_tool(_search),
    read_only=True,
    offered=has_grants,
)
