"""A diff as a comment for a pull request."""

import re
from collections.abc import Iterable, Sequence

from evaluation.comparison import text
from evaluation.comparison.diffs import Detailed, Side
from evaluation.scorecards.models import Scorecard
from evaluation.scorecards.scored import summary_of
from everdict.wording import one_line

_FIGURES = ("Delta", "Detectable")


def render(scorecard: Scorecard, diff: Detailed | None) -> str:
    run, summary = scorecard.run, summary_of(scorecard)
    rate = "Nothing" if summary.pass_rate is None else f"**{summary.pass_rate:.1%}**"
    scored = f"{summary.trials.scored:,} of {summary.trials.planned:,} trials scored"
    blocks = [
        f"## {_code(str(run.schedule or run.kind))}: {text.verdict(diff) if diff else 'First run'}",
        f"{rate} passed, with {scored}. Run status: **{run.status}**.",
    ]
    if diff is None:
        return "\n\n".join([*blocks, "There is no earlier run to compare it with."])
    facts = [(label, fact if label in _FIGURES else _code(fact, 500)) for label, fact in text.facts(diff)]
    # Only a collapse puts users' own words, the ids of cases, into a reason.
    blocks.append(_code(diff.reason) if diff.collapsed else diff.reason)
    blocks.append("\n".join(f"- **{label}:** {fact}" for label, fact in (*facts, *text.measures(diff))))
    blocks.append(_table(text.SHIFT_COLUMNS, ((_code(name), *rest) for name, *rest in text.shift_rows(diff))))
    examples = (
        (_code(case.id), case.movement, _code(case.task), _output(case.baseline), _output(case.candidate))
        for case in diff.examples
    )
    blocks.append(_table(("Case", "Movement", "Task", "Before", "Now"), examples))
    return "\n\n".join(filter(None, blocks))


def _output(side: Side | None) -> str:
    return _code(side.shown or side.reason) if side else ""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    if not lines:
        return ""
    return "\n".join(
        f"| {line} |" for line in (" | ".join(header), " | ".join("---" for _ in header), *lines)
    )


def _code(words: str, width: int = 300) -> str:
    """Escaping is not enough: outside a code span, GitHub still makes links of addresses and @names."""
    line = one_line(words, width)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if len(fence) > 1 else ""
    return line and f"{fence}{pad}{line}{pad}{fence}"
