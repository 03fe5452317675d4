from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from everdict.errors import Invalid
from schedules.recurrence import Recurrence

SAVED = datetime(2027, 1, 4, 10, 17, 23, 500, tzinfo=UTC)


def fires(rrule, count, zone="UTC", saved=SAVED):
    recurrence = Recurrence(rrule=rrule, timezone=zone, anchor=saved)
    recurrence.check()
    return [f"{fire:%m-%d %H:%M:%S}".removesuffix(":00") for fire in recurrence.preview(saved, count)]


@pytest.mark.parametrize(
    "rrule",
    [
        "DTSTART;TZID=Asia/Shanghai:20260630T190000\nRRULE:FREQ=DAILY;BYHOUR=19",
        "DTSTART;TZID=Asia/Shanghai:20260630T190000\r\nRRULE:FREQ=DAILY;BYHOUR=19\r\n",
        "DTSTART;TZID=Asia/Shanghai:20260630T190000 FREQ=DAILY; BYHOUR=19;",
        'rrule:freq=daily\ndtstart;value=date-time;tzid="Asia/Shanghai":20260630t190000',
        "FREQ=DAILY;DTSTART=20260630T110000Z",
    ],
)
def test_start_with_a_zone_is_read_in_that_zone(rrule):
    assert fires(rrule, 2, zone="Europe/Paris") == ["01-04 11:00", "01-05 11:00"]


def test_start_without_a_zone_is_read_in_the_schedules_zone():
    assert fires("DTSTART:20270110T090000\nRRULE:FREQ=DAILY", 1, zone="Asia/Seoul") == ["01-10 00:00"]


def test_named_hour_does_not_inherit_the_minute_of_saving():
    assert fires("FREQ=DAILY;BYHOUR=9", 2) == ["01-05 09:00", "01-06 09:00"]


def test_interval_counts_from_the_minute_of_saving_and_does_not_fire_then():
    assert fires("FREQ=HOURLY;INTERVAL=6", 2) == ["01-04 16:17", "01-04 22:17"]


@pytest.mark.parametrize("saved", [SAVED, SAVED.replace(second=0, microsecond=0)])
def test_count_of_one_gives_exactly_one_run(saved):
    once = Recurrence(rrule="FREQ=DAILY;COUNT=1", anchor=saved)
    assert once.preview(saved - timedelta(days=9), 5) == [datetime(2027, 1, 5, 10, 17, tzinfo=UTC)]
    assert once.tally(saved, saved + timedelta(days=9)).fires == 1


def test_count_is_spent_from_an_explicit_start():
    assert fires("DTSTART:20270103T120000 RRULE:FREQ=DAILY;COUNT=3", 9) == ["01-04 12:00", "01-05 12:00"]


@pytest.mark.parametrize("until", ["20270106", "20270106T090000", "20270106T000000Z"])
def test_until_is_inclusive(until):
    assert fires(f"FREQ=DAILY;BYHOUR=9;UNTIL={until}", 9, "Asia/Seoul") == ["01-05 00:00", "01-06 00:00"]


def test_plain_and_numbered_weekdays_add_up():
    assert fires("FREQ=MONTHLY;BYDAY=FR,2MO;BYHOUR=9", 3) == ["01-08 09:00", "01-11 09:00", "01-15 09:00"]


@pytest.mark.parametrize("night", [datetime(2027, 3, 14, tzinfo=UTC), datetime(2027, 11, 7, tzinfo=UTC)])
def test_hourly_keeps_real_time_when_the_clocks_change(night):
    hourly = Recurrence(rrule="FREQ=HOURLY", timezone="America/New_York", anchor=SAVED)
    assert {late - early for early, late in pairwise(hourly.preview(night, 24))} == {timedelta(hours=1)}


def test_daily_time_in_the_spring_gap_is_not_lost():
    eve = datetime(2027, 3, 13, 12, tzinfo=UTC)
    assert fires("FREQ=DAILY;BYHOUR=2;BYMINUTE=30", 2, "America/New_York", eve) == [
        "03-14 07:00",
        "03-15 06:30",
    ]


@pytest.mark.parametrize("year", [2026, 1900])
def test_old_minutely_rule_keeps_its_phase(year):
    start, step = datetime(year, 1, 4, 0, 0, 5, tzinfo=UTC), timedelta(minutes=7)
    old = Recurrence(rrule=f"DTSTART:{year}0104T000005Z\nRRULE:FREQ=MINUTELY;INTERVAL=7", anchor=SAVED)
    assert old.after(SAVED) == start + ((SAVED - start) // step + 1) * step


@pytest.mark.parametrize(
    ("rrule", "reason"),
    [
        ("FREQ=DAILY;INTERVAL=0", "INTERVAL has .0.. Use a whole number from 1"),
        ("FREQ=SECONDLY", "at most once a minute"),
        ("FREQ=MINUTELY;BYSECOND=0,30", "at most once a minute"),
        ("FREQ=HOURLY;BYSETPOS=2;BYMINUTE=0", "never fires"),
        ("FREQ=MINUTELY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30", "never fires"),
        ("DTSTART:20270101T000000 RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=9", "never fires"),
        ("FREQ=DAILY;UNTIL=20260101", "never fires again"),
        ("DTSTART:20260101T000000 RRULE:FREQ=DAILY;COUNT=2", "never fires again"),
        ("FREQ=DAILY;COUNT=2;UNTIL=20280101", "not both"),
        ("BYHOUR=9", "FREQ must be one of"),
        ("FREQ=DAILY;BYHOURS=9", 'Did you mean "BYHOUR"'),
        ("FREQ=DAILY;FREQ=WEEKLY", "given twice"),
        ("FREQ=DAILY;BYMONTHDAY=0", "other than 0"),
        ("FREQ=WEEKLY;BYDAY=2MO", "needs FREQ=MONTHLY"),
        ("FREQ=MONTHLY;BYDAY=53MO", "BYDAY has"),
        ("FREQ=DAILY;UNTIL=tomorrow", "Write a time such as"),
        ("DTSTART;TZID=Asia/Soul:20270101T000000 RRULE:FREQ=DAILY", 'Did you mean "Asia/Seoul"'),
        ("RRULE:FREQ=DAILY\nEXDATE:20270105T101700", "EXDATE is not supported"),
        ("0 9 * * *", "NAME=VALUE"),
    ],
)
def test_bad_rule_is_refused_with_the_reason(rrule, reason):
    with pytest.raises(Invalid, match=reason) as refusal:
        Recurrence(rrule=rrule, anchor=SAVED).check()
    assert refusal.value.field == "rrule"
