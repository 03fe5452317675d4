import asyncio
import gzip
import subprocess
import sys
import time
from collections import Counter
from email.utils import formatdate
from itertools import pairwise

import pytest

from everdict.errors import Halt, Outage
from everdict.outbound import Endpoint
from everdict.outbound.responses import Response, TooLarge
from tests.servers.calling import with_http
from tests.servers.mock import Mock, Raw, closed_port


def send(url, *args, rules=None, **options):
    return with_http(lambda http: Endpoint(http, url, **rules or {}).send(*args, **options))


def send_all(url, tasks, concurrency, backoff=0.002, share=1.0, **rules):
    """Each task's status, or its error."""

    async def work(http):
        http.share = share
        endpoint, slots = Endpoint(http, url, **rules), asyncio.Semaphore(concurrency)

        async def one(task):
            async with slots:
                return (await endpoint.send(json={"task": str(task)})).status

        return await asyncio.gather(*map(one, tasks), return_exceptions=True)

    return with_http(work, backoff)


def test_any_method_query_and_body_arrive_as_given():
    with Mock(Raw(207, {"a": 1})) as server:
        reply = send(server.url + "/", "PATCH", "/x", query={"q": "a&b"}, data=b"\xff", headers={"X-A": "1"})
    [request] = server.requests
    assert (request.method, request.path, request.query, request.body) == (
        "PATCH",
        "/x",
        {"q": "a&b"},
        b"\xff",
    )
    assert request.headers["x-a"] == "1"
    assert (reply.status, reply.json()) == (207, {"a": 1})


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529])
def test_a_passing_fault_is_retried(status):
    with Mock([Raw(status), Raw(status), Raw(200)]) as server:
        assert send(server.url).ok
    assert len(server.requests) == 3


@pytest.mark.parametrize("status", [429, 503])
def test_a_lasting_fault_is_an_outage_that_names_its_cause(status):
    with Mock(Raw(status, "busy")) as server, pytest.raises(Outage, match=f"5 attempts.*HTTP {status}: busy"):
        send(server.url)
    assert len(server.requests) == 5


@pytest.mark.parametrize("reply", [Raw(401), Raw(402), Raw(429, headers={"Retry-After": "7200"})])
def test_what_no_retry_would_mend_halts_at_once(reply):
    with Mock(reply) as server, pytest.raises(Halt):
        send(server.url)
    assert len(server.requests) == 1


def test_a_server_that_says_not_to_retry_is_obeyed():
    with Mock(Raw(500, headers={"x-should-retry": "false"})) as server, pytest.raises(Outage):
        send(server.url)
    assert len(server.requests) == 1


def test_retry_after_holds_back_other_callers_too_and_then_all_succeed():
    async def work(http):
        with pytest.raises(Outage):
            await Endpoint(http, server.url + "/one", attempts=1).send()
        other = Endpoint(http, server.url + "/other")
        return await asyncio.gather(*(other.send() for _ in range(10)))

    with Mock([Raw(429, headers={"Retry-After": "0.3"}), Raw(200)]) as server:
        assert all(reply.ok for reply in with_http(work))
    first, *rest = server.requests
    assert min(request.at for request in rest) >= first.at + 0.3


def test_a_tight_rate_limit_loses_no_call():
    accepted = Counter()

    def limited(request):
        window = int(request.at / 0.05)
        accepted[window] += 1
        return Raw(200) if accepted[window] <= 5 else Raw(429, headers={"retry-after-ms": "50"})

    with Mock(limited) as server:
        assert send_all(server.url, range(60), 32, backoff=0.25) == [200] * 60


def test_a_request_rate_is_scaled_by_the_share_and_outlives_one_run():
    started = time.monotonic()
    with Mock(Raw(200)) as server:
        for _ in range(3):
            send_all(server.url, range(2), 2, share=0.5, requests_per_minute=2400)
    assert server.requests[-1].at - started >= 5 * 0.05 - 0.01


@pytest.mark.parametrize("concurrency", [1, 10])
def test_cases_that_always_get_503_cost_only_themselves(concurrency):
    with Mock(lambda request: Raw(503 if int(request.text) < 3 else 200)) as server:
        results = send_all(server.url, range(10), concurrency)
    assert [type(result) for result in results[:3]] == [Outage] * 3
    assert results[3:] == [200] * 7


