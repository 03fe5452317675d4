"""Hands out a workspace's secrets and the host's variables, and remembers to scrub them."""

import os

from everdict.errors import Halt
from everdict.redaction import Redactor
from everdict.workspaces import vault
from everdict.workspaces.models import Workspace


class Keyring(Redactor):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace

    def secret(self, name: str) -> str:
        return self.remember(vault.reveal(self.workspace, name))

    def env(self, name: str) -> str:
        if not (value := os.environ.get(name)):
            raise Halt(f"the environment variable {name} is not set. Set it where Everdict runs.")
        return self.remember(value)
