"""Connections that wait in line for a local server whose listen queue is short."""

import asyncio
from contextlib import suppress
from typing import Any

import aiohttp
from aiohttp.connector import Connection

from everdict.loopback import is_loopback

FIRST_TRY, SHORTEST_TRY, LONGEST_TRY = 0.1, 0.02, 0.9


class Connector(aiohttp.TCPConnector):
    """Python's own `http.server` queues five connections, and the kernel drops any more.

    Left to the kernel, those try again all at once after a second, and lose to newer calls. Some then look
    open but carry nothing, so that an agent would time out on a task that it never got. On loopback only a
    full queue delays a connection, so from the first delay on, calls connect one at a time and in order.
    """

    def __init__(self) -> None:
        super().__init__(limit=0)
        self._lines: dict[int | None, asyncio.Lock] = {}

    async def connect(
        self, req: aiohttp.ClientRequest, traces: list[Any], timeout: aiohttp.ClientTimeout
    ) -> Connection:
        if req.is_ssl() or not is_loopback(req.host):
            return await super().connect(req, traces, timeout)
        if req.port not in self._lines:
            with suppress(TimeoutError):
                async with asyncio.timeout(FIRST_TRY):
                    return await super().connect(req, traces, timeout)
        async with self._lines.setdefault(req.port, asyncio.Lock()), asyncio.timeout(timeout.connect):
            seconds = SHORTEST_TRY
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        return await super().connect(req, traces, timeout)
                seconds = min(2 * seconds, LONGEST_TRY)
