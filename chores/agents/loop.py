"""Works one turn: asks the model, uses its tools, and commits each reply and result before going on."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from chores.agents import threads
from chores.agents.turn import INTERRUPTED, Ask, End, Entry, Interrupted, Limits, Use, next_step, timed_out
from chores.agents.window import tokens, window
from chores.tools import box
from chores.tools.tool import Reach
from everdict.errors import Outage, Refusal
from everdict.providers import chat
from everdict.spend.ledger import Call
from everdict.spend.models import Charge
from schedules.models import Run
from schedules.targets import Job, Work

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient

USUAL_CONTEXT_TOKENS = 128_000


class TurnFailed(Refusal):
    """Ends the run as failed. An outage would end it as incomplete, but a turn cannot be continued later."""


@dataclass
class Loop:
    """`entries` is the turn as stored, and `memory` the most tokens that `earlier` turns may take."""

    work: Work
    agent: str
    model: "ModelClient"
    system: str
    tools: box.Tools
    reach: Reach
    limits: Limits
    memory: int
    earlier: list[list[chat.Message]]
    entries: list[Entry]
    _resumed: bool = True
    _stopping: bool = False
    _room: int = field(init=False)

    def __post_init__(self) -> None:
        self._offered = [
            chat.Tool(name=tool.name, description=tool.description, parameters=tool.schema)
            for tool in self.tools.values()
        ]
        self._unsafe = {name for name, tool in self.tools.items() if not (tool.read_only or tool.idempotent)}
        context = self.model.spec.context_tokens or USUAL_CONTEXT_TOKENS
        self._room = context * 4 // 5 - tokens([self.system, self._offered])

    async def advance(self) -> list[Job]:
        """One model call and the tool calls that it asks for.

        A worker gives up a run only between jobs, so no tool call is open then, and none is wrongly
        reported as interrupted.
        """
        asked = False
        while not self._stopping:
            step = next_step(self.entries, self.limits, resumed=self._resumed, unsafe=self._unsafe)
            self._resumed = False
            match step:
                case End(failed=True):
                    raise TurnFailed(step.text)
                case End():
                    return []
                case Ask() if asked:
                    return [self.advance]
                case Interrupted():
                    await self._record(Entry(box.result(step.call, INTERRUPTED, is_error=True)))
                case Ask() | Use():
                    asked |= isinstance(step, Ask)
                    await self._take(step)
        return []

    async def _take(self, step: Ask | Use) -> None:
        began, call = time.monotonic(), None
        try:
            async with asyncio.timeout(step.seconds):
                if isinstance(step, Use):
                    entry = Entry(await box.use(step.call, self.tools, self.reach))
                else:
                    reply = await self._ask()
                    entry = Entry(reply.message, reply.stop, reply.bill.usd)
                    call = Call(Charge.Purpose.AGENT, self.agent, reply.bill)
        except TimeoutError:
            raise TurnFailed(timed_out(self.limits).text) from None
        except Outage as error:
            raise TurnFailed(f"The model call failed. {error}") from None
        await self._record(replace(entry, seconds=time.monotonic() - began), call)

    async def _ask(self) -> chat.Reply:
        """Token counts are estimates, so a request that the provider finds too long is halved."""
        shown = self._window()
        while True:
            try:
                return await self.model.chat(shown, system=self.system, tools=self._offered)
            except chat.TooLong:
                self._room = tokens(shown) // 2
                if tokens(shown := self._window()) >= 2 * self._room:
                    raise

    def _window(self) -> list[chat.Message]:
        current = [entry.message for entry in self.entries]
        return window(self.earlier, current, room=self._room, memory=self.memory)

    async def _record(self, entry: Entry, call: Call | None = None) -> None:
        entry = replace(entry, message=box.clipped(self.work.supplies.scrub(entry.message)))
        run, position = self.work.run, len(self.entries)

        def write() -> bool:
            threads.append(run, position, entry)
            return Run.objects.filter(pk=run.pk).exclude(ending="").exists()

        answers = entry.message.role == "assistant" and entry.stop == "done" and not entry.message.tool_calls
        self._stopping = await self.work.commit(write, call, done=int(answers))
        self.entries.append(entry)