def test_a_dead_server_stops_getting_retries_and_is_used_again_when_it_is_back():
    with Mock(lambda request: Raw(503 if int(request.text) < 200 else 200)) as server:
        results = send_all(server.url, range(210), 4)
    assert results[200:] == [200] * 10
    assert len(server.requests) < 2 * 210


def test_a_server_that_only_stalls_stops_getting_calls():
    with Mock(Raw(200), latency=60) as server:
        results = send_all(server.url, range(1200), 32, backoff=0.005, timeout=0.2)
    assert all(isinstance(result, Outage) for result in results)
    assert "every recent call failed" in str(results[-1])
    assert len(server.requests) < 600


def test_errors_show_neither_a_token_in_the_address_nor_an_echoed_key():
    with closed_port() as holder, pytest.raises(Outage, match="connection refused") as caught:
        send(f"http://127.0.0.1:{holder.getsockname()[1]}/hooks/t0ken?key=t0ken")
    assert "t0ken" not in str(caught.value)
    with Mock(Raw(401, "Bad key sk-planted-1")) as server, pytest.raises(Halt, match=r"Bad key \*\*\*"):
        send(server.url, rules={"headers": {"Authorization": "Bearer sk-planted-1"}})


def test_a_key_with_a_line_break_is_never_sent_or_shown():
    with Mock(Raw(200)) as server, pytest.raises(Halt, match="malformed") as caught:
        send(server.url, headers={"X-Key": "planted\r\nX-Other: 1"})
    assert "planted" not in str(caught.value)
    assert server.requests == []


def test_a_redirect_is_followed_on_the_same_server_only():
    with Mock([Raw(307, headers={"Location": "/run/"}), Raw(200)]) as server:
        assert send(server.url + "/run", json={"task": "a"}).ok
    assert [(request.path, request.text) for request in server.requests] == [("/run", "a"), ("/run/", "a")]
    with Mock() as other, Mock(Raw(307, headers={"Location": other.url})) as server:  # noqa: SIM117
        with pytest.raises(Outage, match="another server"):
            send(server.url)
    assert other.requests == []


@pytest.mark.parametrize(("status", "cause"), [(308, "more than 5 times"), (302, "drops the request")])
def test_a_redirect_that_leads_nowhere_says_so(status, cause):
    with Mock(Raw(status, headers={"Location": "/"})) as server, pytest.raises(Outage, match=cause):
        send(server.url)


def test_the_size_limit_counts_unpacked_bytes():
    packed = Raw(200, gzip.compress(bytes(2_000_000)), {"Content-Encoding": "gzip"})
    with Mock(packed) as server, pytest.raises(TooLarge, match="100,000 bytes"):
        send(server.url, rules={"max_bytes": 100_000})


def test_cookies_never_link_two_calls():
    with Mock(Raw(200, headers={"Set-Cookie": "session=1"})) as server:
        send_all(server.url.replace("127.0.0.1", "localhost"), range(2), 1)
    assert not any("Cookie" in later.headers for _, later in pairwise(server.requests))


def test_there_is_no_limit_on_connections():
    everyone = asyncio.Barrier(150)

    async def together(request):
        await everyone.wait()
        return Raw(200)

    with Mock(together) as server:
        assert send_all(server.url, range(150), 150) == [200] * 150


def test_a_proxy_is_used_except_for_loopback(monkeypatch):
    with Mock(Raw(200, "proxy")) as proxy, Mock(Raw(200, "direct")) as server:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert send("http://agent.invalid/run").text == "proxy"
        assert send(server.url).text == "direct"


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("2", 2), ("soon", None), ("-1", None), ("nan", None), (formatdate(0, usegmt=True), 0)],
)
def test_retry_after_is_seconds_or_a_date(written, seconds):
    assert Response(429, [f"retry-after: {written}\r\n".encode()], b"").retry_after() == seconds


def test_heavy_libraries_wait_until_they_are_needed():
    program = (
        "import sys, evaluation.harnesses.http, evaluation.scoring.judge, everdict.providers.client as c;"
        "c.Http(); print({'aiohttp', 'pycurl', 'genai_prices', 'jmespath'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
