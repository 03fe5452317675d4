"""Random timings against two independent readers: cronsim for cron, and dateutil's own walk for RRULE.

Where we differ from cronsim on purpose, the strategies leave the form out:
- we refuse six fields and `LW`; cronsim refuses ranges that wrap (`22-2`), `?`, `15W` and nicknames;
- a weekday step with no end (`1/2`) stops at Saturday, where cronsim goes on to 7;
- asked during a repeated hour, cronsim can answer with a fire that is already past;
- cronsim steps by whole hours, so it loses fires where the clocks change by 30 minutes or at 02:45.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from dateutil.rrule import rrulestr
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from everdict.errors import Invalid
from schedules.recurrence import Recurrence

seeded = settings(
    max_examples=100, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

CLOCK_CHANGES = {
    "UTC": ["2027-12-31", "2028-02-29"],
    "Asia/Kathmandu": ["2027-06-30"],
    "America/New_York": ["2027-03-14", "2027-11-07"],
    "Europe/Dublin": ["2027-03-28", "2027-10-31"],
    "Australia/Adelaide": ["2027-04-04", "2027-10-03"],
    "America/Santiago": ["2027-04-04", "2027-09-05"],
    "America/Havana": ["2027-03-14", "2027-11-07"],
    "America/Nuuk": ["2027-03-28", "2027-10-31"],
}


@st.composite
def moments(draw):
    zone = draw(st.sampled_from(sorted(CLOCK_CHANGES)))
    day = datetime.fromisoformat(draw(st.sampled_from(CLOCK_CHANGES[zone]))).replace(tzinfo=ZoneInfo(zone))
    seconds = draw(st.integers(-7200, 10800) | st.integers(-(10**7), 10**7))
    return (day.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(ZoneInfo(zone))


def listed(terms):
    return st.lists(terms.map(str), min_size=1, max_size=3).map(",".join)


def field(low, high, *special, open_steps=True):
    number, step = st.integers(low, high), st.integers(1, high)
    span = st.tuples(number, number).map(lambda ends: f"{min(ends)}-{max(ends)}")
    stepped = st.builds("{}/{}".format, span | number if open_steps else span, step)
    return st.just("*") | step.map("*/{}".format) | listed(st.one_of(number, span, stepped, *special))


nth_weekdays = st.builds("{}{}".format, st.integers(0, 7), st.sampled_from(["#1", "#2", "#5", "L"]))
day_fields = st.tuples(
    field(1, 31, st.just("L")),
    field(1, 12, st.sampled_from(["FEB", "mar-nov"])),
    field(0, 7, nth_weekdays, st.sampled_from(["SUN", "mon-fri"]), open_steps=False),
).map(" ".join)
crons = st.tuples(field(0, 59), field(0, 23), st.just("* * *") | day_fields).map(" ".join)


@st.composite
def rules(draw):
    """Rules that keep firing, because dateutil does not return from the others."""
    weekdays = listed(st.sampled_from(["MO", "TU", "WE", "TH", "FR", "SA", "SU"]))
    month_days = listed(st.integers(-28, 28).filter(bool)).map("BYMONTHDAY={}".format)
    plain = [weekdays.map("BYDAY={}".format), listed(st.integers(1, 12)).map("BYMONTH={}".format)]
    numbered = st.sampled_from(["BYDAY=2MO,-1FR", "BYDAY=4SU;BYMONTH=3"])
    yearly = st.sampled_from(["BYWEEKNO=1,20;BYDAY=MO", "BYYEARDAY=-1,100", "BYDAY=20TH"])
    frequency = draw(st.sampled_from(["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]))
    days = {"WEEKLY": plain, "MONTHLY": [*plain, month_days, numbered], "YEARLY": [*plain, numbered, yearly]}
    optional = [
        st.one_of(days.get(frequency, [*plain, month_days])),
        st.sampled_from([11, 13] if frequency != "WEEKLY" else [2, 3]).map("INTERVAL={}".format),
        listed(st.integers(0, 23)).map("BYHOUR={}".format),
        listed(st.integers(0, 59)).map("BYMINUTE={}".format),
        st.integers(1, 20).map("COUNT={}".format),
        st.just("WKST=SU"),
        # dateutil counts positions in a first week from DTSTART, not from the week's first day.
        st.sampled_from(["BYSETPOS=-1"] if frequency == "WEEKLY" else ["BYSETPOS=1,3", "BYSETPOS=-1,-2"]),
    ]
    return ";".join([f"FREQ={frequency}", *(draw(part) for part in optional if draw(st.booleans()))])


@seeded
@given(crons, moments())
def test_cron_agrees_with_cronsim(cron, moment):
    assume(not moment.fold)
    theirs, ours = [], []
    with suppress(CronSimError):
        theirs = [fire.astimezone(UTC) for fire in islice(CronSim(cron, moment), 12)]
    recurrence = Recurrence(cron=cron, timezone=moment.tzinfo.key, anchor=moment)
    with suppress(Invalid):
        ours = recurrence.preview(moment, 12)
        assert recurrence.describe()
    assert ours == theirs


@seeded
@given(rules(), st.integers(0, 10**8), st.integers(0, 11))
def test_rrule_agrees_with_dateutil(rule, seconds, skipped):
    start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    text = f"DTSTART:{start:%Y%m%dT%H%M%SZ}\nRRULE:{rule}"
    walked = [start - timedelta(seconds=1), *islice(rrulestr(text), 12)]
    after, *expected = walked[min(skipped, len(walked) - 1) :]
    recurrence = Recurrence(rrule=text, anchor=start)
    assert recurrence.preview(after, 12 - min(skipped, len(walked) - 1)) == expected
    assert recurrence.describe()


@seeded
@given(crons.map(lambda cron: {"cron": cron}) | rules().map(lambda rule: {"rrule": rule}), moments())
def test_tally_agrees_with_preview(timing, moment):
    recurrence = Recurrence(**timing, timezone=moment.tzinfo.key, anchor=moment)
    try:
        recurrence.check()
    except Invalid:
        assume(False)
    fires = recurrence.preview(moment, 30)
    assert fires == sorted(set(fires))
    assert recurrence.tally(moment, fires[-1]) == (len(fires), fires[-1])
    assert recurrence.tally(moment, fires[-1] - timedelta(seconds=1)).fires == len(fires) - 1


scraps = st.sampled_from([*"*,-/#?0157", "l", "w", "31", "mon", "feb", "²", "٣", "(", "\0"])
cron_like = st.lists(
    st.just("*") | st.lists(scraps, min_size=1, max_size=4).map("".join), min_size=5, max_size=5
)
rule_like = st.builds(
    "{};{}{}".format,
    rules(),
    st.sampled_from(["UNTIL=", "DTSTART:", "BYSECOND=", ""]),
    st.text("0129TZ-+:;", max_size=16),
)


@seeded
@given(cron_like.map(lambda fields: {"cron": " ".join(fields)}) | rule_like.map(lambda rule: {"rrule": rule}))
def test_mistyped_timing_is_refused_or_works(timing):
    now = datetime(2027, 1, 4, tzinfo=UTC)
    recurrence = Recurrence(**timing, anchor=now)
    try:
        recurrence.check()
    except Invalid:
        return
    assert recurrence.after(now) > now
    assert recurrence.describe()
