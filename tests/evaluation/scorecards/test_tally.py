from hypothesis import given, settings

from evaluation.scorecards.tally import Marks, Tally, TallyBuilder
from tests.evaluation.tallies import suites, tally


def test_a_case_added_again_gathers_its_trials_and_tags():
    builder = TallyBuilder()
    builder.add_trial(builder.add_case("a", "one", "s", ["x"], 1), "passed", {"exact": True, "tone": True})
    builder.add_trial(builder.add_case("b", "two", "s", [], 2), "errored", {"exact": True, "tone": None})
    builder.add_trial(builder.add_case("a", "one", "s", ["x", "y"], 1), "failed", {"exact": False})

    assert builder.build() == Tally(
        ids=["a", "b"],
        content=["one", "two"],
        scoring=["s", "s"],
        planned=[2, 2],
        passed=[1, 0],
        failed=[1, 0],
        errored=[0, 1],
        tags={"x": [0], "y": [0]},
        scorers={"exact": Marks({0: 1, 1: 1}, {0: 1}).packed(), "tone": Marks({0: 1}, {}).packed()},
    )


@settings(derandomize=True, deadline=None, max_examples=30)
@given(suites)
def test_a_tally_survives_storage(cases):
    built = tally(cases, tags=lambda number: [str(number % 2)])
    assert Tally.decode(memoryview(built.encode())) == built
