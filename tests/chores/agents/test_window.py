from hypothesis import given, settings
from hypothesis import strategies as st

from chores.agents.window import ABANDONED, OMITTED, tokens, window
from everdict.providers.chat import Message, ToolCall


def turn(name, *replies):
    """Each reply is given as the sizes of its calls' results."""
    messages = [Message("user", name)]
    for number, sizes in enumerate(replies):
        calls = [ToolCall(f"{name}{number}.{index}", "read") for index in range(len(sizes))]
        messages.append(Message("assistant", "", calls))
        messages += [Message("tool", "x" * n, tool_call_id=c.id) for c, n in zip(calls, sizes, strict=True)]
    return messages


def test_a_short_thread_is_sent_whole_and_in_order():
    first, second, current = turn("a", [9]), turn("b", [9]), turn("c", [9, 9])
    assert window([second, first], current, room=999, memory=999) == first + second + current


def test_earlier_turns_lose_their_results_and_then_the_oldest_go():
    shown = window([turn("b", [3000]), turn("a", [3000])], turn("c"), room=9999, memory=100)
    assert [message.text for message in shown] == ["b", "", OMITTED, "c"]


def test_a_long_turn_keeps_its_latest_result():
    shown = window([], turn("a", [3000], [3000]), room=1300, memory=0)
    assert [message.text for message in shown if message.role == "tool"] == [OMITTED, "x" * 3000]


def test_a_call_left_open_by_a_canceled_turn_gets_a_result():
    shown = window([turn("a", [9, 9])[:-1]], turn("b"), room=999, memory=999)
    assert (shown[-2].text, shown[-2].tool_call_id) == (ABANDONED, "a0.1")


REPLIES = st.lists(st.lists(st.integers(1, 9000), min_size=1, max_size=3), max_size=12)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(REPLIES, max_size=3), REPLIES, st.integers(600, 9000))
def test_any_thread_fits_and_every_call_keeps_its_result(earlier, current, room):
    past = [turn("old", *replies)[:5] for replies in earlier]
    shown = window(past, turn("now", *current), room=room, memory=room)
    assert sum(map(tokens, shown)) <= room
    assert shown[0].role == "user"
    assert Message("user", "now") in shown
    waiting = []
    for message in shown:
        if message.role == "tool":
            assert message.tool_call_id == waiting.pop(0)
        else:
            assert not waiting
            waiting = [call.id for call in message.tool_calls]
    assert not waiting
