"""Finds the Python function that a definition names, and fingerprints the code."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec

from everdict.errors import Halt, Invalid

Target = Annotated[
    str,
    msgspec.Meta(
        pattern=r"^(.+\.py|\w+(\.\w+)*):\w+(\.\w+)*$(?!\n)",
        description="file.py:function or package.module:function",
    ),
]


def fingerprint(files: Iterable[Path]) -> str:
    """A digest of the files' content, the same for a checkout with Windows line ends. Empty for no files."""
    try:
        contents = [file.read_bytes().replace(b"\r\n", b"\n") for file in files]
    except OSError as error:
        raise Invalid(f"{error.filename} cannot be read: {error.strerror}. Check the path.") from None
    return hashlib.blake2b(b"\0".join(contents), digest_size=12).hexdigest() if contents else ""


def require_unchanged(files: Iterable[Path], pinned: str) -> None:
    if pinned and fingerprint(files := list(files)) != pinned:
        names = ", ".join(map(str, files)) or "Its code"
        raise Invalid(f"{names} changed after this version was registered. Apply the project file again.")


@contextmanager
def halting() -> Iterator[None]:
    """What would have been bad input at registration stops the run when it is met later."""
    try:
        yield
    except Invalid as refusal:
        raise Halt(str(refusal)) from None


class Function(msgspec.Struct, frozen=True):
    target: str
    folder: Path
    venv: str | None = None
    pinned: str = ""

    @property
    def source(self) -> str:
        return self.target.rpartition(":")[0]

    @property
    def name(self) -> str:
        return self.target.rpartition(":")[2]

    def files(self) -> list[Path]:
        """The file that defines it. An installed module has none in the project."""
        if self.source.endswith(".py"):
            return [self.folder / self.source]
        stem = self.folder.joinpath(*self.source.split("."))
        return [file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()][:1]

    def interpreter(self) -> Path:
        if self.venv is None:
            return Path(sys.executable)
        # Not resolved: following the link would leave the virtual environment.
        python = self.folder / Path(self.venv).expanduser() / "bin" / "python"
        if not python.is_file():
            raise Invalid(f"{python} does not exist. Name the folder of a virtual environment.", "venv")
        return python

    def inspect(self) -> str:
        """Check what can be checked without running it, and give the fingerprint of its code."""
        self.interpreter()
        return fingerprint(self.files())
