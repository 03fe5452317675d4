from datetime import timedelta

import pytest

from evaluation.traces.sources.base import MAX_BATCH_BYTES
from evaluation.traces.sources.kinds import AnySource
from evaluation.traces.trace import Finding, Listed
from evaluation.trial import Score, ToolUse
from everdict.errors import Halt, Invalid, Outage
from everdict.specs import parse
from tests.evaluation.traces.reading import DAY, NOON, fetched, listed_ids, listing, using
from tests.servers.mock import Mock, Raw
from tests.servers.platforms.langfuse import LangfuseStandIn
from tests.servers.platforms.mlflow import MlflowStandIn
from tests.servers.platforms.standin import LATENCY, SCOPE, TOKENS_IN, TOKENS_OUT, Recorded


def several(count, apart=1):
    return [Recorded(f"t{n:04}", NOON + timedelta(seconds=n * apart)) for n in range(count)]


def write(platform, *trace_ids, passed=True):
    findings = [Finding(Listed(it, NOON), f"{it}-root", "tone", Score(passed), True) for it in trace_ids]
    return using(platform.source(), lambda reader: reader.write(findings))


def test_every_source_gives_the_same_whole_trace(store):
    task, output = "Où est ma commande ? " * 500, "x" * 20_000 + " It was refunded."
    store.add(Recorded("a", NOON, task, output, tags={"everdict.case_id": "refund"}))
    trace = fetched(store.source())["a"]
    assert (trace.task, trace.answer.output, trace.tag, trace.finished) == (task, output, "refund", True)
    assert (trace.answer.failure, trace.answer.latency, trace.root_span) == ("", LATENCY, "a-root")
    assert trace.answer.tool_calls == [ToolUse("find_order", {"order": 7})]
    assert [turn["content"] for turn in trace.answer.transcript] == ["packed", "Be brief.", task, output]


def test_usage_on_the_root_and_on_its_leaves_is_counted_once(store):
    store.add(Recorded("a", NOON))
    usage = fetched(store.source())["a"].answer.bill.usage
    assert (usage.input_tokens, usage.output_tokens) == (TOKENS_IN, TOKENS_OUT)


def test_failed_and_unfinished_traces_say_so(store):
    store.add(Recorded("a", NOON, error="KeyError: sku"), Recorded("b", NOON, finished=False))
    traces = fetched(store.source())
    assert (traces["a"].answer.failure, traces["a"].finished) == ("KeyError: sku", True)
    assert not traces["b"].finished


@pytest.mark.parametrize("apart", [0, 0.5, 1])
def test_seven_traces_in_pages_of_three_are_each_listed_once(store, apart):
    store.add(*several(7, apart))
    assert listed_ids(store.source()) == [trace.id for trace in several(7)]


def test_a_window_holds_its_start_and_not_its_end(store):
    moment = timedelta(milliseconds=1)
    times = {"a": DAY.start - moment, "b": DAY.start, "c": DAY.end - moment, "d": DAY.end}
    store.add(*(Recorded(key, started) for key, started in times.items()))
    assert listed_ids(store.source()) == ["b", "c"]


def test_an_unknown_scope_is_refused_with_the_nearest_name(store):
    store.add(*several(1))
    assert listed_ids(store.source(), scope=SCOPE) == ["t0000"]
    with pytest.raises(Halt, match=f'no \\w+ "checkout-agnet". Did you mean "{SCOPE}"'):
        listed_ids(store.source(), scope="checkout-agnet")


