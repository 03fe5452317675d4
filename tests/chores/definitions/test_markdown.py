import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chores.definitions.markdown import parse_markdown
from chores.definitions.spec import ChoreSpec, Flaw

BODY = "Check Markdown documentation links in repo:// and report broken targets."


def chore(*lines):
    return "\n".join(["---", *lines, "---", " ", BODY, ""])


def test_a_chore_without_a_schedule_is_a_one_off():
    spec = parse_markdown(chore("title: Check links"))
    assert spec == ChoreSpec(title="Check links", body=BODY)
    assert spec.one_off


def test_settings_are_optional():
    assert parse_markdown(f"{BODY}\n---\nMore.").body == f"{BODY}\n---\nMore."
    assert parse_markdown(chore()) == ChoreSpec(body=BODY)


def test_every_setting_is_read():
    spec = parse_markdown(
        chore(
            "title: 007",
            "schedule: FREQ=HOURLY;INTERVAL=6",
            "timezone: Asia/Seoul",
            "enabled: no",
            "timeout: 60",
        )
    )
    assert spec.timing == {"cron": "", "rrule": "FREQ=HOURLY;INTERVAL=6", "timezone": "Asia/Seoul"}
    assert (spec.title, spec.enabled, spec.timeout, spec.one_off) == ("007", False, 60, False)


@pytest.mark.parametrize("written", ["regression, run_failed", "[regression, run_failed]"])
def test_a_chore_that_waits_for_events_is_no_one_off(written):
    spec = parse_markdown(chore(f"on: {written}"))
    assert (spec.events, spec.one_off) == (["regression", "run_failed"], False)


@pytest.mark.parametrize("cron", ["*/5 * * * *", "@daily", "0 9 * * 1#2"])
@pytest.mark.parametrize("form", ["{}", '"{}"', "{}  # why"])
def test_cron_needs_no_quotes(cron, form):
    assert parse_markdown(chore(f"schedule: {form.format(cron)}")).timing["cron"] == cron


def test_a_title_may_hold_a_colon():
    assert parse_markdown(chore("title: Docs: Eve's links")).title == "Docs: Eve's links"


def test_a_rule_that_has_run_its_course_is_not_broken():
    assert parse_markdown(chore("schedule: FREQ=DAILY;UNTIL=20200101")).schedule


def test_stray_blanks_change_nothing():
    clean = chore("schedule: '@daily'")
    assert parse_markdown("\n \n" + clean.replace("\n", " \n") + "\n\n") == parse_markdown(clean)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (chore("title: a", "schedul: '@daily'"), 3, 'Did you mean "schedule"'),
        (chore("title: a", "schedule: 0 0 30 2 *"), 3, "never fires"),
        (chore("title: a", "schedule: FREQ=SECONDLY"), 3, "once a minute"),
        (chore("timezone: Seoul"), 2, "Asia/Seoul"),
        (chore("title: a", "", "timeout: -1"), 4, "timeout"),
        (chore("title: a", "title: b"), 3, "twice"),
        (chore("schedule:@daily"), 2, "space after the colon"),
        (chore("title: a", "on: regresion"), 3, 'Did you mean "regression"'),
        (chore("body: a"), 2, "unknown key"),
        ("\n---\ntitle: a\n" + BODY, 2, "never closed"),
        ("---\ntitle: a\n---\n \n", 3, "no text"),
        ("title: a\nschedule: FREQ=DAILY\n---\n" + BODY, 2, "has no effect"),
        (chore("title: a") + "enabled: false\n", 6, "has no effect"),
        ("x" * 100_001, 1, "limit is 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_names_its_line_and_cause(text, line, words):
    with pytest.raises(Flaw, match=words) as caught:
        parse_markdown(text)
    assert caught.value.line == line


PIECES = [
    "---\n",
    "\n",
    " ",
    "title: ",
    "schedule: ",
    "on: ",
    "@daily",
    "*",
    "[",
    "'",
    "#",
    ": ",
    "\u2028",
    "é",
]


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=15).map("".join))
def test_any_text_is_a_chore_or_a_flaw(text):
    try:
        outcome = parse_markdown(text).body.strip()
    except Flaw as flaw:
        outcome = flaw.message and flaw.line >= 1
    assert outcome
