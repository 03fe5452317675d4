"""The rules of a chore's life, as pure transitions. Each gives the next state and what must be done."""

from enum import Enum, auto

from msgspec import Struct
from msgspec.structs import replace

from chores.definitions.spec import ChoreSpec
from everdict.errors import NotFound


class Effect(Enum):
    QUEUE = auto()
    DROP_PENDING = auto()
    STOP_RUNNING = auto()


class State(Struct, frozen=True):
    """`spec` is the last definition that could be read. `pending` and `running` mirror the chore's runs."""

    spec: ChoreSpec | None = None
    deleted: bool = False
    owed: bool = False  # A one-off's run, kept for when the chore is enabled or restored.
    pending: bool = False
    running: bool = False

    @property
    def live(self) -> bool:
        """Whether the chore may start without being asked."""
        return self.spec is not None and self.spec.enabled and not self.deleted


Transition = tuple[State, list[Effect]]


def define(state: State, spec: ChoreSpec) -> Transition:
    """The chore was created, edited or restored."""
    old = state.spec
    owed = spec.one_off and (state.owed or old is None or old.body != spec.body)
    new = replace(state, spec=spec, deleted=False, owed=owed)
    if new.live and owed:
        return request(new)
    return _suspend(new) if state.live and not new.live else (new, [])


def request(state: State) -> Transition:
    """Someone asked for a run. It merges with one that is pending, and follows one that is running."""
    if state.spec is None or state.deleted:
        raise NotFound("the chore has no definition that can run. Restore or mend its file.")
    return replace(state, pending=True, owed=False), [] if state.pending else [Effect.QUEUE]


def cancel(state: State) -> Transition:
    effects = [Effect.DROP_PENDING] if state.pending else []
    if state.running:
        effects.append(Effect.STOP_RUNNING)
    return replace(state, pending=False, running=False, owed=False), effects


def delete(state: State) -> Transition:
    return _suspend(replace(state, deleted=True))


def _suspend(state: State) -> Transition:
    if not state.pending:
        return state, []
    owed = state.spec is not None and state.spec.one_off
    return replace(state, pending=False, owed=owed), [Effect.DROP_PENDING]
