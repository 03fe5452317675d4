"""A command as a user writes it: words with {{placeholders}}, and paths relative to the project."""

import os
import re
import shlex
import shutil
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from everdict.children.environment import Variables, search_path
from everdict.children.functions import halting, require_unchanged
from everdict.children.process import Finished, run
from everdict.errors import Invalid, suggestion

SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".R")

_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_OPERATORS = ("|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1")


def split(written: str | list[str], known: Sequence[str]) -> list[str]:
    """The command's words. Placeholders are filled only after this, so a value never becomes two words."""
    words = _split_text(written) if isinstance(written, str) else written
    if not words or not words[0] or "{{" in words[0].removeprefix("{{project}}"):
        raise Invalid("must start with the program to run.")
    for name in _PLACEHOLDER.findall(" ".join(words)):
        if name not in (names := [*known, "project"]):
            raise Invalid(f"{{{{{name}}}}} is unknown. {suggestion(name, names)}")
    for index, word in enumerate(words[2:], 2):
        in_shell = any(Path(earlier).name in _SHELLS for earlier in words[: index - 1])
        is_script = in_shell and re.fullmatch(r"-[a-z]*c", words[index - 1])
        if is_script and set(_PLACEHOLDER.findall(word)) - {"trial", "project"}:
            raise Invalid(
                "a shell would run a placeholder's text as code. Pass it as an argument: "
                """sh -c 'my-agent "$1"' sh {{task}}"""
            )
    return words


def _split_text(written: str) -> list[str]:
    try:
        words = shlex.split(_PLACEHOLDER.sub(r"{{\1}}", written))
    except ValueError as error:
        raise Invalid(f"cannot be split into words: {error}. Check its quotes.") from None
    if operator := next((word for word in words if word in _OPERATORS), None):
        raise Invalid(
            f'"{operator}" needs a shell, and none is used. Put the command in a script, '
            "or write it as a list if that is a plain argument."
        )
    return words


class Command(Struct, frozen=True):
    words: list[str]
    folder: Path
    paths: dict[int, Path]  # The words that name something in the project, by position.
    program: str
    fingerprint: str = ""

    @classmethod
    def find(cls, words: list[str], folder: Path, variables: Variables, *, installed: bool = True) -> Self:
        """Unless it must be `installed`, a program that would come from PATH need not be there yet."""
        first = words[0].replace("{{project}}", str(folder))
        local = folder / Path(first).expanduser()
        path = own if isinstance(own := variables.get("PATH"), str) else search_path()
        program = (None if "/" in first else shutil.which(first, path=path)) or shutil.which(local)
        if not (program or installed or "/" in first or "." in first or local.exists()):
            program = first
        if not program:
            problem = (
                "is not executable. Run chmod +x on it" if _names(folder, str(local)) else "was not found"
            )
            raise Invalid(f'"{first}" {problem}. Programs are looked for on PATH and in {folder}.', "command")
        paths = {index: folder / word for index, word in enumerate(words) if index and _names(folder, word)}
        return cls(words, folder, paths, str(Path(program).absolute()))

    @classmethod
    def pinned(cls, words: list[str], folder: Path, variables: Variables, fingerprint: str) -> Self:
        """Find it again on the host that is to run it."""
        with halting():
            return replace(cls.find(words, folder, variables), fingerprint=fingerprint)

    def mentions(self, name: str) -> bool:
        return any(name in _PLACEHOLDER.findall(word) for word in self.words)

    def scripts(self) -> list[Path]:
        """Its code. Other files are left out: a log that it appends to must not make a new version."""
        named = [Path(self.program), *self.paths.values()]
        return [path for path in named if path.suffix in SCRIPT_SUFFIXES and not path.is_dir()]

    async def run(
        self,
        values: Mapping[str, object],
        *,
        starting_files: Container[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: str,
        timeout: float,
        limit: int,
    ) -> Finished:
        # Each run reads the script anew, so an edit halfway would mix two versions in one result.
        with halting():
            require_unchanged(self.scripts(), self.fingerprint)
        if Path(self.program).name.startswith("python") and "-m" in self.words:
            # `python -m agent` looks in the working folder, which is no longer the project.
            env = {"PYTHONPATH": str(self.folder), **env}
        argv = self._fill(values, starting_files)
        return await run(argv, cwd=cwd, env=env, stdin=stdin, timeout=timeout, limit=limit)

    def _fill(self, values: Mapping[str, object], starting_files: Container[str]) -> list[str]:
        """The arguments for one trial, whose starting files outrank the project's of the same name."""
        values = {**values, "project": self.folder}
        argv = [self.program]
        for index, word in enumerate(self.words[1:], 1):
            if index in self.paths and word.removeprefix("./") not in starting_files:
                argv.append(str(self.paths[index]))
            else:
                argv.append(_PLACEHOLDER.sub(lambda match: str(values[match[1]]), word))
        return argv


def _names(folder: Path, word: str) -> bool:
    """A bare word, like `test` in `npm test`, is not a path even if the project has such a folder."""
    # Unlike Path.exists, this answers False for a word that is too long to be a file name.
    if not os.access(folder / word, os.F_OK):
        return False
    return "/" in word.rstrip("/") or ("." in word and (folder / word).is_file())
