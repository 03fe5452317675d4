from hypothesis import given, settings
from hypothesis import strategies as st

from schedules.engine.chunks import MAX_CHUNK_SIZE, spans
from schedules.engine.shares import fair_shares


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 200), st.dictionaries(st.integers(), st.integers(0, 200), min_size=1))
def test_shares_use_every_slot_that_someone_wants_and_no_more(concurrency, wanted):
    shares = fair_shares(concurrency, wanted)
    assert sum(shares.values()) == min(concurrency, sum(wanted.values()))
    assert all(
        share == wanted[worker] or share >= max(shares.values()) - 1 for worker, share in shares.items()
    )


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(0, 5000), st.integers(1, 1024))
def test_chunks_cover_each_item_once(total, concurrency):
    cut = list(spans(total, concurrency))
    assert [item for span in cut for item in span] == list(range(total))
    assert all(0 < len(span) <= MAX_CHUNK_SIZE for span in cut)
