import pytest

from evaluation.harnesses.http import HttpHarness
from evaluation.trial import MAX_OUTPUT_BYTES, Case, ToolUse
from everdict.errors import Invalid, Outage
from everdict.specs import parse
from everdict.spend.usage import Usage
from tests.servers.calling import Given, client_for, with_http
from tests.servers.mock import Mock, Raw, closed_port

CASE = Case(id="c1", task='say "{{trial}}"\n\\1', expected="secret answer", metadata={"user": {"id": 7}})


def harness(url="http://127.0.0.1", **fields):
    return parse(HttpHarness, {"id": "agent", "url": url + "/run", **fields})


def ask(server, case=CASE, **fields):
    async def work(http):
        supplies = Given(http, client_for(server, http), {"KEY": "k-123\n"})
        return await harness(server.url, **fields).connect(supplies)(case, 2, None)

    return with_http(work)


def test_by_default_the_task_is_posted_and_the_output_read():
    with Mock() as server:
        answer = ask(server)
    assert server.requests[0].json == {"task": CASE.task, "case_id": "c1", "trial": 2}
    assert (answer.output, answer.failure) == (CASE.task, "")
    assert (answer.bill.usage, answer.bill.usd) == (Usage(80, 20), None)


def test_a_task_stays_one_string_in_a_body_template():
    body = {"q": ["Q: {{ task }} ({{trial}})"], "user": "{{metadata.user}}", "n": 1}
    with Mock("ok") as server:
        ask(server, body=body)
    assert server.requests[0].json == {"q": [f"Q: {CASE.task} (2)"], "user": {"id": 7}, "n": 1}


def test_missing_metadata_is_not_the_agents_fault():
    with Mock() as server, pytest.raises(Outage, match='no metadata "tier"'):
        ask(server, body={"tier": "{{metadata.tier}}"})


def test_headers_come_from_text_secrets_and_the_environment():
    headers = {
        "content-type": "text/x",
        "Authorization": {"secret": "KEY", "prefix": "Bearer "},
        "X-B": {"env": "KEY"},
    }
    with Mock() as server:
        ask(server, headers=headers)
    sent = server.requests[0].headers
    assert [sent.getall(name) for name in headers] == [["text/x"], ["Bearer k-123"], ["k-123"]]
    assert (harness(headers=headers).secrets(), harness(headers=headers).variables()) == (["KEY"], ["KEY"])


def test_jmespath_finds_output_usage_and_tool_calls():
    calls = ["a", {"function": {"name": "b", "arguments": '{"x": 1}'}}, {"name": "c", "input": {"y": 2}}]
    reply = {"r": [{"text": {"n": 4}, "calls": calls}], "in": 10, "out": 5, "transcript": ["hi"]}
    paths = {
        "output": "r[0].text",
        "tool_calls": "r[0].calls",
        "usage": "{input_tokens: in, output_tokens: out}",
    }
    with Mock(Raw(200, reply)) as server:
        answer = ask(server, priced_as="gpt", **paths)
    assert (answer.output, answer.transcript, answer.bill.usd) == ('{"n":4}', [{"content": "hi"}], 0.02)
    assert answer.tool_calls == [ToolUse("a"), ToolUse("b", {"x": 1}), ToolUse("c", {"y": 2})]


def test_a_reported_cost_is_taken_as_it_is():
    with Mock(Raw(200, {"output": "", "usd": 0.5})) as server:
        answer = ask(server)
    assert (answer.failure, answer.bill.usd) == ("", 0.5)


def test_a_plain_text_agent_needs_a_null_output():
    with Mock(Raw(200, "\ufefffour")) as server:
        assert ask(server, output=None).output == "four"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Raw(400, "no"), "HTTP 400: no"),
        (Raw(422), "HTTP 422"),
        (Raw(500, "Traceback"), "HTTP 500: Traceback"),
        (Raw(200, "<html>"), "unreadable"),
        (Raw(200, "[" * 100_000), "unreadable"),
        (Raw(200, b'{"output": "\xff"}'), "unreadable"),
        (Raw(200, {"answer": "4"}), 'nothing at "output"'),
        (Raw(200, bytes(MAX_OUTPUT_BYTES + 1)), "more than 8,388,608 bytes"),
    ],
)
def test_an_agent_that_breaks_fails_without_a_second_chance(reply, cause):
    with Mock([reply, "fine"]) as server:
        assert cause in ask(server).failure


def test_a_cases_time_out_outranks_the_harnesss():
    with Mock(latency=60) as server:
        assert "within 0.3 s" in ask(server, Case(task="t", timeout=0.3)).failure


@pytest.mark.parametrize(
    ("status", "calls"), [(401, 1), (403, 1), (404, 1), (429, 5), (502, 5), (503, 5), (504, 5)]
)
def test_a_broken_measurement_is_an_outage(status, calls):
    with Mock(Raw(status)) as server, pytest.raises(Outage, match=f"HTTP {status}"):
        ask(server)
    assert len(server.requests) == calls


def test_a_refused_connection_is_an_outage():
    with closed_port() as holder:
        agent = harness(f"http://127.0.0.1:{holder.getsockname()[1]}")
        with pytest.raises(Outage, match="connection refused"):
            with_http(lambda http: agent.connect(Given(http))(CASE, 0, None))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"body": {"q": "{{tsak}}"}}, 'body: .* Did you mean "task"'),
        ({"body": {"q": "{{expected}}"}}, "is unknown"),
        ({"output": "choices[0"}, "output: .* not a JMESPath"),
        ({"headers": {"X": "a\nb"}}, "one line"),
        ({"headers": {"X": {"prefix": "Bearer "}}}, "headers.X: needs either"),
    ],
)
def test_mistakes_are_refused_before_any_call(fields, message):
    with pytest.raises(Invalid, match=message):
        harness(**fields)
