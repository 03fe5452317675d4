"""One libcurl handle, used for one request after another. It takes half of aiohttp's time per call."""

import asyncio
import ssl
from collections.abc import Mapping

import pycurl

from everdict.outbound.responses import Response

_ALWAYS = {
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
    pycurl.USERAGENT: "everdict",
    pycurl.ACCEPT_ENCODING: "gzip, deflate",
    pycurl.MAXAGE_CONN: 15,
    pycurl.NOSIGNAL: True,
    pycurl.NOPROXY: "",  # The caller decides.
}


class Transfer:
    def __init__(self) -> None:
        self.curl = pycurl.Curl()
        self.connected = False
        self.connection: asyncio.Future[None] | None = None
        """Set by whoever waits for `connected`."""
        self._head: list[bytes] = []
        self._body = bytearray()
        self._limit = 0
        self._aim: tuple[object, ...] = ()
        callbacks = {
            pycurl.PREREQFUNCTION: self._about_to_send,
            pycurl.HEADERFUNCTION: self._head.append,
            pycurl.WRITEFUNCTION: self._receive,
        }
        for option, value in (_ALWAYS | callbacks | _authorities()).items():
            self.curl.setopt(option, value)

    def aim(self, method: str, url: str, proxy: str, headers: Mapping[str, str], seconds: float) -> None:
        """Raises `ValueError` for a header that would not stay one line."""
        if (method, url, proxy, headers, seconds) == self._aim:
            return
        self.curl.setopt(pycurl.HTTPHEADER, [b"Expect:", b"Content-Type:", *map(_line, headers.items())])
        self.curl.setopt(pycurl.CUSTOMREQUEST, method)
        self.curl.setopt(pycurl.URL, url)
        self.curl.setopt(pycurl.PROXY, proxy)
        self.curl.setopt(pycurl.TIMEOUT_MS, _milliseconds(seconds))
        self._aim = (method, url, proxy, dict(headers), seconds)

    def load(self, body: bytes | None, limit: int) -> None:
        if body is None:
            self.curl.setopt(pycurl.HTTPGET, True)
        else:
            self.curl.setopt(pycurl.POSTFIELDS, body)
        self.connected, self._limit = False, limit

    def connect_within(self, seconds: float) -> None:
        self.curl.setopt(pycurl.CONNECTTIMEOUT_MS, _milliseconds(seconds))

    def take_response(self) -> Response:
        response = Response(self.curl.getinfo(pycurl.RESPONSE_CODE), self._head.copy(), bytes(self._body))
        self._head.clear()
        self._body.clear()
        return response

    def _about_to_send(self, *_: object) -> int:
        # libcurl would quietly send a request again if a kept connection dies under it, paid for or not.
        if self.connected:
            return int(pycurl.PREREQFUNC_ABORT)
        self.connected = True
        if waiting := self.connection:
            self.connection = None
            waiting.set_result(None)
        return int(pycurl.PREREQFUNC_OK)

    def _receive(self, part: bytes) -> int:
        self._body += part
        return len(part) if len(self._body) <= self._limit else 0


def _line(header: tuple[str, str]) -> bytes:
    name, value = header
    line = f"{name}: {value}" if value.strip() else f"{name};"
    if {"\r", "\n", "\0"} & set(line):
        raise ValueError
    return line.encode()


def _milliseconds(seconds: float) -> int:
    return min(max(round(seconds * 1000), 1), 2**31 - 1)  # Zero would mean never.


def _authorities() -> dict[int, str | None]:
    """Those that Python trusts, which follow SSL_CERT_FILE and SSL_CERT_DIR."""
    file, folder, *_ = ssl.get_default_verify_paths()
    return {
        pycurl.CAINFO: file,
        pycurl.CAPATH: folder,
        pycurl.PROXY_CAINFO: file,
        pycurl.PROXY_CAPATH: folder,
    }
