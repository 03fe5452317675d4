"""One HTTP exchange, with no retry. aiohttp is slow to import, so `outbound` loads this at the first call."""

import os
import ssl
from collections.abc import Mapping
from functools import lru_cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from everdict.errors import Halt, Outage
from everdict.loopback import is_loopback
from everdict.outbound.connector import Connector
from everdict.outbound.responses import Response, TooLarge, TooSlow, Unreachable

CONNECT_SECONDS = 10.0
MAX_REDIRECTS = 5


class Transport:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=Connector(),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": "everdict"},
        )
        # aiohttp's own `trust_env` reads the environment and ~/.netrc in a thread, on every call.
        self._proxy_for = lru_cache(_proxy_for)

    async def close(self) -> None:
        await self._session.close()

    async def exchange(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        seconds: float,
        limit: int,
    ) -> Response:
        """Errors never quote aiohttp's, which hold the whole address and so perhaps a token."""
        try:
            address = _address(url)
            for _ in range(MAX_REDIRECTS + 1):
                async with self._session.request(
                    method,
                    address,
                    headers=headers,
                    data=body,
                    timeout=_timeout(seconds),
                    proxy=self._proxy_for(address.scheme, address.host, address.port),
                    allow_redirects=False,
                ) as reply:
                    if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                        return Response(reply.status, reply.headers, await _read(reply, limit))
                    address = _redirected(address, reply)
            raise Outage(f"redirected more than {MAX_REDIRECTS} times. Use the final address.")
        except aiohttp.ConnectionTimeoutError:
            raise Unreachable("did not accept a connection in time.", slow=True) from None
        except TimeoutError:
            raise TooSlow(f"did not answer within {seconds:g} s.") from None
        except aiohttp.ClientConnectorCertificateError as error:
            cause = getattr(error.certificate_error, "verify_message", "invalid")
            raise Halt(f"has an untrusted certificate ({cause}). Name its CA in SSL_CERT_FILE.") from None
        except aiohttp.ClientConnectorError as error:
            raise Unreachable(f"could not be reached: {_reason(error.os_error)}.") from None
        except ValueError:
            raise Halt("cannot be called: its address or a header is malformed. Check both.") from None
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(f"broke off the exchange ({type(error).__name__}).") from None


_address = lru_cache(URL)


@lru_cache
def _timeout(seconds: float) -> aiohttp.ClientTimeout:
    # Connecting gives up first, so that a host that is gone is not taken for an agent that is slow.
    return aiohttp.ClientTimeout(total=seconds, connect=min(CONNECT_SECONDS, seconds / 2))


async def _read(reply: aiohttp.ClientResponse, limit: int) -> bytes:
    parts, size = [], 0
    while part := await reply.content.readany():
        size += len(part)
        if size > limit:
            raise TooLarge(f"sent a reply of more than {limit:,} bytes.")
        parts.append(part)
    return b"".join(parts)


def _redirected(address: URL, reply: aiohttp.ClientResponse) -> URL:
    target = address.join(URL(reply.headers["Location"]))
    if (target.scheme, target.host, target.port) != (address.scheme, address.host, address.port):
        elsewhere = f"{target.scheme}://{target.host_port_subcomponent}"
        raise Outage(f"redirects to another server, {elsewhere}. If you trust it, use that address.")
    if reply.status < 307 and reply.method != "GET":
        raise Outage(f"redirects with HTTP {reply.status}, which drops the request. Use the final address.")
    return target


def _reason(error: OSError) -> str:
    if isinstance(error, ssl.SSLError) or not error.errno or error.errno < 0:
        return error.strerror or "the connection failed"
    return os.strerror(error.errno).lower()


def _proxy_for(scheme: str, host: str | None, port: int | None) -> str | None:
    proxy = getproxies().get(scheme)
    if not proxy or is_loopback(host or "") or proxy_bypass(f"{host}:{port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"
