import pytest

from everdict.outbound.pace import FIRST_GAP, MEMORY, OVERSLEEP, Health, Pace


def test_a_throttle_stops_everyone_until_it_is_over():
    pace = Pace()
    pace.throttle(sent_at=9, now=10, pause=2)
    assert pace.claim(10.5) == 1.5
    assert [pace.claim(12) for _ in range(100)] == [0] * 100


def test_a_second_throttle_spaces_calls_out_and_answers_close_them_up_again():
    pace = Pace()
    pace.throttle(0, 1, 1)
    pace.answered()
    pace.throttle(2, 3, 1)
    assert pace.claim(4) == 0
    assert pace.claim(4) == pytest.approx(FIRST_GAP)
    for _ in range(40):
        pace.answered()
    assert [pace.claim(5) for _ in range(100)] == [0] * 100


def test_calls_that_are_refused_together_count_as_one_throttle():
    pace = Pace()
    for _ in range(64):
        pace.answered()
        pace.throttle(sent_at=0, now=1, pause=1)
    assert [pace.claim(2), pace.claim(2)] == [0, 0]


def test_idle_time_earns_no_burst():
    pace = Pace()
    assert pace.claim(0, gap=1) == 0
    assert pace.claim(1000, gap=1) == 0
    assert pace.claim(1000, gap=1) == pytest.approx(1 - OVERSLEEP)


def failing(times):
    health = Health()
    for now in times:
        health.failed(now, now, "refused", patience=20, shun=5)
    return health


def test_a_server_is_down_only_after_many_failures_over_a_long_time():
    assert not failing([0] * 500).down
    assert not failing([0, 30, 60]).down
    assert failing(range(21)).down
    assert failing(range(21)).shunned_until == 25


def test_last_nights_outage_is_forgotten():
    assert not failing([*range(30), 30 + MEMORY]).down


def test_one_answer_ends_an_outage():
    health = failing(range(30))
    health.answered()
    health.failed(31, 31, "refused", patience=20, shun=5)
    assert not health.down
