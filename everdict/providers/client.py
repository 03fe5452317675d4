"""The one client that harnesses, judges and agents call models with."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol
from urllib.parse import urlsplit

import msgspec

from everdict.errors import Outage
from everdict.outbound import TRANSIENT, Endpoint, Http
from everdict.outbound.responses import Response
from everdict.providers import anthropic, openai
from everdict.providers.chat import Message, Rejected, Reply, Stop, Tool, TooLong
from everdict.providers.spec import ModelSpec
from everdict.spend.rates import Rates
from everdict.spend.usage import Bill, Usage


class Format(Protocol):
    """A module that speaks one provider's wire format."""

    BASE_URL: str

    def path(self, base: str) -> str: ...

    def headers(self, api_key: str | None) -> dict[str, str]: ...

    def request(self, messages: Sequence[Message], system: str, tools: Sequence[Tool]) -> dict[str, Any]: ...

    def read(self, response: Response) -> tuple[Message, Stop, Usage | None]: ...


FORMATS: dict[str, Format] = {"openai": openai, "anthropic": anthropic}

# Gateways pass on either vendor's errors in either format, so these are matched in the text.
_OUT_OF_CREDIT = re.compile(
    r'"(insufficient_quota|credit_balance_exhausted|(organization|project)_(spend|usage)_limit_exceeded'
    r'|enforced_spend_limit_reached|billing_hard_limit_reached|billing_error)"'
    r"|credit balance is too low|reached your (specified )?(workspace )?(API usage|spend) limit"
)
_TOO_LONG = re.compile(r"context[ _](length|window|size|limit)|(prompt|input) is too long", re.IGNORECASE)
_STALE_THINKING = re.compile(r"signature.{0,8}thinking.{0,3}block|thinking.{0,80}cannot be modified")


class ModelClient:
    """`rates` are the list prices, if known. A `price` in the spec outranks them."""

    def __init__(self, spec: ModelSpec, api_key: str | None, rates: Rates | None, http: Http) -> None:
        self.spec = spec
        self.rates = spec.price.rates() if spec.price else rates
        self._format = FORMATS[spec.provider]
        base = urlsplit(spec.base_url or self._format.BASE_URL)
        self._endpoint = Endpoint(
            http,
            base._replace(path=self._format.path(base.path.rstrip("/"))).geturl(),
            self._format.headers(api_key and api_key.strip()),
            timeout=spec.timeout,
            requests_per_minute=spec.requests_per_minute,
            scope=spec.model,
            transient=TRANSIENT | {409},
            out_of_credit=_out_of_credit,
        )

    async def chat(
        self,
        messages: Sequence[Message],
        *,
        system: str = "",
        tools: Sequence[Tool] = (),
        parameters: Mapping[str, Any] | None = None,
        deadline: float | None = None,
    ) -> Reply:
        """One answered call. A reply that was cut off or refused is still one: see `Reply.stop`.

        Raises `TooLong` or `Rejected` if the request is at fault, `Halt` if the account is, `TooSlow` past
        the `deadline`, and a plain `Outage` otherwise. All of these are outages.
        """
        body = self._format.request(messages, system, tools)
        body.update(self.spec.parameters, **parameters or {})
        body["model"] = self.spec.model
        response = await self._endpoint.send(json=body, deadline=deadline)
        if _disowns_thinking(response) and any(message.thinking for message in messages):
            bare = [msgspec.structs.replace(message, thinking=[]) for message in messages]
            body["messages"] = self._format.request(bare, system, tools)["messages"]
            response = await self._endpoint.send(json=body, deadline=deadline)
        if not response.ok:
            raise self._error(response)
        try:
            message, stop, usage = self._format.read(response)
        except (ValueError, msgspec.ValidationError) as error:
            shown = self._endpoint.explain(response)
            raise Outage(f"The reply is not in {self.spec.provider}'s format ({error}). {shown}") from None
        return Reply(message, stop, self.bill(usage), response.seconds)

    def bill(self, usage: Usage | None) -> Bill:
        if usage is None or self.rates is None:
            return Bill(self.spec.model, usage or Usage())
        return Bill(self.spec.model, usage, self.rates.cost(usage), self.rates.source)

    def _error(self, response: Response) -> Outage:
        shown = self._endpoint.explain(response)
        if response.status not in (400, 413, 422):
            return Outage(f'Check the base_url, model and key of "{self.spec.id}". {shown}')
        too_long = response.status == 413 or _TOO_LONG.search(shown)
        return TooLong(shown) if too_long else Rejected(shown)


def _disowns_thinking(response: Response) -> bool:
    """Anthropic binds thinking to all that came before it, which a shortened thread no longer matches."""
    return response.status == 400 and bool(_STALE_THINKING.search(response.text))


def _out_of_credit(response: Response) -> bool:
    return response.status < 500 and bool(_OUT_OF_CREDIT.search(response.text))
