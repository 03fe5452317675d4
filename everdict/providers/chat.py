"""A conversation with a model, in terms that belong to no provider."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from everdict.errors import Outage
from everdict.specs import Spec
from everdict.spend.usage import Bill

Stop = Literal["done", "cut_off", "refused"]


class Rejected(Outage):
    """The provider turned this request down, and would again. Others may work."""


class TooLong(Rejected):
    """The request does not fit in the model's context."""


class Tool(Spec):
    """`parameters` is a JSON Schema."""

    name: Annotated[
        str, Meta(pattern=r"^[A-Za-z0-9_-]{1,64}$(?!\n)", description="up to 64 letters, digits, _ and -")
    ]
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})


class ToolCall(Struct, frozen=True):
    """`arguments` is the model's own text when that is not a JSON object."""

    id: str
    name: str
    arguments: dict[str, Any] | str = {}


class Message(Struct, frozen=True, omit_defaults=True):
    """A `tool` message is the result of the call `tool_call_id`."""

    role: Literal["user", "assistant", "tool"]
    text: str = ""
    tool_calls: list[ToolCall] = []
    tool_call_id: str = ""
    is_error: bool = False
    thinking: list[dict[str, Any]] = []  # Reasoning that the provider wants back with a tool's result.


class Reply(Struct, frozen=True):
    """`message` can be appended to the conversation as it is. `latency` leaves out waits and retries."""

    message: Message
    stop: Stop = "done"
    bill: Bill = Bill()
    latency: float = 0.0

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def tool_calls(self) -> list[ToolCall]:
        return self.message.tool_calls
