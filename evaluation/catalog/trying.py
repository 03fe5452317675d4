"""One call to a harness, a judge or a model, outside any run. It is paid for, and so goes to the ledger."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import TypeVar

from evaluation.harnesses.base import Harness
from evaluation.harnesses.folders import trial_folder
from evaluation.scoring.judge import JudgeSpec, judge
from evaluation.trial import Answer, Case, Score
from everdict.errors import Outage
from everdict.providers.supplies import WorkspaceSupplies
from everdict.spend.ledger import CHARGES, Call
from everdict.workspaces.access import Actor, Role

T = TypeVar("T")

MAX_SECONDS = 60


def try_harness(actor: Actor, harness: Harness, case: Case) -> Answer:
    supplies = _supplies(actor)
    ask = harness.connect(supplies)
    with trial_folder({}) if harness.needs_folder else nullcontext() as folder:
        answer = _wait(supplies, lambda: ask(case, 0, folder))
    _charge(actor, Call("agent", harness.id, answer.bill))
    return supplies.scrub(answer)


def try_judge(actor: Actor, spec: JudgeSpec, case: Case, output: str) -> Score:
    supplies = _supplies(actor)
    client = supplies.model(spec.model)
    score, bill = _wait(supplies, lambda: judge(spec, client, case, Answer(output)))
    if bill:
        _charge(actor, Call("judge", spec.id, bill))
    return supplies.scrub(score)


def _supplies(actor: Actor) -> WorkspaceSupplies:
    actor.require(Role.MEMBER, "make a call")
    return WorkspaceSupplies(actor.workspace)


def _wait(supplies: WorkspaceSupplies, call: Callable[[], Awaitable[T]]) -> T:
    async def once() -> T:
        try:
            return await asyncio.wait_for(call(), MAX_SECONDS)
        except TimeoutError:
            raise Outage(f"there was no answer within {MAX_SECONDS} s. A run would wait longer.") from None
        except Outage as outage:
            raise Outage(supplies.scrub(str(outage))) from None
        finally:
            await supplies.close()

    return asyncio.run(once())


def _charge(actor: Actor, call: Call) -> None:
    CHARGES.write([call.row(actor.workspace.pk)])
