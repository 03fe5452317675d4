import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from everdict.errors import Invalid
from schedules.recurrence import Recurrence

NOW = datetime(2027, 1, 4, 10, 17, 23, tzinfo=UTC)
wall = datetime.fromisoformat


def python(code, **environment):
    command, root = [sys.executable, "-c", code], Path(__file__).parents[3]
    return subprocess.check_output(command, cwd=root, env=os.environ | environment, text=True).strip()


def test_no_timing_never_fires_by_itself():
    by_hand = Recurrence(anchor=NOW)
    by_hand.check()
    assert by_hand.after(NOW) is None
    assert by_hand.tally(NOW, NOW + timedelta(days=9)) == (0, None)


@pytest.mark.parametrize(
    ("at", "instant"),
    [
        ("2027-02-01T09:00", "2027-02-01T14:00Z"),
        ("2027-02-01T09:00+09:00", "2027-02-01T00:00Z"),
        ("2027-03-14T02:30", "2027-03-14T07:00Z"),
        ("2027-11-07T01:30", "2027-11-07T05:30Z"),
    ],
)
def test_one_shot_fires_once_and_is_read_in_the_zone(at, instant):
    once = Recurrence(at=wall(at), timezone="America/New_York", anchor=NOW)
    once.check()
    assert once.preview(NOW, 3) == [wall(instant)]
    assert once.tally(NOW, wall(instant)) == (1, wall(instant))


@pytest.mark.parametrize(
    ("timing", "field", "reason"),
    [
        ({"at": NOW - timedelta(hours=1)}, "at", "in the past: it is now 2027-01-04T10:17:23"),
        ({"at": wall("9999-12-31T23:59")}, "at", "The year must be"),
        ({"cron": "@daily", "rrule": "FREQ=DAILY"}, "rrule", "only one of"),
        ({"cron": "@daily", "at": NOW}, "at", "only one of"),
        ({"timezone": "asia/seoul"}, "timezone", 'Did you mean "Asia/Seoul"'),
        ({"timezone": "New York"}, "timezone", 'Did you mean "America/New_York"'),
        ({"timezone": "localtime"}, "timezone", "not an IANA time zone"),
        ({"timezone": "Asia"}, "timezone", "not an IANA time zone"),
        ({"timezone": ""}, "timezone", "not an IANA time zone"),
    ],
)
def test_refusal_names_the_field_and_the_cause(timing, field, reason):
    with pytest.raises(Invalid, match=reason) as refusal:
        Recurrence(**timing, anchor=NOW).check()
    assert refusal.value.field == field


@pytest.mark.parametrize("timing", [{"cron": "0 3 * * *"}, {"rrule": "FREQ=DAILY;BYHOUR=3"}])
def test_instants_do_not_depend_on_when_or_where_the_question_is_asked(timing):
    nightly = Recurrence(**timing, timezone="Asia/Seoul", anchor=NOW)
    fired, due = wall("2027-01-04T18:00Z"), wall("2027-01-05T18:00Z")
    for hours in range(24):
        asked = (fired + timedelta(hours=hours)).astimezone(ZoneInfo("America/Denver"))
        assert nightly.after(asked) == due
        assert nightly.tally(NOW, asked) == (1, fired)


def test_instants_do_not_depend_on_the_servers_zone():
    code = """
from datetime import datetime
from schedules.recurrence import Recurrence
now = datetime.fromisoformat("2027-03-13T20:00Z")
for timing in {"cron": "0 3 * * 1"}, {"rrule": "FREQ=WEEKLY;BYDAY=MO;BYHOUR=3"}:
    print(Recurrence(**timing, timezone="Asia/Seoul", anchor=now).after(now))
"""
    assert python(code, TZ="America/Los_Angeles").splitlines() == ["2027-03-14 18:00:00+00:00"] * 2


def test_years_of_downtime_are_tallied_exactly():
    minutely = Recurrence(cron="* * * * *", timezone="Europe/Berlin", anchor=NOW)
    back = NOW + timedelta(days=3650)
    assert minutely.tally(NOW, back) == (3650 * 1440, back.replace(second=0))


@pytest.mark.parametrize("timing", [{"cron": "@daily"}, {"rrule": "FREQ=DAILY"}])
def test_the_ends_of_the_calendar_do_not_overflow(timing):
    daily = Recurrence(**timing, timezone="Asia/Seoul", anchor=NOW)
    assert daily.after(datetime.min.replace(tzinfo=UTC)) is not None
    assert daily.after(datetime.max.replace(tzinfo=UTC)) is None
    for anchor in wall("0001-01-01T00:00Z"), wall("9999-12-31T23:59Z"):
        with pytest.raises(Invalid, match="The year must be"):
            Recurrence(**timing, timezone="Asia/Seoul", anchor=anchor).check()


@pytest.mark.parametrize(
    ("timing", "words"),
    [
        ({}, "By hand only"),
        ({"cron": "0 3 * * *", "timezone": "Asia/Seoul"}, "At 03:00, every day (Asia/Seoul)"),
        ({"cron": "0 9 1 * 1"}, "At 09:00, on the 1st day of the month or on Monday (UTC)"),
        ({"cron": "0 9-9 * * mon-fri"}, "At 09:00, on Monday to Friday (UTC)"),
        (
            {"cron": "0 */2 * 1-3 1#2,5L"},
            "At minute 0 of every 2nd hour, on the last Friday and the 2nd Monday, in January to March (UTC)",
        ),
        ({"cron": "*/10 9-17 L * *"}, "Every 10 minutes in hour 9 to 17, on the last day of the month (UTC)"),
        ({"cron": "*/15 * * * *"}, "Every 15 minutes (UTC)"),
        ({"rrule": "FREQ=WEEKLY;BYDAY=MO,FR;BYHOUR=9"}, "Every week, on Monday and Friday, at 09:00 (UTC)"),
        (
            {"rrule": "FREQ=MONTHLY;BYDAY=-1FR;COUNT=3"},
            "Every month, on the last Friday, at 10:17, 3 times (UTC)",
        ),
        ({"rrule": "FREQ=MINUTELY;INTERVAL=5"}, "Every 5 minutes, counting from 2027-01-04 10:17 (UTC)"),
        ({"at": wall("2027-02-01T09:00")}, "Once, on Monday 2027-02-01 at 09:00 (UTC)"),
    ],
)
def test_timing_is_described_in_plain_words(timing, words):
    assert Recurrence(**timing, anchor=NOW).describe() == words


def test_importing_loads_no_heavy_library():
    heavy = {"django", "croniter", "dateutil"}
    assert python(f"import sys, schedules.recurrence; print({heavy} & set(sys.modules))") == "set()"
