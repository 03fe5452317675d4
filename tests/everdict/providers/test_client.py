import msgspec
import pytest

from everdict.errors import Halt, Invalid, Outage
from everdict.providers.chat import Message, Rejected, Reply, Tool, ToolCall, TooLong
from everdict.providers.spec import ModelSpec
from everdict.providers.tokens import read_usage
from everdict.specs import parse
from everdict.spend.usage import Usage
from tests.servers.calling import client_for, with_http
from tests.servers.mock import Mock, Raw, Say

both = pytest.mark.parametrize("provider", ["openai", "anthropic"])
HELLO = Message("user", "hello")
SEARCH = Tool(name="search", description="Finds things.")


def chat(server, messages=(HELLO,), options=None, **fields):
    return with_http(lambda http: client_for(server, http, **fields).chat(messages, **options or {}))


def test_openai_gets_only_what_was_asked_for_and_so_no_temperature():
    with Mock() as server:
        chat(server, options={"system": "Be brief."}, api_key="sk-1\n")
    [request] = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer sk-1")
    assert request.json == {
        "model": "gpt-4o",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}],
    }


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/messages"])
def test_anthropic_gets_its_required_fields_however_the_address_ends(suffix):
    with Mock() as server:
        options = {"system": "Be brief."}
        chat(server, options=options, provider="anthropic", base_url=server.url + suffix, api_key="sk-1")
    [request] = server.requests
    assert (request.path, request.headers["x-api-key"]) == ("/v1/messages", "sk-1")
    assert request.headers["anthropic-version"] == "2023-06-01"
    assert request.json == {
        "model": "gpt-4o",
        "max_tokens": 8192,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "hello"}],
    }


def test_a_query_in_the_address_is_kept_and_a_keyless_server_gets_no_key():
    with Mock() as server:
        chat(server, base_url=server.url + "/openai?api-version=1")
    [request] = server.requests
    assert (request.path, request.query) == ("/openai/chat/completions", {"api-version": "1"})
    assert "Authorization" not in request.headers


@both
def test_a_calls_parameters_outrank_the_models(provider):
    with Mock() as server:
        options = {"parameters": {"seed": 2}}
        chat(server, options=options, provider=provider, parameters={"seed": 1, "max_tokens": 9})
    assert server.requests[0].json.items() >= {"seed": 2, "max_tokens": 9}.items()


@both
@pytest.mark.parametrize("stop", ["done", "cut_off", "refused"])
def test_every_reply_says_how_it_ended_and_is_billed(provider, stop):
    with Mock(Say("hi", stop=stop)) as server:
        reply = chat(server, provider=provider)
    assert (reply.text, reply.stop, reply.bill.usage, reply.bill.usd) == ("hi", stop, Usage(80, 20), 0.12)
    assert msgspec.json.decode(msgspec.json.encode(reply), type=Reply) == reply


def test_a_call_without_rates_or_usage_is_unpriced_and_an_override_wins():
    with Mock([Say(tokens=None), Say(tokens=(0, 0)), Say()]) as server:
        assert [chat(server).bill.usd, chat(server).bill.usd, chat(server, rates=None).bill.usd] == [None] * 3
        assert chat(server, price={"input": 0, "output": 1e6}).bill.usd == 20


def converse(server, provider):
    asked = chat(server, options={"tools": [SEARCH]}, provider=provider)
    results = [Message("tool", call.arguments["q"], tool_call_id=call.id) for call in asked.tool_calls]
    chat(server, [HELLO, asked.message, *results], provider=provider)
    return server.requests[0].json["tools"], server.requests[1].json["messages"][1:]


def test_tool_calls_make_the_round_trip_with_openai():
    with Mock([Say(calls=[("search", {"q": "a"})]), "done"]) as server:
        tools, (asked, result) = converse(server, "openai")
    assert tools[0]["function"]["parameters"] == {"type": "object", "properties": {}}
    assert asked["tool_calls"] == [
        {"id": "call_1_0", "type": "function", "function": {"name": "search", "arguments": '{"q":"a"}'}}
    ]
    assert result == {"role": "tool", "content": "a", "tool_call_id": "call_1_0"}


