import gzip
from dataclasses import replace

import pytest

from chores.tools.hosts import is_allowed, is_public
from chores.tools.tool import Reach
from tests.chores.tools.calling import answer, error
from tests.servers.mock import Mock, Raw


@pytest.fixture
def site():
    with Mock(Raw(200, "up")) as server:
        yield server


@pytest.fixture
def reach(site):
    return Reach(allowed_hosts=(site.url.removeprefix("http://"),))


def test_only_public_addresses_are_public():
    private = "127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 224.0.0.1 :: ::1"
    private += " fe80::1%eth0 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    public = ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]
    assert list(filter(is_public, private.split() + public)) == public


def test_a_host_is_allowed_whole_or_by_port():
    assert is_allowed("wiki", 81, ["Wiki"])
    assert is_allowed("::1", 81, ["[::1]:81"])
    assert not is_allowed("wiki", 82, ["wiki:81", "wiki.example"])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_local_server_gets_no_request_unless_allowed(site, host):
    assert "not a public address" in error(Reach(), "web_fetch", url=site.url.replace("127.0.0.1", host))
    assert site.requests == []


def test_each_redirect_is_judged_again(site, reach):
    with Mock(Raw(200, "private")) as other:
        site.script = [Raw(302, headers={"Location": "/next"}), Raw(302, headers={"Location": other.url})]
        assert "not a public address" in error(reach, "web_fetch", url=site.url)
    assert ([request.path for request in site.requests], other.requests) == (["/", "/next"], [])


def test_a_page_becomes_its_words_and_links(site, reach):
    page = "<script>x()</script><h1>Café &amp; tea</h1><p>See <a class=b href='/a'>this</a></p>"
    site.script = Raw(200, page.encode("latin-1"), {"Content-Type": "text/html; charset=latin-1"})
    assert answer(reach, "web_fetch", url=site.url) == 'Café & tea\nSee <a href="/a">this</a>'
    assert answer(reach, "web_fetch", url=site.url, offset=11).startswith("See")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(404), "HTTP 404"),
        (Raw(302, headers={"Location": "/"}), "more than 10 times"),
        (Raw(302, headers={"Location": "mailto:eve"}), "not an http"),
        (Raw(200, b"a", {"Content-Type": "text/plain; charset=klingon"}), "klingon"),
    ],
)
def test_a_failure_names_its_cause(site, reach, reply, words):
    site.script = reply
    assert words in error(reach, "web_fetch", url=site.url)


def test_size_and_time_are_bounded(site, reach):
    site.script = Raw(200, gzip.compress(b"x" * 3_000_000), {"Content-Encoding": "gzip"})
    assert answer(reach, "web_fetch", url=site.url).count("x") == 2_000_000
    site.latency = 60
    assert "no full answer" in error(replace(reach, seconds=0.05), "web_fetch", url=site.url)
