"""What each action of `everdict agent` is given."""

from argparse import Namespace
from dataclasses import dataclass

from django.conf import settings

from chores.agents import background
from chores.agents.section import AGENTS
from chores.models import Agent
from everdict.command import Command
from everdict.workspaces.access import Actor
from schedules import presence


@dataclass(frozen=True)
class Console:
    command: Command
    actor: Actor
    given: Namespace

    def agent(self) -> Agent:
        return AGENTS.get(self.actor.workspace, self.given.agent)

    def obstacle(self, driver: str) -> str:
        """Why the agent will not start the driver's work now, if there is a reason."""
        agent = self.agent()
        start = f"everdict agent {agent} start --enable {','.join(sorted({*agent.drivers, driver}))}"
        if driver not in agent.drivers:
            first = f"everdict agent {agent} stop && " if agent.drivers else ""
            return f"The {driver} driver is off. Turn it on: {first}{start}"
        if not presence.clock_alive() and not background.launched():
            remedy = "celery -A everdict beat" if settings.CLUSTER else start
            return f"No service is running. Start one: {remedy}"
        return ""

    def mention_obstacle(self, driver: str) -> None:
        if obstacle := self.obstacle(driver):
            self.command.warn(obstacle)
