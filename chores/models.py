"""Agents and what they own. A thread has no row: it is the messages that share its name."""

import uuid
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import models

from chores.definitions.spec import ChoreSpec
from chores.spec import AgentSpec
from everdict.workspaces.models import Entry, Owned
from schedules.models import Run, Schedule


class Agent(Entry):
    drivers = models.JSONField(default=list, help_text="Those that are on: chat, chore or both.")
    problems = models.JSONField(default=list, help_text="Mistakes in its home that belong to no one chore.")
    implicit = models.BooleanField(
        default=False, help_text="Made in passing, so any project may take it over."
    )

    @property
    def definition(self) -> AgentSpec:
        return msgspec.convert(self.spec, AgentSpec)

    @property
    def home(self) -> Path:
        return home_of(self.workspace.name, self.name)


def home_of(workspace: str, agent: str) -> Path:
    return Path(settings.HOME, "agents", workspace, agent)


class DirectoryGrant(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="grants")
    name = models.CharField(max_length=100)
    path = models.TextField()
    writable = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_grant_per_name")]

    def __str__(self) -> str:
        return f"{self.name}://"


class Chore(Owned):
    """The copy of a definition that workers use. Deleting one only marks it, so that its history stays."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="chores")
    name = models.CharField(max_length=100)
    schedule = models.OneToOneField(Schedule, models.CASCADE, related_name="chore")
    spec = models.JSONField(null=True, help_text="The last definition that could be read.")
    file = models.CharField(max_length=120)
    line = models.PositiveIntegerField(default=1)
    error = models.TextField(blank=True, help_text="Why the file cannot be read as it now stands.")
    deleted = models.BooleanField(default=False)
    owed = models.BooleanField(default=False, help_text="A one-off that runs once it is enabled or restored.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "name"], name="one_chore_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def definition(self) -> ChoreSpec | None:
        return None if self.spec is None else msgspec.convert(self.spec, ChoreSpec)

    @property
    def thread(self) -> str:
        return f"chore:{self.pk}"


class Session(Owned):
    """A lasting conversation. Its schedules are those whose `owner` is its thread."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions")

    def __str__(self) -> str:
        return str(self.id)

    @property
    def thread(self) -> str:
        return f"session:{self.pk}"


class Monitor(models.Model):
    """The background task that a probe's schedule is paired with. The two share one id."""

    schedule = models.OneToOneField(Schedule, models.CASCADE, primary_key=True, related_name="monitor")
    session = models.ForeignKey(Session, models.CASCADE, related_name="monitors")
    seen = models.CharField(
        max_length=24, blank=True, help_text="The digest of the last good probe's result."
    )

    def __str__(self) -> str:
        return self.schedule.key


class Message(models.Model):
    """One checkpoint of a turn or a probe. The message that opens a turn has position 0."""

    thread = models.CharField(max_length=60)
    run = models.ForeignKey(Run, models.CASCADE, related_name="messages", db_index=False)
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=10)
    text = models.TextField(blank=True)
    schedule = models.CharField(max_length=120, blank=True, help_text="The schedule that sent it, if any.")
    tool_calls = models.JSONField(default=list)
    tool_call_id = models.TextField(blank=True)
    is_error = models.BooleanField(default=False)
    thinking = models.JSONField(default=list)
    stop = models.CharField(max_length=10, default="done")
    usd = models.FloatField(null=True)
    seconds = models.FloatField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="one_message_per_step")]
        indexes = [models.Index(fields=["thread", "id"], name="messages_by_thread")]

    def __str__(self) -> str:
        return f"{self.role} message {self.pk}"
