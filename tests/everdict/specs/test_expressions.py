import pytest

from everdict.errors import Invalid
from everdict.specs.expressions import compiled

UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


@pytest.mark.parametrize(
    "pattern", [f"{UUID} {UUID}", "(a:){1,4}" * 30, r"(\d{1,3}\.){3}\d{1,3}", "a{0,10000000}", r".{5000}"]
)
def test_everyday_repeats_compile(pattern):
    assert compiled(pattern).pattern == pattern


@pytest.mark.parametrize("pattern", ["(a{1000}){1000}", "a{600000}", "(?x)(a{1 000}) {1 000}"])
def test_repeats_that_would_fill_memory_are_refused(pattern):
    with pytest.raises(Invalid, match="repeats too much"):
        compiled(pattern)
