"""What comparison adds to every kind of work that ends in a scorecard."""

from collections.abc import Callable

from evaluation.comparison import diffs, text, watch
from evaluation.comparison.rules.diff import Diff
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.summary import Summary
from evaluation.scorecards.tally import Tally
from schedules.models import Run


class ScheduleReviewer:
    """Implements `scored.Reviewer`."""

    lookup = "scorecard__review"

    def prepare(self, scorecard: Scorecard, summary: Summary, tally: Tally) -> Callable[[], object]:
        return watch.prepare(scorecard, summary, tally)

    def diff(self, scorecard: Scorecard) -> Diff | None:
        return diffs.stored(scorecard)

    def describe(self, scorecard: Scorecard) -> list[str]:
        return text.describe(diff) if (diff := self.diff(scorecard)) else []

    def regressed(self, scorecard: Scorecard) -> bool:
        return (diff := self.diff(scorecard)) is not None and diff.verdict == "regression"

    def rerun(self, scorecard: Scorecard) -> Run | None:
        diff = self.diff(scorecard)
        return scorecard.review.rerun if diff and diff.borderline else None

    def junit(self, scorecard: Scorecard) -> str:
        from evaluation.comparison import junit

        return junit.render(scorecard, self.diff(scorecard))
