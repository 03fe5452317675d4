"""One HTTP exchange, with no retry."""

import asyncio
import os
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

import pycurl
from msgspec import Struct

from everdict.errors import Halt, Outage
from everdict.loopback import is_loopback
from everdict.outbound.connecting import Connections
from everdict.outbound.responses import Response, TooLarge, TooSlow, Unreachable
from everdict.outbound.transfer import Transfer

MAX_REDIRECTS = 5

_PORTS = {"http": 80, "https": 443}
_RESERVED = "%:/?#[]@!$&'()*+,;="
_MALFORMED = "cannot be called: its address or a header is malformed. Check both."
_NOT_ACCEPTED = "did not accept a connection in time."


class _Route(Struct, frozen=True):
    url: str
    proxy: str
    local_port: int | None


class Transport:
    def __init__(self) -> None:
        self._connections = Connections()
        self._idle: list[Transfer] = []
        self._route = lru_cache(_route)

    async def close(self) -> None:
        await self._connections.close()
        for transfer in self._idle:
            transfer.curl.close()

    async def exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        seconds: float,
        limit: int,
    ) -> Response:
        transfer, sound = self._idle.pop() if self._idle else Transfer(), False
        try:
            for _ in range(MAX_REDIRECTS + 1):
                route = self._route(url)
                transfer.aim(method, route.url, route.proxy, headers, seconds)
                transfer.load(body if method == "GET" else body or b"", limit)
                await self._connections.perform(transfer, route.local_port, seconds)
                response = transfer.take_response()
                if response.status not in (301, 302, 303, 307, 308) or not response.header("Location"):
                    sound = True
                    return response
                url = _redirected(method, url, response)
        except pycurl.error as error:
            raise _failure(int(error.args[0]), transfer, seconds, limit) from None
        except TimeoutError:
            raise Unreachable(_NOT_ACCEPTED, slow=True) from None
        except ValueError:
            raise Halt(_MALFORMED) from None
        finally:
            if sound:
                self._idle.append(transfer)
            else:  # Once libcurl has let go of it. Left to the garbage collector, half-read replies pile up.
                asyncio.get_running_loop().call_soon(transfer.curl.close)
        raise Outage(f"redirected more than {MAX_REDIRECTS} times. Use the final address.")


def _failure(code: int, transfer: Transfer, seconds: float, limit: int) -> Outage:
    """libcurl's own message is quoted only for TLS, since others can hold the address and so a token."""
    match code:
        case pycurl.E_OPERATION_TIMEDOUT if transfer.connected:
            return TooSlow(f"did not answer within {seconds:g} s.")
        case pycurl.E_OPERATION_TIMEDOUT:
            return Unreachable(_NOT_ACCEPTED, slow=True)
        case pycurl.E_WRITE_ERROR:
            return TooLarge(f"sent a reply of more than {limit:,} bytes.")
        case pycurl.E_PEER_FAILED_VERIFICATION | pycurl.E_SSL_CACERT_BADFILE:
            cause = transfer.curl.errstr().rpartition(": ")[2]
            return Halt(f"has an untrusted certificate ({cause}). Name its CA in SSL_CERT_FILE.")
        case pycurl.E_URL_MALFORMAT:
            return Halt(_MALFORMED)
        case pycurl.E_ABORTED_BY_CALLBACK:
            code = pycurl.E_GOT_NOTHING
    number = transfer.curl.getinfo(pycurl.OS_ERRNO) if code == pycurl.E_COULDNT_CONNECT else 0
    cause = os.strerror(number) if number else pycurl.easy_strerror(code)
    cause = cause if cause[:2].isupper() else cause.lower()
    return Unreachable(
        f"{'broke off the exchange' if transfer.connected else 'could not be reached'}: {cause}."
    )


def _redirected(method: str, url: str, response: Response) -> str:
    target = urljoin(url, response.header("Location"))
    if _origin(target) != _origin(url):
        parts = urlsplit(target)
        elsewhere = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        raise Outage(f"redirects to another server, {elsewhere}. If you trust it, use that address.")
    if response.status < 307 and method != "GET":
        raise Outage(
            f"redirects with HTTP {response.status}, which drops the request. Use the final address."
        )
    return target


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise ValueError
    return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]


def _route(url: str) -> _Route:
    (scheme, host, port), parts = _origin(url), urlsplit(url)
    url = quote(parts._replace(netloc=parts.netloc.encode("idna").decode()).geturl(), _RESERVED)
    if is_loopback(host):
        return _Route(url, "", port if scheme == "http" else None)
    from urllib.request import getproxies, proxy_bypass

    proxy = getproxies().get(scheme, "")
    return _Route(url, "" if proxy and proxy_bypass(f"{host}:{port}") else proxy, None)
