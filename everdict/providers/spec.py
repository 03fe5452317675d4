"""A model as the user describes it."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from everdict.errors import Invalid
from everdict.outbound import check_address
from everdict.specs import Id, Seconds, Text, Url, Variable, VersionedSpec
from everdict.spend.rates import PriceSpec


class ModelSpec(VersionedSpec):
    """`provider` is the wire format: `openai` stands for any server that speaks it."""

    provider: Literal["openai", "anthropic"] = "openai"
    model: Text
    base_url: Url | None = None
    api_key_env: Variable | None = None
    api_key_secret: Id | None = None
    parameters: dict[str, Any] = {}
    requests_per_minute: Annotated[float, Meta(gt=0)] | None = None
    timeout: Seconds = 300
    context_tokens: Annotated[int, Meta(gt=0)] | None = None
    price: PriceSpec | None = None

    def __post_init__(self) -> None:
        if self.api_key_env and self.api_key_secret:
            raise Invalid("cannot go with api_key_env. Keep one.", "api_key_secret")
        if self.base_url:
            check_address(self.base_url, "base_url")
        check_parameters(self.parameters)


def check_parameters(parameters: dict[str, Any]) -> None:
    for name in ("model", "messages", "system", "tools", "stream"):
        if parameters.get(name):
            raise Invalid("is set by Everdict. Remove it.", f"parameters.{name}")
