"""The tools `list`, `read` and `write`."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import Annotated

from chores.saving import replace_file
from chores.tools.places import Place, locate
from chores.tools.tool import MAX_OUTPUT, P, Reach, Tool, described
from everdict.errors import Forbidden, Invalid
from everdict.specs import Spec

MAX_FILE_BYTES = 20_000_000
MAX_WRITE = 1_000_000

Address = Annotated[
    str, described("A path in a granted directory, such as repo://docs/a.md", max_length=4096)
]


class Listing(Spec):
    path: Address


class Excerpt(Spec):
    path: Address
    line: Annotated[int, described("The line to start at", ge=1)] = 1


class Writing(Spec):
    path: Address
    content: Annotated[str, described("The file's whole new text", max_length=MAX_WRITE)]


def file_tool(run: Callable[[P, Reach], str]) -> Callable[[P, Reach], Awaitable[str]]:
    """Keeps disk work off the event loop, and the host's own paths out of error messages."""

    async def threaded(parameters: P, reach: Reach) -> str:
        try:
            return await asyncio.to_thread(run, parameters, reach)
        except OSError as error:
            raise Invalid(f"{error.strerror}.", "path") from None

    return threaded


def has_grants(reach: Reach) -> bool:
    return bool(reach.grants)


def text_of(place: Place) -> str:
    with place.open() as file:
        if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
            raise Invalid(f"{place.address} has {size:,} bytes. The limit is {MAX_FILE_BYTES:,}.")
        if b"\0" in (start := file.read(8192)):
            raise Invalid(f"{place.address} is not a text file.")
        return (start + file.read(MAX_FILE_BYTES)).decode("utf-8-sig", errors="replace")


def _list(listing: Listing, reach: Reach) -> str:
    children = locate(listing.path, reach).children()
    rows = [
        f"{child.address}/" if entry.is_dir(follow_symlinks=False) else child.address
        for child, entry in children
    ]
    return "\n".join(rows) or "The directory is empty."


def _read(excerpt: Excerpt, reach: Reach) -> str:
    rows = text_of(locate(excerpt.path, reach)).split("\n", excerpt.line - 1)
    if len(rows) < excerpt.line:
        raise Invalid(f"the file ends at line {len(rows):,}.", "line")
    return rows[-1]


def _write(writing: Writing, reach: Reach) -> str:
    place = locate(writing.path, reach)
    if not reach.grants[place.grant].writable:
        raise Forbidden(f"{place.grant}:// is read-only. Report the change that you would make.")
    # Git runs the hooks and commands named there, so this would be a shell by another name.
    if ".git" in map(str.lower, place.path.parts):
        raise Forbidden("nothing inside .git can be written.")
    if place.path.is_dir():
        raise Invalid(f"{place.address} is a directory. Name a file.")
    place.path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(place.path, writing.content)
    return f"Wrote {len(writing.content):,} characters to {place.address}."


LIST = Tool("list", "List a directory.", Listing, file_tool(_list), read_only=True, offered=has_grants)
READ = Tool(
    "read",
    f"Read a text file, up to {MAX_OUTPUT:,} characters at a time.",
    Excerpt,
    file_tool(_read),
    read_only=True,
    offered=has_grants,
)
WRITE = Tool(
    "write",
    "Create or replace a text file in a writable directory.",
    Writing,
    file_tool(_write),
    offered=lambda reach: any(grant.writable for grant in reach.grants.values()),
)
