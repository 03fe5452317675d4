"""A scorecard as a JUnit report: one test for each case, and one more if the run as a whole is at fault."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, tostring

from evaluation.comparison.rules.diff import Diff
from evaluation.scorecards.models import Scorecard, Trial
from everdict.wording import printable
from schedules.models import Status

_NOT_XML = {0xFFFE: "�", 0xFFFF: "�"}


def render(scorecard: Scorecard, diff: Diff | None) -> str:
    run, tally, causes = scorecard.run, scorecard.tally(), _causes(scorecard)
    name = _clean(str(run.schedule or run.kind))
    suite, faults = Element("testsuite", name=name), Counter[str]()

    def test(title: str, fault: str = "", message: str = "") -> None:
        case = SubElement(suite, "testcase", classname=name, name=_clean(title))
        if fault:
            faults[fault] += 1
            SubElement(case, fault, message=_clean(message))

    if diff and diff.verdict == "regression":
        test("no regression", "failure", diff.reason)
    if run.status != Status.SUCCEEDED:
        test("every trial is scored", "error", f"The run is {run.status}. {run.reason}")
    broke = set(diff.broke if diff else ())
    for case, passed, failed, planned in zip(
        tally.ids, tally.passed, tally.failed, tally.planned, strict=True
    ):
        if 2 * passed > planned:
            test(case)
        else:
            fault, outcome = ("failure", "failed") if 2 * failed >= planned else ("error", "errored")
            head = f"{passed} of {planned} trials passed."
            if case in broke:
                head = f"It broke: {head}"
            test(case, fault, f"{head} {causes.get((case, outcome), '')}".strip())
    suite.attrib |= {
        "tests": str(len(suite)),
        "failures": str(faults["failure"]),
        "errors": str(faults["error"]),
    }
    return tostring(suite, encoding="unicode") + "\n"


def _causes(scorecard: Scorecard) -> dict[tuple[str, str], str]:
    """Why the first failed trial and the first errored one of each case did not pass."""
    faulty = scorecard.trials.filter(outcome__in=(Trial.Outcome.FAILED, Trial.Outcome.ERRORED))
    causes: dict[tuple[str, str], str] = {}
    for case, outcome, reason, scores in faulty.values_list(
        "case__key", "outcome", "reason", "scores"
    ).iterator():
        if (case, outcome) not in causes:
            causes[case, outcome] = Trial(outcome=outcome, reason=reason, scores=scores).cause[:1000]
    return causes


def _clean(text: str) -> str:
    return printable(text).translate(_NOT_XML)
