"""What the harnesses that run the user's code have in common."""

from typing import ClassVar

from evaluation.harnesses.base import Harness
from everdict.children.environment import Variables, host_names, secret_names


class CodeHarness(Harness):
    """`locate` fills in `folder`, where relative paths start, and `fingerprint`, a digest of the code."""

    runs_code: ClassVar[bool] = True

    env: Variables = {}
    folder: str = ""
    fingerprint: str = ""

    def secrets(self) -> list[str]:
        return secret_names(self.env)

    def variables(self) -> list[str]:
        return host_names(self.env)
