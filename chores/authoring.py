"""Writes and deletes Markdown chores. A file is put in place only whole and valid, so no draft ever runs."""

import os
from pathlib import Path

import msgspec

from chores import occurrences, syncing
from chores.agents.section import make_home, require_voice
from chores.definitions import inline
from chores.definitions.home import FOLDER, check_name
from chores.definitions.markdown import parse_markdown
from chores.definitions.spec import ChoreSpec, Settings, check
from chores.models import Agent, Chore
from chores.saving import replace_file
from everdict.errors import Conflict, within
from everdict.workspaces.access import Actor
from everdict.workspaces.sections import to_json


def file_of(actor: Actor, agent: Agent, name: str, *, exists: bool) -> Path:
    """Where a Markdown chore is, or will be."""
    require_voice(actor, agent)
    with within("name"):
        path = agent.home / FOLDER / f"{check_name(name)}.md"
    make_home(agent)
    syncing.sync(agent)
    if chore := occurrences.present(agent).filter(name=name, file=inline.FILE).first():
        raise Conflict(f'"{name}" is an inline chore. Edit it in {agent.home / chore.file}:{chore.line}.')
    if exists:
        occurrences.find(agent, name)
    elif os.path.lexists(path):
        raise Conflict(f'the chore "{name}" exists. Edit it, or choose another name.')
    return path


def save(actor: Actor, agent: Agent, name: str, text: str, *, exists: bool) -> Chore:
    path = file_of(actor, agent, name, exists=exists)
    parse_markdown(text)
    try:
        replace_file(path.resolve(), text)
    except OSError as error:
        raise Conflict(f"{path} cannot be written: {error.strerror}.") from None
    syncing.sync(agent)
    return occurrences.find(agent, name)


def delete(actor: Actor, agent: Agent, name: str) -> None:
    path = file_of(actor, agent, name, exists=True)
    try:
        path.unlink()
    except OSError as error:
        raise Conflict(f"{path} cannot be deleted: {error.strerror}.") from None
    syncing.sync(agent)


def as_markdown(spec: ChoreSpec) -> str:
    """JSON's spelling of a value is YAML's too."""
    check(spec)
    settings = {key: value for key, value in to_json(spec).items() if key in Settings.__struct_fields__}
    lines = [f"{key}: {msgspec.json.encode(value).decode()}" for key, value in settings.items()]
    return "\n".join(["---", *lines, "---", "", spec.body.replace("\r\n", "\n").replace("\r", "\n"), ""])