def test_anthropic_gets_its_thinking_back_and_all_results_in_one_turn():
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        *({"type": "tool_use", "id": q, "name": "search", "input": {"q": q}} for q in "ab"),
    ]
    with Mock([Raw(200, {"content": content}), "done"]) as server:
        tools, (asked, results) = converse(server, "anthropic")
    assert tools[0]["input_schema"] == SEARCH.parameters
    assert asked == {"role": "assistant", "content": content}
    assert [(block["tool_use_id"], block["content"]) for block in results["content"]] == [
        ("a", "a"),
        ("b", "b"),
    ]


def test_thinking_that_anthropic_no_longer_accepts_is_left_out():
    content = [
        {"type": "thinking", "thinking": "Hm.", "signature": "s"},
        {"type": "tool_use", "id": "a", "name": "search", "input": {"q": "a"}},
    ]
    stale = Raw(400, {"error": {"message": "messages.1.content.0: Invalid `signature` in `thinking` block."}})
    with Mock([Raw(200, {"content": content}), stale, "done"]) as server:
        converse(server, "anthropic")
    assert [request.json["messages"][1]["content"] for request in server.requests[1:]] == [
        content,
        content[1:],
    ]


def test_compatible_servers_get_their_reasoning_and_signatures_back():
    calls = [
        {"id": q, "type": "function", "function": {"name": "search", "arguments": f'{{"q":"{q}"}}'}}
        for q in "ab"
    ]
    calls[0]["extra_content"] = {"google": {"thought_signature": "s"}}
    said = {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": calls}
    with Mock([Raw(200, {"choices": [{"message": said}]}), "done"]) as server:
        converse(server, "openai")
    assert server.requests[1].json["messages"][1] == said


def test_broken_tool_arguments_are_kept_as_text():
    message = {"tool_calls": [{"id": "1", "function": {"name": "search", "arguments": '{"q": '}}]}
    with Mock(Raw(200, {"choices": [{"message": message}]})) as server:
        assert chat(server).tool_calls == [ToolCall("1", "search", '{"q": ')]


@pytest.mark.parametrize(
    ("status", "error", "kind"),
    [
        (429, {"type": "insufficient_quota"}, Halt),
        (429, {"code": "credit_balance_exhausted"}, Halt),
        (429, {"code": "project_spend_limit_exceeded"}, Halt),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}, Halt),
        (400, {"message": "You have reached your specified API usage limits."}, Halt),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, Halt),
        (401, {}, Halt),
        (400, {"code": "context_length_exceeded"}, TooLong),
        (400, {"message": "prompt is too long: 250000 tokens > 200000 maximum"}, TooLong),
        (400, {"type": "exceed_context_size_error"}, TooLong),
        (400, {"code": "unsupported_value"}, Rejected),
        (404, {"code": "model_not_found"}, Outage),
        (200, {"message": "upstream failed"}, Outage),
    ],
)
@both
def test_errors_are_told_apart_and_not_retried(provider, status, error, kind):
    with Mock(Raw(status, {"error": error})) as server, pytest.raises(Outage) as caught:
        chat(server, provider=provider)
    assert type(caught.value) is kind
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reported", "usage"),
    [
        (
            {
                "prompt_tokens": 17903,
                "completion_tokens": 9,
                "prompt_tokens_details": {"cached_tokens": 17817},
            },
            Usage(17903, 9, 17817),
        ),
        (
            {
                "input_tokens": 5,
                "output_tokens": 9,
                "cache_read_input_tokens": 100,
                "cache_creation_input_tokens": 30,
                "cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 10},
            },
            Usage(135, 9, 100, 30, 10),
        ),
        ({"input_tokens": 50, "input_tokens_details": {"cached_tokens": 40}}, Usage(50, 0, 40)),
        ({"prompt_tokens": -1}, None),
        ({"total_tokens": 7}, None),
        ("many", None),
    ],
)
def test_input_tokens_always_include_the_cached_ones(reported, usage):
    assert read_usage(reported) == usage


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        ({"api_key_env": "A", "api_key_secret": "a"}, "api_key_secret"),
        ({"base_url": "http://me:pw@127.0.0.1/v1"}, "base_url"),
        ({"base_url": "http://127.0.0.1:port/v1"}, "base_url"),
        ({"parameters": {"stream": True}}, "parameters.stream"),
    ],
)
def test_a_model_that_cannot_work_is_refused(fields, where):
    with pytest.raises(Invalid) as caught:
        parse(ModelSpec, {"id": "gpt", "model": "gpt-4o", **fields})
    assert caught.value.field == where
