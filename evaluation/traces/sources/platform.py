"""What the sources that are servers have in common."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeVar

from msgspec import Meta

from evaluation.traces.sources.base import MAX_BATCH_BYTES, Reader, Source
from evaluation.traces.trace import Finding
from everdict.errors import Halt, Invalid, Outage
from everdict.outbound import Endpoint, check_address
from everdict.outbound.responses import Response, TooLarge
from everdict.specs import Id, Seconds, Url, Variable
from everdict.supplies import Supplies

T = TypeVar("T")
Row = TypeVar("Row")


class Platform(Source):
    endpoint: Url
    api_key_env: Variable | None = None
    api_key_secret: Id | None = None
    requests_per_minute: Annotated[float, Meta(gt=0)] | None = None
    timeout: Seconds = 120

    def __post_init__(self) -> None:
        check_address(self.endpoint, "endpoint")
        if self.api_key_env and self.api_key_secret:
            raise Invalid("cannot go with api_key_env. Keep one.", "api_key_secret")

    def secrets(self) -> list[str]:
        return [self.api_key_secret] if self.api_key_secret else []

    def variables(self) -> list[str]:
        return [self.api_key_env] if self.api_key_env else []

    def reach(self, supplies: Supplies, username: str | None = None) -> Endpoint:
        """The key goes as a bearer token, or as the password of `username`."""
        keys = [*map(supplies.secret, self.secrets()), *map(supplies.env, self.variables())]
        key = "".join(keys).strip()
        proof = f"Basic {b64encode(f'{username}:{key}'.encode()).decode()}" if username else f"Bearer {key}"
        return Endpoint(
            supplies.http,
            self.endpoint,
            {"Authorization": proof} if key else {},
            timeout=self.timeout,
            requests_per_minute=self.requests_per_minute,
            max_bytes=MAX_BATCH_BYTES,
        )


class Malformed(Outage, ValueError):
    """A reply that is not what the platform's API promises."""


class Paged(Protocol[Row]):
    data: list[Row]

    def cursor(self) -> str | None: ...


@dataclass
class PlatformReader(Reader):
    endpoint: Endpoint

    needs = "the platform"

    async def get(self, kind: type[T], path: str, query: Mapping[str, object] | None = None) -> T:
        return self.decode(kind, await self._get(path, query or {}))

    async def gather(self, kind: type[Paged[Row]], path: str, query: Mapping[str, object]) -> list[Row]:
        """The rows of every page."""
        rows: list[Row] = []
        cursor, size = None, 0
        while True:
            response = await self._get(path, {**query, "cursor": cursor})
            if (size := size + len(response.body)) > MAX_BATCH_BYTES:
                raise TooLarge(f"{self.endpoint.server} sent more than {MAX_BATCH_BYTES:,} bytes.")
            page = self.decode(kind, response)
            rows += page.data
            if not (cursor := self.advance(cursor, page.cursor())):
                return rows

    def advance(self, cursor: Any, following: str | None) -> str | None:
        if following and following == cursor:
            raise Halt(f"{self.endpoint.server} gave the same page twice. Check for a cache in front of it.")
        return following or None

    def decode(self, kind: type[T], response: Response) -> T:
        if not response.ok:
            raise self._refusal(response)
        try:
            decoded: T = response.json(kind)
        except ValueError as error:
            server = self.endpoint.server
            raise Malformed(f"{server} did not answer as {self.needs} does ({error}).") from None
        return decoded

    def refused(self, findings: Sequence[Finding], response: Response) -> dict[str, str]:
        return dict.fromkeys((finding.trace.id for finding in findings), self.endpoint.explain(response))

    async def _get(self, path: str, query: Mapping[str, object]) -> Response:
        given = {name: value for name, value in query.items() if value is not None}
        return await self.endpoint.send("GET", path, query=given)

    def _refusal(self, response: Response) -> Outage:
        cause = self.endpoint.explain(response)
        if response.status == 403:
            return Halt(f"The key lacks a permission, or the server refuses this host name. {cause}")
        if response.status in (404, 405):
            return Halt(f"Check that the endpoint is the base address of {self.needs}. {cause}")
        return TooLarge(cause) if response.status in (413, 414, 431) else Outage(cause)
