"""A fresh folder for each trial, holding the case's starting files."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from everdict.errors import Invalid, Outage


def check_names(files: Mapping[str, str]) -> None:
    paths: dict[PurePosixPath, str] = {}
    for name in files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or name.endswith("/"):
            raise Invalid(f'"{name}" is not a file inside the trial\'s folder. Use a relative name.', "files")
        if paths.setdefault(path, name) != name:
            raise Invalid(f'"{name}" and "{paths[path]}" are the same file. Keep one.', "files")
    for path, name in paths.items():
        if clash := next((paths[parent] for parent in path.parents if parent in paths), None):
            raise Invalid(f'"{clash}" is a file, so it cannot hold "{name}". Rename one.', "files")


@contextmanager
def trial_folder(files: Mapping[str, str]) -> Iterator[Path]:
    """Removed afterwards with all that the agent left in it. Raises `Outage` if it cannot be made."""
    check_names(files)
    try:
        scratch = TemporaryDirectory(prefix="everdict-trial-", ignore_cleanup_errors=True)
    except OSError as error:
        raise Outage(f"The trial's folder could not be made: {error}.") from None
    with scratch as name:
        folder = Path(name).resolve()
        for file, text in files.items():
            _write(folder / file, text)
        yield folder


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    except OSError as error:
        raise Outage(f"A starting file could not be written: {error}.") from None