def test_a_trace_past_the_size_limit_is_marked_and_costs_no_other(store):
    store.add(Recorded("a", NOON), Recorded("b", NOON, output="x" * (MAX_BATCH_BYTES // 2)))
    traces = fetched(store.source())
    assert traces["a"].answer.output == "It ships today."
    assert f"{MAX_BATCH_BYTES:,} bytes" in traces["b"].unreadable


def test_a_scope_can_be_given_by_id(platform):
    platform.add(*several(1))
    assert listed_ids(platform.source(), scope="7") == ["t0000"]


def test_deleting_listed_traces_hides_no_other(platform):
    platform.add(*several(9))
    doomed = ["t0008", "t0007"] if platform.kind == "langfuse" else ["t0001", "t0000"]
    found = listed_ids(
        platform.source(), scope=SCOPE, between_pages=lambda: doomed and platform.delete(doomed.pop())
    )
    assert found == [trace.id for trace in several(9)]


def test_spans_spread_over_pages_make_whole_traces(platform):
    platform.page_size = 2
    platform.add(*several(5))
    assert [len(trace.answer.transcript) for trace in fetched(platform.source()).values()] == [4] * 5


def test_throttling_is_waited_out(platform):
    platform.add(*several(7))
    platform.troubles = [None, (429, {"Retry-After": "0"}), None, (429, {"Retry-After": "0"}), (503, {})]
    assert len(fetched(platform.source())) == 7
    assert not platform.troubles


def test_a_score_whose_reply_was_dropped_is_there_once(platform):
    platform.add(*several(1))
    platform.troubles = ["drop"]
    assert write(platform, "t0000") == {}
    assert len(platform.requests) > 1
    assert platform.scores == [("t0000", "tone", True)]


def test_writing_again_replaces_the_score(platform):
    platform.add(*several(1))
    write(platform, "t0000")
    write(platform, "t0000", passed=False)
    assert platform.scores == [("t0000", "tone", False)]


def test_a_refused_score_is_named_and_the_others_are_stored(platform):
    platform.add(*several(2))
    assert "answered HTTP" in write(platform, "t0000", "gone", "t0001")["gone"]
    assert [trace_id for trace_id, _, _ in platform.scores] == ["t0000", "t0001"]


def test_a_probe_lists_the_scopes_or_says_that_the_key_was_refused(platform):
    assert SCOPE in using(platform.source(), lambda reader: reader.probe())
    platform.authorization = "Bearer another"
    with pytest.raises(Halt, match="key is missing or was refused"):
        using(platform.source(), lambda reader: reader.probe())


@pytest.mark.parametrize(("fields", "sent"), [({}, "Bearer key"), ({"username": "me"}, "Basic bWU6a2V5")])
def test_the_key_is_a_token_or_a_password(fields, sent):
    with MlflowStandIn() as platform:
        platform.authorization = sent
        assert using(platform.source(api_key_secret="k", **fields), lambda reader: reader.probe(), k="key\n")


@pytest.mark.parametrize("reply", [Raw(200, "<html>Sign in</html>"), Raw(404)])
def test_an_address_that_is_something_else_is_named(reply):
    with Mock(reply) as server, pytest.raises(Outage, match="Phoenix"):
        using({"id": "s", "kind": "phoenix", "endpoint": server.url}, lambda reader: reader.probe())


def test_a_cursor_that_never_moves_stops_the_listing():
    with Mock(Raw(200, {"data": [], "next_cursor": "1"})) as server, pytest.raises(Halt, match="same page"):
        using({"id": "s", "kind": "phoenix", "endpoint": server.url}, listing)


def test_langfuse_is_asked_in_batches():
    with LangfuseStandIn() as platform:
        platform.add(*several(500))
        assert len(fetched(platform.source())) == 500
        assert write(platform, *platform.traces) == {}
    assert len(platform.requests) == 12


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"kind": "mlflw"}, 'kind: .* Did you mean "mlflow"'),
        ({"kind": "mlflow", "endpoint": "http://me:pw@127.0.0.1"}, "endpoint: holds a user name"),
        ({"kind": "langfuse", "endpoint": "http://127.0.0.1", "public_key": "pk-1"}, "api_key_env: is req"),
        ({"kind": "langfuse", "endpoint": "http://127.0.0.1", "public_key": "sk-1"}, "is a secret key"),
    ],
)
def test_a_wrong_source_is_refused_with_the_cause(entry, message):
    with pytest.raises(Invalid, match=message):
        parse(AnySource, {"id": "s", **entry})
