"""A child sees a scrubbed environment, plus what its definition names."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec

from everdict.errors import Invalid
from everdict.specs import Id, Spec
from everdict.supplies import Supplies

INHERITED = (
    *("HOME", "USER", "LOGNAME", "TMPDIR", "TZ"),
    *("LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)

Name = Annotated[
    str, msgspec.Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$(?!\n)", description="an environment variable's name")
]


class Borrowed(Spec):
    """A value that is looked up when the child starts, so that no definition holds it."""

    secret: Id | None = None
    env: Name | None = None

    def __post_init__(self) -> None:
        if (self.secret is None) == (self.env is None):
            raise Invalid("needs either secret or env.")


Variables = dict[Name, str | Borrowed]


def secret_names(variables: Variables) -> list[str]:
    return [value.secret for value in variables.values() if isinstance(value, Borrowed) and value.secret]


def host_names(variables: Variables) -> list[str]:
    return [value.env for value in variables.values() if isinstance(value, Borrowed) and value.env]


def resolve(variables: Variables, supplies: Supplies) -> dict[str, str]:
    def read(value: str | Borrowed) -> str:
        if isinstance(value, str):
            return value
        return supplies.secret(value.secret) if value.secret else supplies.env(str(value.env))

    return {name: read(value) for name, value in variables.items()}


def search_path() -> str:
    """Our own interpreter's folder comes last, so that `python` exists where nothing was activated."""
    return os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])


def scrubbed(named: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return {"PATH": search_path(), **inherited, **named}
