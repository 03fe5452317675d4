"""The jobs of a pull: list the window page by page, then fetch each chunk's traces and score them."""

import asyncio
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from evaluation.catalog.datasets import CASE_ROWS, case_row
from evaluation.catalog.models import CaseRow
from evaluation.scorecards.trials import Trials
from evaluation.traces.models import Pull, Sighting
from evaluation.traces.pulls import feeds, write_back
from evaluation.traces.pulls.spec import pins_of, spec_of
from evaluation.traces.section import SOURCES
from evaluation.traces.trace import Page, Trace, Window
from evaluation.trial import Case
from everdict.database import Table
from everdict.specs import digest
from schedules.targets import Job, Work

_GONE = "The source listed this trace, but never gave its spans."
_BLANK = "The trace records no input and no output. Turn on content capture where the agent is instrumented."

_FILLED = Table(CaseRow, ("id", *CASE_ROWS.columns), key=1, update=("key", "content", "tags", "body"))
_READ = ("root_span", "input_tokens", "output_tokens", "usd")
_FETCHED = Table(Sighting, (*feeds.COLUMNS, *_READ), key=2, update=_READ)

Fetched = dict[int, tuple[Case, Trace]]
"""By the case's row."""


class Puller:
    """One worker's hand in a pull."""

    def __init__(self, work: Work) -> None:
        self._work, self._pins, self._spec = work, pins_of(work.run), spec_of(work.run)
        self._pull = Pull.objects.select_related("run__scorecard").get(run=work.run)
        self._trials = Trials(work, self._pull.run.scorecard, asks=False)
        source = SOURCES.spec(SOURCES.get(work.run.workspace, self._pins.source))
        self._reader = source.connect(work.supplies)

    def jobs(self, chunk: dict[str, Any]) -> list[Job]:
        """What is left to do for a chunk, judging by what is stored."""
        write = partial(write_back.write, self._work, self._reader)
        match chunk:
            case {"score": cases}:
                jobs = self._scoring(cases)
                return _then(jobs, partial(write, self._pull.pk, cases)) if self._spec.write_back else jobs
            case {"write": cases, "pull": pull}:
                return [partial(write, pull, cases)]
        listing = Pull.objects.filter(pk=self._pull.pk, found=None).values_list("scopes", "cursor")
        return [partial(self._list, scopes, cursor) for scopes, cursor in listing]

    async def _list(self, scopes: list[str] | None, cursor: Any) -> list[Job]:
        scopes = scopes or await self._reader.resolve(self._pins.scope)
        window = Window(self._pull.start, self._pull.end)
        page = await self._reader.page(scopes, window, cursor) if scopes else Page([])
        await self._work.commit(partial(self._store_page, scopes, page))
        return [] if page.cursor is None else [partial(self._list, scopes, page.cursor)]

    def _store_page(self, scopes: list[str], page: Page) -> None:
        feeds.sight(self._pull, page.traces)
        Pull.objects.filter(pk=self._pull.pk).update(scopes=scopes, cursor=page.cursor)
        if page.cursor is None:
            feeds.choose(self._pull)
            if self._spec.write_back:
                write_back.plan_arrears(self._pull)

    def _scoring(self, cases: list[int]) -> list[Job]:
        stored = set(self._pull.run.scorecard.trials.filter(case__in=cases).values_list("case", flat=True))
        unread = self._pull.sightings.filter(case__in=set(cases) - stored)
        wanted = {sighting.case_id: sighting for sighting in unread if sighting.case_id}
        # One job for each trace, all waiting on one fetch: the slots then limit how many are in memory.
        fetched = cache(lambda: asyncio.ensure_future(self._fetch(wanted)))

        async def score(row: int) -> list[Job]:
            found = (await fetched()).pop(row, None)
            return await self._score(row, *found) if found else []

        resumed = self._trials.jobs([(row, 0) for row in stored]) if stored else []
        return [*resumed, *(partial(score, row) for row in wanted)]

    async def _fetch(self, wanted: dict[int, Sighting]) -> Fetched:
        listed, size = [sighting.listed for sighting in wanted.values()], self._reader.batch_size
        batches = (
            self._reader.fetch(listed[at : at + size], self._pins.tag) for at in range(0, len(listed), size)
        )
        traces: dict[str, Trace] = {}
        for batch in await asyncio.gather(*batches, return_exceptions=True):
            if isinstance(batch, BaseException):
                raise batch
            traces |= {trace.id: trace for trace in batch}
        overdue = self._pull.end.timestamp() - self._spec.wait
        ready = {}
        for row, sighting in wanted.items():
            trace = traces.get(sighting.trace_id) or Trace(
                sighting.trace_id, finished=False, unreadable=_GONE
            )
            if trace.finished or sighting.started < overdue:
                ready[row] = self._case(sighting, trace), trace
        await self._work.commit(partial(self._store_cases, wanted, ready))
        return ready

    def _case(self, sighting: Sighting, trace: Trace) -> Case:
        tags = [] if trace.finished else ["unfinished"]
        metadata = {
            "source": self._pins.source,
            "trace_id": trace.id,
            "started": sighting.listed.started.isoformat(),
        }
        key = feeds.case_id(self._work.supplies.scrub(trace.tag) or trace.id)
        return self._work.supplies.scrub(Case(id=key, task=trace.task, tags=tags, metadata=metadata))

    def _store_cases(self, wanted: dict[int, Sighting], ready: Fetched) -> None:
        run, cases, sightings = self._work.run.pk.hex, [], []
        for row, (case, trace) in ready.items():
            # Traces with one tag are one case from night to night, whatever their words.
            cases.append((row, *case_row(case, run=run, content=digest(case.id) if trace.tag else "")))
            bill, known = trace.answer.bill, (getattr(wanted[row], column) for column in feeds.COLUMNS)
            sightings.append(
                (*known, trace.root_span, bill.usage.input_tokens, bill.usage.output_tokens, bill.usd)
            )
        _FILLED.write(cases)
        _FETCHED.write(sightings)
        if unfinished := [row for row in wanted if row not in ready]:
            feeds.defer(self._pull, unfinished)

    async def _score(self, row: int, case: Case, trace: Trace) -> list[Job]:
        answer = trace.answer
        blank = self._pins.judges and not (trace.task or answer.output or answer.failure)
        if trace.unreadable or blank:
            await self._trials.give_up(row, trace.unreadable or _BLANK)
            return []
        return await self._trials.score(row, case, answer)


def _then(jobs: Sequence[Job], last: Job) -> list[Job]:
    """The same jobs, with `last` to follow once they and all that follow them are done."""
    left = len(jobs)

    async def counted(job: Job) -> list[Job]:
        nonlocal left
        following = list(await job() or ())
        left += len(following) - 1
        return [partial(counted, each) for each in following] if left else [last]

    return [partial(counted, job) for job in jobs] or [last]
