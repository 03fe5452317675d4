"""Every call to another server goes through here, and so shares one way of waiting and retrying."""

import asyncio
import string
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urlencode, urlsplit

import msgspec

from everdict.errors import Halt, Invalid, Outage
from everdict.outbound.pace import Health, Pace
from everdict.outbound.responses import Response, TooSlow, Unreachable
from everdict.outbound.retries import Retries
from everdict.specs import digest

if TYPE_CHECKING:
    from everdict.outbound.transport import Transport

MAX_REPLY_BYTES = 64 * 2**20
TRANSIENT = frozenset((408, 429, *range(500, 600)))

_IN_A_SECRET = string.ascii_letters + string.digits + string.punctuation.replace('"', "")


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
            from everdict.outbound.transport import Transport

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
        transport = self.http.transport
        retries = Retries(self._pace, self._health, self.attempts, self.http.backoff)
        while True:
            if self.requests_per_minute or self._line.locked() or self._pace.limits or self._health.down:
                await self._take_turn()
            sent_at = monotonic()
            try:
                response = await transport.exchange(
                    method, url, sent, body, deadline or self.timeout, self.max_bytes
                )
            except Outage as error:
                if not (isinstance(error, Unreachable) or (isinstance(error, TooSlow) and not deadline)):
                    raise type(error)(f"{self.server} {error}") from None
                pause = retries.unanswered(sent_at, error, f"{self.server} {error}")
            else:
                response.seconds = monotonic() - sent_at
                if not self._worth_retrying(response):
                    self._pace.answered()
                    self._health.answered()
                    return response
                pause = retries.turned_away(sent_at, response, self.explain(response))
            await asyncio.sleep(pause)

    def explain(self, response: Response) -> str:
        """A response in one line, without any header's value that the server echoed."""
        text = response.text[:20_000]
        for value in self.headers.values():
            if len(token := value.rpartition(" ")[2]) >= 8:
                text = text.replace(token, "***")
        if len(text := " ".join(text.split())) > 500:
            # Half of a secret would not be recognised and scrubbed, so the word that is cut goes whole.
            text = text[:500].rstrip(_IN_A_SECRET) + "…"
        return f"{self.server} answered HTTP {response.status}: {text}".rstrip(": ")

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


def check_address(url: str, field: str) -> None:
    """Refuse an address that cannot be called, or that would show a password to all who can read it."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise Invalid("has a malformed host or port. Check it.", field) from None
    if "@" in parts.netloc:
        raise Invalid("holds a user name or password. Keep credentials in a secret instead.", field)
