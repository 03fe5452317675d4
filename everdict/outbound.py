"""Every call to another server goes through here, and so shares one way of waiting and retrying."""

import asyncio
import random
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

import msgspec

from everdict.errors import Halt, Invalid, Outage
from everdict.pace import Health, Pace
from everdict.responses import Response, TooSlow, Unreachable
from everdict.specs import digest

if TYPE_CHECKING:
    from everdict.transport import Transport

MAX_REPLY_BYTES = 64 * 2**20
MAX_RETRY_AFTER = 120
MAX_THROTTLED_ATTEMPTS = 20
TRANSIENT = frozenset((408, 429, *range(500, 600)))

# In units of `Http.backoff`. Throttling gets longer, because providers count their limits by the minute.
DOWN_AFTER, DOWN_AFTER_THROTTLING, SHUN_FOR = 80, 360, 20


class Http:
    """The connections of one event loop. It may be made on any thread.

    `backoff` is the first pause between attempts, and scales all others that no server dictates.
    `share` is the part of each request rate that this loop may use.
    """

    def __init__(self, backoff: float = 0.25) -> None:
        self.backoff = backoff
        self.share = 1.0
        self._transport: Transport | None = None

    @property
    def transport(self) -> "Transport":
        if self._transport is None:
            from everdict.transport import Transport

            self._transport = Transport()
        return self._transport

    async def close(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.close()


@lru_cache(maxsize=4096)
def _shared(key: str) -> tuple[Pace, Health]:
    return Pace(), Health()


@dataclass(eq=False, repr=False)
class Endpoint:
    """An address and the rules for calling it.

    All endpoints in a process with the same server and `headers` slow down together. Those that also
    have the same `url` and `scope`, such as a model's name, share a request rate and are down together.
    """

    http: Http
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 60
    attempts: int = 5
    requests_per_minute: float | None = None
    scope: str = ""
    transient: Container[int] = TRANSIENT
    max_bytes: int = MAX_REPLY_BYTES
    out_of_credit: Callable[[Response], bool] = lambda response: False

    def __post_init__(self) -> None:
        # The rest of an address can hold a token, so messages name only the server.
        self.server = urlsplit(self.url).netloc.rpartition("@")[2]
        self._pace, _ = _shared(digest([self.server, self.headers]))
        self._rate, self._health = _shared(digest([self.url, self.headers, self.scope]))
        self._json_headers = {"Content-Type": "application/json"} | {
            name.title(): value for name, value in self.headers.items()
        }
        self._line = asyncio.Lock()

    async def send(
        self,
        method: str = "POST",
        path: str = "",
        *,
        query: Mapping[str, object] | None = None,
        json: object = None,
        data: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        deadline: float | None = None,
    ) -> Response:
        """The first response that is not transient, whatever its status. Raises `Outage` if none comes.

        An attempt that outlasts `timeout` is an outage. One that outlasts `deadline`, which replaces it,
        is the caller's to judge: it raises `TooSlow` and is not repeated.
        """
        url = self.url.rstrip("/") + path if path else self.url
        if query:
            url += "?" + urlencode(query, doseq=True)
        body, sent = (data, self.headers) if json is None else (msgspec.json.encode(json), self._json_headers)
        if headers:
            sent = {**sent, **headers}
        tries = _Tries(self._pace.answers)
        while True:
            await self._take_turn()
            transport, sent_at = self.http.transport, monotonic()
            try:
                response = await transport.exchange(
                    method, url, sent, body, deadline or self.timeout, self.max_bytes
                )
            except Outage as error:
                if not (isinstance(error, Unreachable) or (isinstance(error, TooSlow) and not deadline)):
                    raise type(error)(f"{self.server} {error}") from None
                pause = self._unanswered(tries, sent_at, error)
            else:
                response.seconds = monotonic() - sent_at
                if not self._worth_retrying(response):
                    self._pace.answered()
                    self._health.answered()
                    return response
                pause = self._turned_away(tries, sent_at, response)
            await asyncio.sleep(pause)

    def explain(self, response: Response) -> str:
        """A response in one line, without any header's value that the server echoed."""
        text = response.text[:20_000]
        for value in self.headers.values():
            if len(token := value.rpartition(" ")[2]) >= 8:
                text = text.replace(token, "***")
        return f"{self.server} answered HTTP {response.status}: {' '.join(text.split())[:500]}".rstrip(": ")

    async def _take_turn(self) -> None:
        # Only the head of the line watches the clock, so a canceled caller has booked nothing.
        async with self._line:
            if self.requests_per_minute:
                await self._wait_for(self._rate, 60 / (self.requests_per_minute * self.http.share))
            await self._wait_for(self._pace, 0.0)

    async def _wait_for(self, pace: Pace, gap: float) -> None:
        while (now := monotonic()) >= self._health.shunned_until:
            if not (wait := pace.claim(now, gap)):
                return
            await asyncio.sleep(wait)
        raise Outage(f"Not sent, because every recent call failed. {self._health.cause}")

    def _worth_retrying(self, response: Response) -> bool:
        if response.status < 400:
            return False
        if response.status == 401:
            raise Halt(f"The key is missing or was refused. Check it. {self.explain(response)}")
        if response.status == 402 or self.out_of_credit(response):
            raise Halt(f"The account's quota or credit is spent. Raise it. {self.explain(response)}")
        return response.status in self.transient

    def _unanswered(self, tries: "_Tries", sent_at: float, error: Unreachable | TooSlow) -> float:
        stalled = isinstance(error, TooSlow)
        # A stalled attempt is long and may have been billed, so it uses up most of the budget.
        tries.spent += 3 if stalled else 1
        slow = isinstance(error, TooSlow) or error.slow
        self._record(tries, sent_at, f"{self.server} {error}", DOWN_AFTER, slow)
        return self._backoff(tries)

    def _turned_away(self, tries: "_Tries", sent_at: float, response: Response) -> float:
        cause, asked = self.explain(response), response.retry_after()
        if asked and asked > MAX_RETRY_AFTER:
            raise (Halt if response.status == 429 else Outage)(f"Try again in {asked:,.0f} s. {cause}")
        if response.headers.get("X-Should-Retry") == "false":
            raise Outage(cause)
        if response.status != 429 and asked is None:
            tries.spent += 1
            self._record(tries, sent_at, cause, DOWN_AFTER, slow=False)
            return self._backoff(tries)
        # While others get through, being throttled is only queueing.
        tries.spent += self._pace.answers == tries.answers or tries.made >= MAX_THROTTLED_ATTEMPTS
        tries.answers = self._pace.answers
        self._pace.throttle(sent_at, monotonic(), 2 * self._backoff(tries) if asked is None else asked)
        self._record(tries, sent_at, cause, DOWN_AFTER_THROTTLING, slow=True)
        return 0.0

    def _record(self, tries: "_Tries", sent_at: float, cause: str, patience: int, slow: bool) -> None:
        """Note a failure, and give up if it is time to.

        While a server is down each call gets one attempt, so none fails that would have worked. Where
        even that attempt is `slow`, calls are not sent at all for a while.
        """
        unit = self.http.backoff
        tries.made += 1
        self._health.failed(sent_at, monotonic(), cause, patience * unit, SHUN_FOR * unit * slow)
        if tries.spent >= self.attempts or self._health.down or self.attempts == 1:
            raise Outage(f"Gave up after {tries.made} attempts. {cause}" if tries.made > 1 else cause)

    def _backoff(self, tries: "_Tries") -> float:
        return self.http.backoff * 2.0 ** max(tries.spent - 1, 0) * random.uniform(0.6, 1)


@dataclass(slots=True)
class _Tries:
    """One call's attempts so far, and how many answers the server had given anyone at the last of them."""

    answers: int
    made: int = 0
    spent: int = 0


def check_address(url: str, field: str) -> None:
    """Refuse an address that cannot be called, or that would show a password to all who can read it."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise Invalid("has a malformed host or port. Check it.", field) from None
    if "@" in parts.netloc:
        raise Invalid("holds a user name or password. Keep credentials in a secret instead.", field)
