"""An agent behind an HTTP endpoint."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, field

from evaluation.harnesses import reported
from evaluation.harnesses.base import Ask, Harness
from evaluation.harnesses.body import as_text, compile_body
from evaluation.trial import MAX_OUTPUT_BYTES, Answer, Case
from everdict.children.environment import Borrowed, host_names, resolve, secret_names
from everdict.errors import Invalid, Outage
from everdict.outbound import Endpoint, check_address
from everdict.outbound.responses import Response, TooLarge, TooSlow
from everdict.specs import Id, Ref, Text, Url
from everdict.supplies import Supplies

if TYPE_CHECKING:
    from everdict.providers.client import ModelClient

HeaderName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]+$(?!\n)", description="the name of a header")]
HeaderText = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]*$(?!\n)", description="one line of text")]

# These come from what stands before the agent. Any other error status is the agent's own.
_TRANSIENT = frozenset((429, 502, 503, 504, *range(520, 531)))
_MISDIRECTED = frozenset((403, 404, 407, *range(300, 400)))
_PATHS = ("output", "usage", "usd", "tool_calls", "transcript")


class HiddenHeader(Borrowed):
    prefix: HeaderText = ""

    def reveal(self, supplies: Supplies) -> str:
        return self.prefix + super().reveal(supplies).strip()


class HttpHarness(Harness, tag="http"):
    """`output` and the four after it are JMESPath expressions. A null `output` takes the reply as text."""

    url: Url
    method: Literal["POST", "PUT"] = "POST"
    headers: dict[HeaderName, HeaderText | HiddenHeader] = {}
    body: dict[str, Any] | list[Any] = field(
        default_factory=lambda: {"task": "{{task}}", "case_id": "{{case_id}}", "trial": "{{trial}}"}
    )
    output: Text | None = "output"
    usage: Text = "usage"
    usd: Text = "usd"
    tool_calls: Text = "tool_calls"
    transcript: Text = "transcript"
    priced_as: Id | Ref | None = None
    requests_per_minute: Annotated[float, Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        check_address(self.url, "url")
        compile_body(self.body)
        self._finders()

    def models(self) -> list[Ref]:
        return [Ref.of(self.priced_as)] if self.priced_as else []

    def secrets(self) -> list[str]:
        return secret_names(self.headers)

    def variables(self) -> list[str]:
        return host_names(self.headers)

    def connect(self, supplies: Supplies) -> Ask:
        endpoint = Endpoint(
            supplies.http,
            self.url,
            resolve(self.headers, supplies),
            requests_per_minute=self.requests_per_minute,
            transient=_TRANSIENT,
            max_bytes=MAX_OUTPUT_BYTES,
        )
        fill, finders = compile_body(self.body), self._finders()
        model = supplies.model(self.priced_as) if self.priced_as else None

        async def ask(case: Case, trial: int, folder: Path | None) -> Answer:
            limit = case.timeout or self.timeout
            try:
                response = await endpoint.send(self.method, json=fill(case, trial), deadline=limit)
            except TooSlow as error:
                return Answer(failure=f"Timed out: {error}", latency=limit)
            except TooLarge as error:
                return Answer(failure=str(error))
            if response.status in _MISDIRECTED:
                raise Outage(f'Check the url and headers of "{self.id}". {endpoint.explain(response)}')
            if not response.ok:
                return Answer(failure=endpoint.explain(response), latency=response.seconds)
            if self.output is None:
                return Answer(response.text, latency=response.seconds)
            try:
                return self._read(response, finders, model)
            except ValueError as error:
                failure = f"The reply is unreadable ({error}). {endpoint.explain(response)}"
                return Answer(failure=failure, latency=response.seconds)

        return ask

    def _finders(self) -> list[Callable[[Any], Any]]:
        return [_finder(getattr(self, name) or "output", name) for name in _PATHS]

    def _read(
        self, response: Response, finders: list[Callable[[Any], Any]], model: "ModelClient | None"
    ) -> Answer:
        document = response.json()
        output, usage, usd, calls, transcript = [find(document) for find in finders]
        tool_calls = reported.tool_calls(calls)
        missing = output is None and not tool_calls
        return Answer(
            response.text if missing else "" if output is None else as_text(output),
            f'The reply has nothing at "{self.output}". Set output to where the answer is.'
            if missing
            else "",
            response.seconds,
            tool_calls,
            reported.transcript(transcript),
            reported.bill(usage, usd, model),
        )


def _finder(expression: str, name: str) -> Callable[[Any], Any]:
    """A plain key, which is the usual case, needs neither JMESPath's import nor its interpreter."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", expression):
        return partial(_value_of, expression)
    import jmespath

    try:
        return jmespath.compile(expression).search
    except (ValueError, RecursionError):
        raise Invalid(
            f'"{expression[:80]}" is not a JMESPath expression, such as choices[0].text.', name
        ) from None


def _value_of(key: str, document: Any) -> Any:
    return document.get(key) if isinstance(document, dict) else None
