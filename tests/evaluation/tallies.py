"""Tallies written as text: one word per case, and one letter per trial."""

from hypothesis import strategies

from evaluation.scorecards.tally import TallyBuilder

OUTCOMES = {"p": "passed", "f": "failed", "e": "errored"}

words = strategies.text("ppffe-", min_size=1, max_size=5)
suites = strategies.lists(words, min_size=1, max_size=12)


def tally(cases, *, first=0, content="asked", scoring="exact", tags=lambda number: ()):
    """`p` passed, `f` failed, `e` errored, `-` never ran. Cases are named c0, c1 and so on."""
    builder = TallyBuilder()
    for number, trials in enumerate(cases.split() if isinstance(cases, str) else cases, first):
        index = builder.add_case(f"c{number}", content, scoring, tags(number), len(trials))
        for letter in trials.replace("-", ""):
            builder.add_trial(index, OUTCOMES[letter], {"exact": {"p": True, "f": False}.get(letter)})
    return builder.build()


def failing(count, of=400, trials=1, **options):
    """A steady suite whose first `count` cases fail."""
    return tally(["f" * trials] * count + ["p" * trials] * (of - count), **options)
