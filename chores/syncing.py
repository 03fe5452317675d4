"""Copies what the agents' homes say into the database, which is all that workers read."""

import logging
import time

from django.db import transaction

from chores import occurrences
from chores.definitions.home import Home, Reading
from chores.definitions.spec import Definition, location
from chores.models import Agent, Chore, home_of
from everdict.workspaces.sections import to_json
from schedules.engine.writer import CONNECTION_ERRORS

log = logging.getLogger(__name__)

BATCH = 50
SAVING_SECONDS = 0.1

_Change = tuple[Chore | None, Definition | None]


def sync(agent: Agent, home: Home | None = None) -> Reading:
    """Each batch reads the home under the agent's lock, so an old reading never undoes a newer one."""
    home = home or Home(agent.home)
    while (names := [*_changes(agent, reading := home.read())]) or agent.problems != _problems(reading):
        for start in range(0, len(names) or 1, BATCH):
            _take_in(agent, home, names[start : start + BATCH])
    return reading


@transaction.atomic
def _take_in(agent: Agent, home: Home, names: list[str]) -> None:
    Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    reading = home.read()
    for chore, found in _changes(agent, reading, names).values():
        if found:
            occurrences.define(agent, chore, found)
        elif chore:
            occurrences.delete(chore)
    agent.problems = _problems(reading)
    agent.save(update_fields=["problems"])


class Watcher:
    """The clock calls it every second. While nothing changes, that is one query and a `stat` per file."""

    def __init__(self) -> None:
        self._homes: dict[int, Home] = {}
        self._synced: dict[int, Reading] = {}

    def __call__(self) -> None:
        agents = Agent.objects.values_list("pk", "workspace__name", "name")
        self._homes = {key: self._homes.get(key) or Home(home_of(*names)) for key, *names in agents}
        changed = {
            key: now for key, home in self._homes.items() if (now := home.read()) != self._synced.get(key)
        }
        if not changed:
            return
        # An editor that is in the middle of saving shows half a file, or none.
        time.sleep(SAVING_SECONDS)
        for agent in Agent.objects.filter(pk__in=changed).select_related("workspace"):
            if self._homes[agent.pk].read() == changed[agent.pk]:
                self._sync(agent)

    def _sync(self, agent: Agent) -> None:
        try:
            self._synced[agent.pk] = sync(agent, self._homes[agent.pk])
        except CONNECTION_ERRORS:
            raise
        except Exception:
            log.exception("The chores of %s could not be taken in.", agent)


watch = Watcher()


def _changes(agent: Agent, reading: Reading, names: list[str] | None = None) -> dict[str, _Change]:
    stored = agent.chores.all() if names is None else agent.chores.filter(name__in=names)
    known = {chore.name: chore for chore in stored}
    changes: dict[str, _Change] = {}
    for name in sorted(known.keys() | reading.chores.keys()) if names is None else names:
        chore, found = known.get(name), reading.chores.get(name)
        if chore is None or (chore.deleted and not chore.error):
            differs = found is not None
        else:
            differs = reading.speaks_for(chore.file) and not (found and _agrees(chore, found))
        if differs:
            changes[name] = chore, found
    return changes


def _agrees(chore: Chore, found: Definition) -> bool:
    same_spec = found.spec is None or to_json(found.spec) == chore.spec
    return same_spec and (chore.file, chore.line, chore.error) == (found.file, found.line, found.error)


def _problems(reading: Reading) -> list[dict[str, object]]:
    return [{"location": location(each.file, each.line), "error": each.error} for each in reading.problems]
