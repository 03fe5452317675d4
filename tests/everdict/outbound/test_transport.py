import asyncio
import gc
import ipaddress
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from everdict.errors import Halt, Outage
from everdict.outbound import Endpoint
from everdict.outbound.responses import TooLarge
from everdict.outbound.transfer import Transfer
from tests.servers.calling import with_http
from tests.servers.mock import Mock, Raw

pytestmark = pytest.mark.once


class KeptAlive(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        """As a proxy whose tunnel ends at itself."""
        self.server.heard.append((self.client_address, f"{self.path} {self.headers['X-Key']}".encode()))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with self.server.tls.wrap_socket(self.connection.dup(), server_side=True) as inner:
            KeptAlive(inner, self.client_address, self.server)
        self.close_connection = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append((self.client_address, body))
        if body == b"hang up":
            self.close_connection = True
            return
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")


@contextmanager
def serving(pem=None, proxy=False):
    with ThreadingHTTPServer(("127.0.0.1", 0), KeptAlive) as server:
        server.heard, server.url = [], f"http{'s' * bool(pem and not proxy)}://127.0.0.1:{server.server_port}"
        server.socket.listen(64)
        if pem:
            server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.tls.load_cert_chain(pem)
        if pem and not proxy:
            server.socket = server.tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def pem(tmp_path):
    """A key and a certificate for 127.0.0.1 that is its own authority, as `openssl req -x509` makes."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=agent")
    hosts = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("agent.invalid")]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName(hosts), False)
        .add_extension(x509.BasicConstraints(ca=True, path_length=None), True)
        .sign(key, hashes.SHA256())
    )
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "agent.pem").write_bytes(key.private_bytes(*form) + certificate.public_bytes(form[0]))
    return tmp_path / "agent.pem"


def post(url, *bodies, **rules):
    async def work(http):
        return [(await Endpoint(http, url, **rules).send(data=body)).status for body in bodies]

    return with_http(work)


def test_an_unknown_certificate_halts_before_anything_is_sent(pem):
    with serving(pem) as server, pytest.raises(Halt, match=r"untrusted certificate \(self-signed"):
        post(server.url, b"secret")
    assert server.heard == []


def test_a_private_authority_is_trusted_for_its_own_names_only(pem, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    with serving(pem) as server:
        assert post(server.url, b"a") == [200]
        with pytest.raises(Halt, match=r"untrusted certificate .*localhost"):
            post(server.url.replace("127.0.0.1", "localhost"), b"b")
    assert [body for _, body in server.heard] == [b"a"]


def test_a_proxy_tunnels_tls_and_sees_no_key(pem, monkeypatch):
    with serving(pem, proxy=True) as server:
        for name, value in {"SSL_CERT_FILE": str(pem), "https_proxy": server.url, "no_proxy": ""}.items():
            monkeypatch.setenv(name, value)
        assert post("https://agent.invalid/run", b"a", b"b", headers={"X-Key": "secret"}) == [200, 200]
    assert [body for _, body in server.heard] == [b"agent.invalid:443 None", b"a", b"b"]


def test_a_request_that_a_kept_connection_dropped_is_not_sent_again_unasked():
    with serving() as server, pytest.raises(Outage, match="broke off"):
        post(server.url, b"a", b"hang up", attempts=1)
    assert [body for _, body in server.heard] == [b"a", b"hang up"]


def test_connections_outlast_the_pause_between_two_waves_of_calls():
    async def work(http):
        for _ in range(5):
            await asyncio.gather(*(Endpoint(http, server.url).send(data=b"a") for _ in range(20)))

    with serving() as server:
        with_http(work)
    assert len(server.heard) == 100
    assert len({client for client, _ in server.heard}) <= 20


def test_one_request_leaves_nothing_behind_for_the_next():
    async def work(http):
        endpoint = Endpoint(http, server.url)
        first = await endpoint.send("PUT", "/a b/é", data=large, headers={"X-A": "é", "X-Empty": ""})
        return first, await endpoint.send("GET", "/b"), await endpoint.send("POST", "/c")

    large = bytes(2_000_000)
    with Mock([Raw(200, "one", {"X-First": "1"}), Raw(200, "two")]) as server:
        first, second, _ = with_http(work)
    sent = [(request.method, request.path, request.body) for request in server.requests]
    assert sent == [("PUT", "/a b/é", large), ("GET", "/b", b""), ("POST", "/c", b"")]
    assert [request.headers.get("X-A") for request in server.requests] == ["é", None, None]
    assert server.requests[0].headers["X-Empty"] == ""
    assert not {"Expect", "Content-Type"} & set(server.requests[0].headers)
    assert [(reply.text, reply.header("x-first")) for reply in (first, second)] == [("one", "1"), ("two", "")]


def test_replies_that_were_too_large_are_not_held_on_to():
    async def work(http):
        for _ in range(20):
            with pytest.raises(TooLarge):
                await Endpoint(http, server.url, max_bytes=1_000_000).send("GET")
        await asyncio.sleep(0)
        return sum(isinstance(held, Transfer) for held in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        with Mock(Raw(200, bytes(2_000_000))) as server:
            assert with_http(work) <= 1
    finally:
        gc.enable()


@pytest.mark.parametrize("url", ["file:///dev/null", "gopher://127.0.0.1:1/", "127.0.0.1:1", "http://"])
def test_only_http_is_spoken(url):
    with pytest.raises(Halt, match="malformed"):
        post(url, b"")
