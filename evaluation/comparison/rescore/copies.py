"""Copies stored answers into a rescore, with those of their scores that still hold."""

from msgspec import Struct

from evaluation.catalog.harnesses import HARNESSES
from evaluation.catalog.models import CaseRow, read_case
from evaluation.scorecards import panel
from evaluation.scorecards.models import Scorecard, Trial, read_scores
from evaluation.scorecards.spec import Pins
from evaluation.scoring import graders
from evaluation.scoring.lineup import JUDGE_PREFIX, fingerprint
from evaluation.trial import Case, GraderSpec, Score
from everdict.database import Row, Table, among, as_text, json_text

NO_FOLDER = Score(
    None,
    reason="The trial's folder is gone. If this grader reads only the output, use --without-folders.",
)

_COPIES = Table(
    Trial,
    ("scorecard_id", "case_id", "number", "outcome", "scores", "latency", "reason", "detail", "output"),
    key=3,
    update=("outcome",),
)


class Copies(Struct, frozen=True):
    rows: list[Row]
    done: int
    errors: int

    def write(self) -> None:
        _COPIES.write(self.rows)


class Copier:
    def __init__(self, source: Scorecard, new: Scorecard, without_folders: bool) -> None:
        self._source, self._new, self._without_folders = source, new, without_folders
        self._in_folder = bool(source.harness and HARNESSES.spec(source.harness).needs_folder)
        self._same_judges = {name for name, _ in _judges(source).items() & _judges(new).items()}
        self._usual = self._compare(Case(task=""), Case(task=""))

    def missing(self, rows: dict[int, int], numbers: range) -> Copies:
        """The trials not yet copied. `rows` maps each case's row in the source to its new one."""
        span = (numbers[0], numbers[-1])
        stored = self._new.trials.filter(among("case", {*rows.values()}), number__range=span)
        copied = set(stored.values_list("case", "number"))
        both = CaseRow.objects.filter(among("pk", rows.keys()) | among("pk", {*rows.values()}))
        cases = {row: read_case(body) for row, body in both.values_list("pk", "body")}
        carried = {old: self._carried(cases[old], cases[new]) for old, new in rows.items()}
        found = self._source.trials.filter(among("case", rows.keys()), number__range=span).values_list(
            "case", "number", as_text("scores"), "latency", "reason", as_text("detail"), "output"
        )
        copies: list[Row] = []
        outcomes = []
        for old, number, scores, latency, reason, detail, output in found:
            if (rows[old], number) in copied:
                continue
            outcome = "errored" if latency is None else "failed" if reason else "pending"
            same, unscorable = carried[old]
            kept = {
                name: score
                for name, score in read_scores(scores).items()
                if name in same and score.passed is not None
            }
            kept = dict.fromkeys(unscorable, NO_FOLDER) | kept if outcome == "pending" else {}
            answer = (latency, reason, detail, output)
            copies.append((self._new.pk, rows[old], number, outcome, json_text(kept), *answer))
            outcomes.append(outcome)
        return Copies(copies, len(outcomes) - outcomes.count("pending"), outcomes.count("errored"))

    def _carried(self, old: Case, new: Case) -> tuple[set[str], list[str]]:
        """The scorers whose findings still hold, and the graders that could not be run again."""
        same, coded = self._compare(old, new) if old.graders or new.graders else self._usual
        had_folder = (self._in_folder or old.files) and not self._without_folders
        return same if old.expected == new.expected else set(), coded if had_folder else []

    def _compare(self, old: Case, new: Case) -> tuple[set[str], list[str]]:
        """The scorers that have not changed, and the graders that run code."""
        before, now = self._source.pins.graders_for(old), self._new.pins.graders_for(new)
        same = {name for name, spec in now.items() if name in before and _alike(before[name], spec)}
        return same | self._same_judges, [name for name, spec in now.items() if graders.runs_code(spec)]


def _alike(old: GraderSpec, new: GraderSpec) -> bool:
    return old == new or fingerprint([old]) == fingerprint([new])


def _judges(scorecard: Scorecard) -> dict[str, str]:
    """A digest of all that decides each judge's verdicts."""
    pins = scorecard.pins
    return {
        JUDGE_PREFIX + ref.id: panel.scoring_digest(
            scorecard.workspace, Pins(judges=[ref], models=pins.models)
        )
        for ref in pins.judges
    }
