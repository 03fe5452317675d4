"""The tool `shell`. Grants do not confine it, which is why only the operator can turn it on."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from chores.tools.places import locate
from chores.tools.tool import Reach, Tool, described
from everdict.children import process
from everdict.errors import Invalid, Outage
from everdict.specs import Spec

MAX_PRINTED_BYTES = 1_000_000


class Shelling(Spec):
    command: Annotated[str, described("A command for /bin/sh", min_length=1, max_length=30_000)]
    path: Annotated[str, described("Where to run it, such as repo://. By default an empty directory")] = ""
    timeout: Annotated[float, described("Seconds", gt=0, le=3600)] = 120


async def _shell(shelling: Shelling, reach: Reach) -> str:
    with TemporaryDirectory(prefix="everdict-", ignore_cleanup_errors=True) as scratch:
        try:
            finished = await process.run(
                ["/bin/sh", "-c", "--", shelling.command],
                cwd=locate(shelling.path, reach).path if shelling.path else Path(scratch),
                timeout=shelling.timeout,
                limit=MAX_PRINTED_BYTES,
            )
        except Outage as error:
            raise Invalid(str(error)) from None
    printed = finished.stdout + finished.stderr
    if finished.failure:
        raise Invalid(f"The command {finished.failure}.\n{printed}")
    return printed


SHELL = Tool(
    "shell",
    "Run a shell command and return what it printed.",
    Shelling,
    _shell,
    offered=lambda reach: reach.shell,
)
