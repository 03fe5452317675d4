"""An alert as users write it."""

import re
from typing import Annotated

from msgspec import Meta

from everdict.alerts.kinds import Kind
from everdict.errors import Invalid, suggestion
from everdict.specs import EntrySpec, Id, Variable

HIDDEN = "…"


class AlertSpec(EntrySpec):
    """With `heartbeat`, the address gets no events, but a GET every that many seconds."""

    url: Annotated[str, Meta(max_length=4000)] = ""
    url_secret: Id | None = None
    url_env: Variable | None = None
    signing_secret: Id | None = None
    kinds: Annotated[list[str], Meta(min_length=1)] | None = None
    heartbeat: Annotated[float, Meta(ge=5, le=86400)] | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.url.strip(), self.url_secret, self.url_env))) != 1:
            raise Invalid("needs exactly one of url, url_secret and url_env.", "url")
        for kind in self.kinds or ():
            if kind not in Kind.values:
                raise Invalid(f'"{kind[:80]}" is unknown. {suggestion(kind, Kind.values)}', "kinds")
        if self.heartbeat and self.kinds:
            raise Invalid("cannot go with heartbeat, which gets no events. Make two alerts.", "kinds")


def is_http(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def masked(url: str) -> str:
    """The part of an address that anyone may see. In an Apprise URL even the host can be a token."""
    scheme, _, rest = url.partition("://")
    server = re.split("[/?#]", rest)[0].rpartition("@")[2] + "/" if is_http(url) else ""
    return f"{scheme}://{server}{HIDDEN}"
