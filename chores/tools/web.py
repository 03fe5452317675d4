"""The tool `web_fetch`. Its addresses come from a model, so it shares no connection with configured calls."""

import asyncio
import html
import re
import socket
from typing import TYPE_CHECKING, Annotated

from chores.tools.hosts import is_allowed, is_public
from chores.tools.tool import Reach, Tool, described
from everdict.errors import Forbidden, Invalid
from everdict.outbound import check_address
from everdict.specs import Spec

if TYPE_CHECKING:
    from aiohttp import AddrInfoType, ClientResponse, ClientSession
    from yarl import URL

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 10

_REDIRECTS = (301, 302, 303, 307, 308)


class Fetching(Spec):
    url: Annotated[str, described("An http:// or https:// address", max_length=8000)]
    offset: Annotated[int, described("How many characters of the page to skip", ge=0)] = 0


async def _fetch(fetching: Fetching, reach: Reach) -> str:
    from aiohttp import ClientError
    from yarl import URL

    try:
        async with asyncio.timeout(reach.seconds):
            return (await _follow(URL(fetching.url.strip()), reach))[fetching.offset :]
    except TimeoutError:
        raise Invalid(f"the server gave no full answer within {reach.seconds:g} s.") from None
    except (ClientError, OSError, ValueError) as error:
        raise Invalid(f"could not be fetched: {error}", "url") from None


async def _follow(url: "URL", reach: Reach) -> str:
    for _ in range(MAX_REDIRECTS + 1):
        async with (
            _guarded_session(url, reach) as session,
            session.get(url, allow_redirects=False) as response,
        ):
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                return await _page(response)
            url = url.join(type(url)(response.headers["Location"]))
    raise Invalid(f"redirects more than {MAX_REDIRECTS} times.", "url")


def _guarded_session(url: "URL", reach: Reach) -> "ClientSession":
    from aiohttp import ClientSession, TCPConnector

    if url.scheme not in ("http", "https") or not url.raw_host:
        raise Invalid(f'"{str(url)[:200]}" is not an http:// or https:// address.', "url")
    check_address(str(url), "url")
    allowed = is_allowed(url.raw_host, url.port or 0, reach.allowed_hosts)

    # Judged where the socket is made, so that no second DNS answer can differ from the one that passed.
    def guarded_socket(target: "AddrInfoType") -> socket.socket:
        family, kind, protocol, _, address = target
        if not allowed and not is_public(address[0]):
            raise Forbidden(
                f"{url.host_port_subcomponent} is not a public address. "
                "The operator can allow it in the agent's allowed_hosts."
            )
        return socket.socket(family, kind, protocol)

    connector = TCPConnector(socket_factory=guarded_socket, happy_eyeballs_delay=None)
    return ClientSession(connector=connector, headers={"User-Agent": "Everdict"})


async def _page(response: "ClientResponse") -> str:
    if not 200 <= response.status < 300:
        raise Invalid(f"{response.url} answered HTTP {response.status} {response.reason}.")
    body = bytearray()
    while len(body) < MAX_BYTES and (more := await response.content.read(MAX_BYTES - len(body))):
        body += more
    if b"\0" in body[:8192]:
        return f"[The address works, but holds {response.content_type}, which is not text.]"
    try:
        text = body.decode(response.charset or "utf-8-sig", errors="replace")
    except LookupError:
        raise Invalid(f'the page is in "{response.charset}", which is no known character set.') from None
    if response.content_type == "text/html":
        text = await asyncio.to_thread(_words_and_links, text)
    if len(body) == MAX_BYTES:
        text += f"\n[Only the first {MAX_BYTES:,} bytes were fetched.]"
    return text


def _words_and_links(page: str) -> str:
    import nh3

    spaced = re.sub(r"(?i)<(?=/(?:p|div|li|td|th|tr|h\d|title)>|br\b)", "\n<", page)
    text = html.unescape(nh3.clean(spaced, tags={"a"}, attributes={"a": {"href"}, "*": set()}, link_rel=None))
    return "\n".join(filter(None, map(str.strip, text.splitlines())))


WEB_FETCH = Tool(
    "web_fetch",
    "Fetch a web page and return its text and links. A status other than 2xx is an error.",
    Fetching,
    _fetch,
    read_only=True,
)
