"""A child sees a scrubbed environment, plus what its definition names."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from everdict.errors import Invalid
from everdict.specs import Id, Spec, Variable
from everdict.supplies import Supplies

INHERITED = (
    *("HOME", "USER", "LOGNAME", "TMPDIR", "TZ"),
    *("LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR"),
)


class Borrowed(Spec):
    """A value that is looked up when it is used, so that no definition holds it."""

    secret: Id | None = None
    env: Variable | None = None

    def __post_init__(self) -> None:
        if (self.secret is None) == (self.env is None):
            raise Invalid("needs either secret or env.")

    def reveal(self, supplies: Supplies) -> str:
        return supplies.secret(self.secret) if self.secret else supplies.env(str(self.env))


Variables = dict[Variable, str | Borrowed]


def secret_names(variables: Mapping[str, str | Borrowed]) -> list[str]:
    return [value.secret for value in variables.values() if isinstance(value, Borrowed) and value.secret]


def host_names(variables: Mapping[str, str | Borrowed]) -> list[str]:
    return [value.env for value in variables.values() if isinstance(value, Borrowed) and value.env]


def resolve(variables: Mapping[str, str | Borrowed], supplies: Supplies) -> dict[str, str]:
    return {name: it if isinstance(it, str) else it.reveal(supplies) for name, it in variables.items()}


def search_path() -> str:
    """Our own interpreter's folder comes last, so that `python` exists where nothing was activated."""
    return os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])


def scrubbed(named: Mapping[str, str]) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
    return {"PATH": search_path(), **inherited, **named}
