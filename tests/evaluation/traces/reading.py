"""Uses a source as a pull does, without a database."""

import json
from datetime import UTC, datetime, timedelta

from evaluation.traces.sources.kinds import AnySource
from evaluation.traces.trace import Window
from everdict.specs import parse
from tests.servers.calling import Given, with_http
from tests.servers.platforms.langfuse import SECRET_KEY

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
DAY = Window(NOON - timedelta(hours=12), NOON + timedelta(hours=12))


def using(entry, work, **values):
    given = {"LANGFUSE_SECRET_KEY": SECRET_KEY, **values}
    return with_http(lambda http: work(parse(AnySource, entry).connect(Given(http, values=given))))


async def listing(reader, window=DAY, scope=None, between_pages=lambda: None):
    scopes, found, cursor = await reader.resolve(scope), [], None
    while scopes:
        page = await reader.page(scopes, window, cursor)
        found += page.traces
        if (cursor := json.loads(json.dumps(page.cursor))) is None:
            break
        between_pages()
    return found


def listed_ids(entry, **options):
    async def work(reader):
        reader.page_size = 3
        return sorted(trace.id for trace in await listing(reader, **options))

    return using(entry, work)


def fetched(entry, tag="everdict.case_id", **options):
    async def work(reader):
        return {trace.id: trace for trace in await reader.fetch(await listing(reader, **options), tag)}

    return using(entry, work)
