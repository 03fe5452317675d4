import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chores.definitions.inline import parse_inline
from chores.definitions.spec import ChoreSpec, Definition

SOUND = "chore sound:\n  Do it.\n"


def test_chores_are_found_among_other_blocks():
    text = """with skill a/b

## Nightly.
chore check_docs:
  schedule = FREQ=DAILY;INTERVAL=1  # daily
  title = "Links"
  Check repo:// # all of it

    - and this
  x = 1
flow hello:
  run: Hello.
"""
    body = "Check repo:// # all of it\n\n  - and this\nx = 1"
    spec = ChoreSpec(title="Links", schedule="FREQ=DAILY;INTERVAL=1", body=body)
    assert parse_inline(text) == [Definition("check_docs", "agent.too", 4, spec)]


def test_a_heading_that_opens_the_text_is_a_comment_and_a_later_one_is_text():
    [found] = parse_inline("chore a:\n  # Heading\n  Text.\n  # Later")
    assert found.spec.body == "Text.\n# Later"


def test_the_nth_weekday_of_cron_is_not_a_comment():
    [found] = parse_inline("chore a:\n\tschedule = 0 9 * * 1#2\n\tText.")
    assert found.spec.schedule == "0 9 * * 1#2"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("chore a\n  Text.\n", 1, "chore NAME:"),
        ("chroe a:\n  Text.\n", 1, "chore NAME:"),
        ("chore a: Text.\n", 1, "chore NAME:"),
        ("chore a:\n", 1, "no text"),
        ("chore a:\n  Text that\nwas wrapped.\n", 3, "Indent"),
        ("chore a:\n    Text that\n  was wrapped.\n", 3, "Indent"),
        ("chore a:\n  schedule =\n  Text.\n", 2, "key = value"),
        ("chore a:\n  schedule: FREQ=DAILY\n  Text.\n", 2, "has no effect"),
        ("chore a:\n  Text.\n  schedule = @daily\n", 3, "has no effect"),
        ("chore a:\n  title = t\n  schedule = FREQ=NEVER\n  Text.\n", 3, "FREQ must be"),
        ("chore a:\n  title = t\n  title = u\n  Text.\n", 3, "twice"),
        ("chore a:\n  One.\nchore a:\n  Two.\n", 3, "also defined on line 1"),
    ],
)
def test_a_broken_chore_names_its_line_and_harms_no_other(text, line, words):
    broken, sound = parse_inline(text + SOUND)
    assert (broken.name, broken.line, broken.spec) == ("a", line, None)
    assert words in broken.error
    assert sound.spec.body == "Do it."


def test_a_mistake_in_another_block_is_reported_and_harms_no_chore():
    sound, stray = parse_inline(SOUND + "widget w:\n  Unknown.\n")
    assert sound.spec.body == "Do it."
    assert (stray.name, stray.line) == ("", 3)


PIECES = ["chore ", "flow ", "a", "B", ":", "\n", "  ", "\t", "=", "#", "(", "é", "run"]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_nothing_before_a_chore_can_hide_it(noise):
    found = {each.name: each for each in parse_inline(f"{noise}\n{SOUND}")}
    assert found["sound"].spec == ChoreSpec(body="Do it.")
