import pytest

from chores.agents.turn import Ask, End, Entry, Interrupted, Limits, Use, next_step
from everdict.providers.chat import Message, ToolCall

LIMITS = Limits(steps=2, seconds=10, usd=1)
REQUEST = Entry(Message("user", "Go."))
READ, WRITE = ToolCall("same", "read"), ToolCall("same", "write")
RESULT = Entry(Message("tool", "ok", tool_call_id="same"))


def reply(*calls, **facts):
    return Entry(Message("assistant", "Said.", list(calls)), **facts)


def test_a_turn_asks_then_uses_each_tool_in_order_then_ends():
    turn = [REQUEST, reply(READ, WRITE, seconds=3), RESULT, RESULT, reply()]
    steps = [next_step(turn[:length], LIMITS, unsafe={"write"}) for length in range(1, 6)]
    assert steps == [Ask(10), Use(READ, 7), Use(WRITE, 7), Ask(7), End("Said.")]


def test_after_a_crash_only_a_call_with_side_effects_is_not_repeated():
    turn = [REQUEST, reply(READ, WRITE), RESULT, RESULT]
    steps = [next_step(turn[:length], LIMITS, resumed=True, unsafe={"write"}) for length in (2, 3, 4)]
    assert steps == [Use(READ, 10), Interrupted(WRITE), Ask(10)]


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ([reply(READ), RESULT, reply(READ), RESULT], "2 model calls"),
        ([reply(READ, usd=1.0), RESULT], "$1"),
        ([reply(READ, seconds=10)], "Timed out after 10 s"),
        ([reply(WRITE, stop="cut_off")], "cut off"),
        ([reply(stop="refused")], "refused"),
    ],
)
def test_a_limit_or_an_unfinished_reply_fails_the_turn(turn, words):
    end = next_step([REQUEST, *turn], LIMITS)
    assert end.failed
    assert words in end.text


def test_an_answer_that_was_paid_for_counts_even_past_a_limit():
    assert next_step([REQUEST, reply(usd=5.0, seconds=60)], LIMITS) == End("Said.")
