from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluation.reports.periods import resolve
from everdict.errors import Invalid

NOW = datetime(2030, 3, 31, 12, tzinfo=UTC)
SEOUL = ZoneInfo("Asia/Seoul")


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("-30d", None, ("2030-03-01T12:00", "2030-03-31T12:00")),
        ("-2w", "-12h", ("2030-03-17T12:00", "2030-03-31T00:00")),
        ("2030-01-01", "2030-01-01", ("2029-12-31T15:00", "2030-01-01T15:00")),
        ("2030-01-01T09:00", "2030-01-02T00:00:00+01:00", ("2030-01-01T00:00", "2030-01-01T23:00")),
    ],
)
def test_times_are_relative_or_read_in_the_views_zone(start, end, expected):
    period = resolve(start, end, NOW, SEOUL)
    assert (f"{period.start:%Y-%m-%dT%H:%M}", f"{period.end:%Y-%m-%dT%H:%M}") == expected


def test_the_previous_period_is_as_long_and_ends_where_this_one_starts():
    assert resolve("-7d", None, NOW, UTC).previous() == resolve("-14d", "-7d", NOW, UTC)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [
        ("30d", None, "from: .* is not a time"),
        ("01/02/2030", None, "is not a time"),
        (None, "9999-12-31", "to: "),
        ("-99999w", None, "outside the years"),
        ("-1d", "-2d", "is not before"),
    ],
)
def test_a_wrong_time_names_its_field(start, end, cause):
    with pytest.raises(Invalid, match=cause):
        resolve(start, end, NOW, UTC)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(max_size=12) | st.integers(0, 10**5).map("-{}w".format) | st.datetimes().map(str))
def test_any_start_is_refused_or_gives_a_period_with_one_before_it(start):
    try:
        period = resolve(start or "now", None, NOW, SEOUL)
    except Invalid:
        return
    assert period.previous().start <= period.start <= period.end
