"""An agent as the user describes it."""

from typing import Annotated, Literal

from msgspec import Meta, field

from everdict.specs import EntrySpec, Ref, Seconds, Usd

Driver = Literal["chat", "chore"]
Host = Annotated[
    str,
    Meta(pattern=r"^[^\s/@*]{1,260}$(?!\n)", description="a host, such as wiki.internal or 10.0.0.5:8080"),
]


class AgentSpec(EntrySpec):
    """The limits hold for each turn. A chore has a `timeout` of its own."""

    model: str | Ref | None = None
    instructions: Annotated[str, Meta(max_length=100_000)] = ""
    capabilities: list[Literal["session_schedule"]] = field(default_factory=lambda: ["session_schedule"])
    max_steps: Annotated[int, Meta(ge=1, le=1000)] = 50
    max_usd: Usd | None = 5.0
    timeout: Seconds = 600
    allowed_hosts: list[Host] = []
    shell: bool = False
