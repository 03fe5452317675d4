"""The tables as they were at any set of migrations, so that a backup outlives an upgrade."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from everdict.backups.rows import Model
from everdict.errors import Invalid

Key = tuple[str, str]


def applied() -> list[Key]:
    return sorted(MigrationLoader(connection).applied_migrations)


def tables(migrations: Collection[Key]) -> dict[str, Model]:
    loader = MigrationLoader(None)
    known = {*loader.graph.nodes, *(old for each in loader.replacements.values() for old in each.replaces)}
    if unknown := sorted(set(migrations) - known):
        raise Invalid(f"the data is of a later Everdict (migration {'.'.join(unknown[0])}). Upgrade first.")
    state = loader.project_state([key for key in migrations if key in loader.graph.nodes])
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


@contextmanager
def wound_back(migrations: Collection[Key]) -> Iterator[None]:
    """Undo all later migrations of an empty database, and apply them to what it holds afterwards."""
    executor = MigrationExecutor(connection)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    later = [step for step, _ in everything if (step.app_label, step.name) not in migrations]
    if later:
        executor.migrate(None, [(step, True) for step in reversed(later)])
    yield
    if later:
        MigrationExecutor(connection).migrate(None, [(step, False) for step in later])
