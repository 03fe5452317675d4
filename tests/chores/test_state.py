"""The transitions, driven through random lives beside a plain record of what the user was promised."""

from dataclasses import replace

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from chores import state
from chores.definitions.spec import ChoreSpec
from chores.state import Effect, State
from everdict.errors import NotFound

SPECS = st.builds(
    ChoreSpec,
    body=st.sampled_from("AB"),
    title=st.sampled_from("tu"),
    schedule=st.sampled_from([None, None, "@daily", "@hourly"]),
    enabled=st.sampled_from([True, True, False]),
)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.state = State()
        self.queued = self.running = 0
        self.unserved = False

    def apply(self, transition, *arguments):
        known = replace(self.state, pending=bool(self.queued), running=bool(self.running))
        self.state, effects = transition(known, *arguments)
        self.queued += effects.count(Effect.QUEUE) - effects.count(Effect.DROP_PENDING)
        self.running -= effects.count(Effect.STOP_RUNNING)
        assert (self.state.pending, self.state.running) == (self.queued, self.running)
        return effects

    @rule(spec=SPECS)
    def edit(self, spec):
        old, was_queued = self.state.spec, self.queued
        self.unserved = spec.one_off and (self.unserved or not old or old.body != spec.body)
        effects = self.apply(state.define, spec)
        assert (Effect.RESTART_CLOCK in effects) == (not old or old.schedule != spec.schedule)
        assert Effect.STOP_RUNNING not in effects
        if spec.enabled:
            assert self.queued == (was_queued or self.unserved)
            self.unserved = False
        else:
            self.unserved |= spec.one_off and Effect.DROP_PENDING in effects

    @precondition(lambda self: self.state.deleted)
    @rule()
    def restore(self):
        self.edit(self.state.spec)

    @rule()
    def run(self):
        if self.state.deleted or not self.state.spec:
            with pytest.raises(NotFound):
                self.apply(state.request)
            return
        running, self.unserved = self.running, False
        self.apply(state.request)
        assert (self.queued, self.running) == (1, running)

    @rule()
    def cancel(self):
        before, self.unserved = self.state, False
        self.apply(state.cancel)
        assert (self.queued, self.running) == (0, 0)
        assert (self.state.spec, self.state.live) == (before.spec, before.live)

    @precondition(lambda self: self.state.spec)
    @rule()
    def delete(self):
        running = self.running
        self.unserved |= bool(self.queued) and self.state.spec.one_off
        self.apply(state.delete)
        assert (self.queued, self.running, self.state.live) == (0, running, False)

    @precondition(lambda self: self.state.live and self.state.spec.schedule)
    @rule()
    def tick(self):
        self.queued = 1

    @rule()
    def work(self):
        self.queued, self.running = (self.queued, 0) if self.running else (0, self.queued)

    @precondition(lambda self: self.state.spec and not self.state.deleted)
    @rule()
    def crash(self):
        assert self.apply(state.define, self.state.spec) == []

    @invariant()
    def at_most_one_waits(self):
        assert self.queued in (0, 1)


TestLife = Life.TestCase
TestLife.settings = settings(
    derandomize=True, deadline=None, max_examples=100, stateful_step_count=30, database=None
)
