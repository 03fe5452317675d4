"""A chore's rules, on real files, clock and leases, beside a plain model of the promises."""

from itertools import count

import pytest
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from chores import occurrences
from chores.agents import threads
from everdict.errors import NotFound
from schedules.engine import endings, leases
from schedules.models import Run, Status
from tests.chores.stage import Stage, race

DEFINITIONS = st.fixed_dictionaries(
    {
        "body": st.sampled_from("AB"),
        "title": st.sampled_from("tu"),
        "schedule": st.sampled_from([None, None, "FREQ=HOURLY;INTERVAL=6", "@daily"]),
        "enabled": st.sampled_from([True, True, True, False]),
    }
)


class Life(RuleBasedStateMachine):
    def __init__(self, stage):
        super().__init__()
        self.stage, self.path = stage, stage.agent.home / "chores/job.md"
        self.written, self.exists = {}, False
        self.pending = self.owed = False
        self.lease = self.running_body = None
        self.made = 0

    def teardown(self):
        if self.written:
            self.cancel()

    def want(self):
        self.made += not self.pending
        self.pending, self.owed = True, False

    def suspend(self):
        self.owed |= self.pending and not self.written["schedule"]
        self.pending = False

    @property
    def live(self):
        return self.exists and self.written["enabled"]

    @initialize(new=DEFINITIONS)
    def create(self, new):
        self.edit(new)

    @rule(new=DEFINITIONS)
    def edit(self, new):
        old, was_live = self.written, self.live
        before = old and self.stage.chore().schedule
        after = self.stage.write(**new).schedule
        self.written, self.exists = new, True
        self.owed = not new["schedule"] and (self.owed or old.get("body") != new["body"])
        if self.live and self.owed:
            self.want()
        elif was_live and not self.live:
            self.suspend()
        if old and old["schedule"] == new["schedule"]:
            assert after.anchor == before.anchor
            assert after.next_fire_at == before.next_fire_at or not (was_live and self.live)

    @precondition(lambda self: self.exists)
    @rule()
    def save_with_other_line_endings(self):
        self.path.write_bytes(self.path.read_text().replace("\n", "\r\n").encode())
        self.stage.sync()

    @precondition(lambda self: self.exists)
    @rule()
    def break_the_file(self):
        self.path.write_text("---\nunclosed")
        self.stage.sync()

    @precondition(lambda self: self.exists)
    @rule()
    def delete(self):
        self.path.unlink()
        self.stage.sync()
        self.exists = False
        self.suspend()

    @precondition(lambda self: not self.exists)
    @rule()
    def restore(self):
        self.edit(self.written)

    @rule()
    def run(self):
        if self.exists:
            occurrences.request(self.stage.operator, self.stage.chore())
            self.want()
        else:
            with pytest.raises(NotFound):
                occurrences.request(self.stage.operator, self.stage.chore())

    @rule()
    def cancel(self):
        occurrences.cancel(self.stage.operator, self.stage.chore())
        self.pending = self.owed = False
        if self.lease:
            assert self.end() == Status.CANCELED

    @precondition(lambda self: self.live and self.written["schedule"])
    @rule()
    def tick(self):
        self.stage.tick(chore=self.stage.chore())
        self.want()

    @rule()
    def offer_to_a_worker(self):
        queued = threads.unfinished(self.stage.chore().thread).filter(status=Status.QUEUED).first()
        lease = queued and leases.acquire(queued.pk)
        assert bool(lease) == (self.pending and not self.lease)
        if lease:
            self.lease, self.pending, self.running_body = lease, False, self.written["body"]

    @precondition(lambda self: self.lease)
    @rule()
    def finish(self):
        assert self.end() == Status.SUCCEEDED

    def end(self):
        lease, self.lease = self.lease, None
        endings.finish(lease, Run.objects.get(pk=lease.run_id))
        return Run.objects.get(pk=lease.run_id).status

    @rule()
    def crash(self):
        if self.lease:
            with transaction.atomic():
                leases.remove(leases.lock(self.lease.run_id), self.lease)
            self.lease = leases.acquire(self.lease.run_id)
            assert self.lease
        self.stage.sync()

    @invariant()
    def the_database_holds_what_was_promised(self):
        chore = self.stage.chore()
        found = [(run.status, run.payload["text"]) for run in threads.unfinished(chore.thread)]
        waiting = [(Status.QUEUED, self.written["body"])] * self.pending
        assert sorted(found) == waiting + [(Status.RUNNING, self.running_body)] * bool(self.lease)
        assert chore.schedule.runs.exclude(status=Status.SKIPPED).count() == self.made
        assert bool(chore.schedule.next_fire_at) == bool(self.live and self.written["schedule"])


@pytest.mark.once
def test_any_life_of_a_chore_keeps_the_rules(stage):
    names = count()
    run_state_machine_as_test(
        lambda: Life(Stage(stage.operator, stage.server, f"agent{next(names)}")),
        settings=settings(
            max_examples=20,
            stateful_step_count=25,
            derandomize=True,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_ten_racing_requests_during_a_run_give_one_follow_up(stage):
    leases.acquire(stage.write().schedule.runs.get().pk)
    assert len({run.pk for run in race(10, lambda: occurrences.request(stage.operator, stage.chore()))}) == 1
    assert stage.statuses() == ["running", "queued"]
