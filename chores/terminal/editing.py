"""The actions `chore new`, `chore edit` and `chore delete`."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from chores import authoring, listing
from chores.agents.section import open_agent
from chores.definitions.home import check_name, read_text
from chores.models import Agent
from chores.terminal.console import Console
from everdict.errors import Conflict, Invalid, Refusal

TEMPLATE = """---
# title: Check documentation links
# schedule: FREQ=DAILY;BYHOUR=9
---

"""


def new(console: Console) -> None:
    check_name(console.given.name)
    _write(console, open_agent(console.actor, console.given.agent), exists=False)


def edit(console: Console) -> None:
    _write(console, console.agent(), exists=True)


def delete(console: Console) -> None:
    authoring.delete(console.actor, console.agent(), name := console.given.name)
    console.command.show({"deleted": name}, [f"Deleted {name}. Its history stays."])


def _write(console: Console, agent: Agent, *, exists: bool) -> None:
    name = console.given.name
    path = authoring.file_of(console.actor, agent, name, exists=exists)
    before = _bytes(path) if exists else TEMPLATE.encode()
    draft: Path = console.given.file or _edited(path.name, before)
    try:
        if exists and _bytes(path) != before:
            raise Conflict(f"{path} was changed in the meantime.")
        chore = authoring.save(console.actor, agent, name, read_text(draft), exists=exists)
    except Refusal as refusal:
        refusal.source = str(draft)
        if not console.given.file:
            again = f"everdict agent {agent} chore {'edit' if exists else 'new'} {name} --file {draft}"
            refusal.message += f" Nothing was saved. Mend the draft, and then: {again}"
        raise
    if not console.given.file:
        shutil.rmtree(draft.parent)
    shown = listing.show(chore)
    console.command.show(shown, [f"Saved {path}. It is {shown.status}."])
    if shown.status in ("pending", "scheduled", "waiting"):
        console.mention_obstacle("chore")


def _edited(name: str, content: bytes) -> Path:
    """The draft lies outside the home, where nothing can run it."""
    draft = Path(tempfile.mkdtemp(prefix="everdict-"), name)
    draft.write_bytes(content)
    editor = os.environ.get("EDITOR") or os.environ.get("VISUAL") or "vi"
    # As with git, $EDITOR may hold arguments.
    if code := subprocess.call(["/bin/sh", "-c", f'{editor} "$@"', "editor", draft]):
        kept = f"The draft is {draft}."
        if _bytes(draft) == content:
            shutil.rmtree(draft.parent)
            kept = "Set EDITOR, or pass --file."
        raise Invalid(f'the editor "{editor}" exited with {code}, so nothing was saved. {kept}')
    return draft


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
