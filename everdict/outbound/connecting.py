"""Starts transfers. Those to a local server whose listen queue is short wait in line for a connection."""

import asyncio
from typing import Any

import pycurl

from everdict.outbound.transfer import Transfer

CONNECT_SECONDS = 10.0
FIRST_TRY, SHORTEST_TRY, LONGEST_TRY = 0.1, 0.02, 0.9


class Connections:
    """Python's own `http.server` queues five connections, and the kernel drops any more.

    Left to the kernel, those try again all at once after a second, and lose to newer calls. Some then look
    open but carry nothing, so that an agent would time out on a task that it never got. On loopback only a
    full queue delays a connection, so from the first delay on, calls connect one at a time and in order.
    """

    def __init__(self) -> None:
        self._multi = pycurl.AsyncCurlMulti()
        # By default most would be closed between two waves of calls.
        self._multi.setopt(pycurl.M_MAXCONNECTS, 2**20)
        self._lines: dict[int, asyncio.Lock] = {}

    async def close(self) -> None:
        await self._multi.aclose()

    async def perform(self, transfer: Transfer, local_port: int | None, seconds: float) -> None:
        # Connecting gives up first, so that a host that is gone is not taken for an agent that is slow.
        patience = min(CONNECT_SECONDS, seconds / 2)
        if local_port not in self._lines:
            try:
                await self._start(transfer, patience if local_port is None else min(FIRST_TRY, patience))
                return
            except pycurl.error as error:
                if local_port is None or not _delayed(transfer, error):
                    raise
        assert local_port is not None
        async with asyncio.timeout(seconds), self._lines.setdefault(local_port, asyncio.Lock()):
            async with asyncio.timeout(patience):
                finished = await self._connect(transfer)
        await finished

    def _start(self, transfer: Transfer, patience: float) -> "asyncio.Future[pycurl.Curl]":
        transfer.connect_within(patience)
        return self._multi.add_handle(transfer.curl)

    async def _connect(self, transfer: Transfer) -> "asyncio.Future[pycurl.Curl]":
        """Try until there is a connection, and give the rest of the transfer."""
        patience = SHORTEST_TRY
        while True:
            transfer.connection = asyncio.get_running_loop().create_future()
            finished = self._start(transfer, patience)
            either: list[asyncio.Future[Any]] = [finished, transfer.connection]
            try:
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            except asyncio.CancelledError:
                finished.cancel()
                raise
            if not (finished.done() and _delayed(transfer, finished.exception())):
                return finished
            patience = min(2 * patience, LONGEST_TRY)


def _delayed(transfer: Transfer, error: BaseException | None) -> bool:
    return not transfer.connected and error is not None and error.args[0] == pycurl.E_OPERATION_TIMEDOUT
