from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from everdict.errors import Invalid
from schedules.recurrence import Recurrence

NEW_YORK = "America/New_York"


def fires(cron, after, count, zone="UTC"):
    """Local times as `MM-DD HH:MM+offset`, after a local time."""
    moment = datetime.fromisoformat(after).replace(tzinfo=ZoneInfo(zone))
    recurrence = Recurrence(cron=cron, timezone=zone, anchor=moment)
    recurrence.check()
    shown = "%m-%d %H:%M" if zone == "UTC" else "%m-%d %H:%M%z"
    return [fire.astimezone(ZoneInfo(zone)).strftime(shown) for fire in recurrence.preview(moment, count)]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 9 1 * 1", ["03-29 09:00", "04-01 09:00", "04-05 09:00"]),
        ("0 9 1 * 1#2", ["04-01 09:00", "04-12 09:00", "05-01 09:00"]),
        ("0 9 */2 * 1", ["03-29 09:00", "04-05 09:00", "04-19 09:00"]),
        ("0 9 30 2 1", ["02-07 09:00", "02-14 09:00"]),
        ("0 9 * * 7", ["03-28 09:00", "04-04 09:00"]),
        ("0 9 * * 5-7", ["03-26 09:00", "03-27 09:00", "03-28 09:00", "04-02 09:00"]),
        ("0 9 * * MON", ["03-29 09:00", "04-05 09:00"]),
        ("0 9 ? * mon-mon", ["03-29 09:00", "04-05 09:00"]),
        ("@daily", ["03-26 00:00", "03-27 00:00"]),
        ("0 9 L * *", ["03-31 09:00", "04-30 09:00"]),
        ("0 9 * * 1#2", ["04-12 09:00", "05-10 09:00"]),
        ("0 9 * * 5L", ["03-26 09:00", "04-30 09:00"]),
        ("0 9 * * 0,4#1", ["03-28 09:00", "04-01 09:00", "04-04 09:00"]),
        ("5/15 * * * *", ["03-25 12:05", "03-25 12:20", "03-25 12:35", "03-25 12:50", "03-25 13:05"]),
        ("0 9-9 * * *", ["03-26 09:00", "03-27 09:00"]),
        ("0 09-9/2 * * *", ["03-26 09:00", "03-27 09:00"]),
        ("0 23-1 * * *", ["03-25 23:00", "03-26 00:00", "03-26 01:00", "03-26 23:00"]),
        (" 0\t9  *\u00a0* *\r\n", ["03-26 09:00"]),
    ],
)
def test_cron_fires_as_crontab_would(cron, expected):
    assert fires(cron, "2027-03-25T12:00", len(expected)) == expected


@pytest.mark.parametrize(
    ("cron", "reason"),
    [
        ("0 0 30 2 *", "never fires: February has no day 30"),
        ("0 0 31 4,6 *", "April and June have no day 31"),
        ("0 0 */10 2 1#2,1#3,1#4x", "not a valid weekday"),
        ("0 0 */20 * 1#2", "never fires"),
        ("0 0 9 * * *", "has 6. Seconds and years are not supported"),
        ("0 9 * *", "needs five fields"),
        ("R 9 * * *", "random time"),
        ("60 9 * * *", "not a valid minute"),
        ("*/0 9 * * *", "not a valid minute"),
        ("0 24 * * *", "not a valid hour"),
        ("0 9 * * 8", "not a valid weekday"),
        ("@dayly", 'Did you mean "@daily"'),
        ("FREQ=DAILY", "Give it as rrule"),
        ("1," * 600 + "1 * * * *", "limit of 1000 characters"),
    ],
    ids=lambda value: value[:24],
)
def test_bad_cron_is_refused_with_the_reason(cron, reason):
    with pytest.raises(Invalid, match=reason) as refusal:
        Recurrence(cron=cron, anchor=datetime(2027, 1, 1, tzinfo=UTC)).check()
    assert refusal.value.field == "cron"


def test_time_in_the_spring_gap_fires_once_when_the_gap_ends():
    assert fires("30 2 * * *", "2027-03-13T12:00", 2, NEW_YORK) == ["03-14 03:00-0400", "03-15 02:30-0400"]


def test_times_that_the_gap_pushes_together_fire_once():
    assert fires("0,30 2,3 * * *", "2027-03-13T12:00", 2, NEW_YORK) == [
        "03-14 03:00-0400",
        "03-14 03:30-0400",
    ]


def test_time_in_the_repeated_hour_fires_once():
    assert fires("30 1 * * *", "2027-11-06T12:00", 2, NEW_YORK) == ["11-07 01:30-0400", "11-08 01:30-0500"]


def test_restart_inside_the_repeated_hour_does_not_fire_again():
    restart = datetime.fromisoformat("2027-11-07T01:10-05:00")
    nightly = Recurrence(cron="30 1 * * *", timezone=NEW_YORK, anchor=restart)
    assert nightly.after(restart) == datetime.fromisoformat("2027-11-08T01:30-05:00")


def test_half_hourly_keeps_real_time_through_the_repeated_hour():
    assert fires("*/30 * * * *", "2027-11-07T00:45", 5, NEW_YORK) == [
        "11-07 01:00-0400",
        "11-07 01:30-0400",
        "11-07 01:00-0500",
        "11-07 01:30-0500",
        "11-07 02:00-0500",
    ]


def test_two_hourly_gets_no_extra_fire_after_the_gap():
    assert fires("0 */2 * * *", "2027-03-13T23:00", 2, NEW_YORK) == ["03-14 00:00-0500", "03-14 04:00-0400"]


def test_gap_that_ends_at_midnight_is_counted_once():
    start = datetime(2027, 3, 27, 12, tzinfo=UTC)
    late = Recurrence(cron="0 0,23 * * *", timezone="America/Nuuk", anchor=start)
    assert late.tally(start, start + timedelta(days=1)) == (1, datetime(2027, 3, 28, 1, tzinfo=UTC))
