"""The two kinds of run in a session: a message that the agent answers, and a monitor's probe."""

from collections.abc import Iterable, Sequence
from typing import Any

from chores.agents import grants, threads
from chores.agents.section import AGENTS
from chores.agents.target import AgentTarget, TurnTarget
from chores.agents.task import Task
from chores.models import Agent
from chores.sessions import conversation
from chores.sessions.spec import Probe
from chores.tools.tool import Tool
from everdict.workspaces.models import Workspace
from schedules.models import Run, Status
from schedules.targets import Estimate, Loader, Outcome, Work


class MessageTarget(TurnTarget):
    kind = "message"
    setting = (
        "You are in a lasting conversation. Messages that you schedule arrive later as the user's: "
        "act on them then, and do not schedule them again."
    )
    remembered_turns = 100
    remembered_tokens = 40_000

    def fired(self, runs: Sequence[Run]) -> None:
        """A held fire gets its message when it is released and planned."""
        threads.open_turns(run for run in runs if not run.held)

    def own_tools(self, work: Work, agent: Agent, task: Task) -> Iterable[Tool[Any]]:
        from chores.sessions.tools import SessionTools

        session = conversation.find(agent.workspace, task.thread.removeprefix("session:"))
        able = "session_schedule" in agent.definition.capabilities
        return SessionTools(work, session, task).all() if able else ()


class ProbeTarget(AgentTarget[Probe]):
    kind = "probe"
    payload_type = Probe

    def estimate(self, workspace: Workspace, payload: Probe) -> Estimate:
        return Estimate(0, 0.0, "a probe calls no model")

    def open(self, work: Work) -> Loader:
        from chores.sessions import monitors
        from chores.tools import box

        run, probe = work.run, self.payload(work.run.payload)
        agent = AGENTS.get(run.workspace, probe.agent)
        tools, reach = monitors.probes(agent), grants.reach_of(agent)

        async def look() -> None:
            result = work.supplies.scrub(await box.use(monitors.call_of(probe), tools, reach))
            await work.commit(
                lambda: monitors.record(run, probe, result), done=1, errors=int(result.is_error)
            )

        return lambda chunk: [] if run.messages.exists() else [look]

    def finish(self, run: Run) -> Outcome:
        failure = run.messages.filter(is_error=True).first()
        return Outcome(Status.FAILED, f"The probe failed: {failure.text}") if failure else Outcome()

    def related(self) -> list[Any]:
        return ["messages"]

    def show(self, run: Run) -> dict[str, Any]:
        result = next((message.text for message in run.messages.all() if not message.is_error), None)
        return {"probe": {"tool": run.payload["tool"], "result": result}}
