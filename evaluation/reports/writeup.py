"""A report's figures as Markdown. Whatever a user or a model wrote is escaped, so it stays text."""

import re
from collections.abc import Iterator, Sequence

from evaluation.comparison.rules.wording import points
from evaluation.comparison.text import bounds, signed
from evaluation.reports import tables, trend
from evaluation.reports.figures import Figures, ViewResult
from evaluation.reports.movements import Movement, Verdict
from evaluation.reports.rows import Row
from evaluation.reports.spec import Metric
from everdict.wording import counted, one_line

MAX_ROWS = 100

# An underscore between letters or digits marks nothing up, so ids such as vw_weekly stay readable.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#]|(?<![^\W_])_|_(?![^\W_])")
_VERDICTS: dict[Verdict, str] = {
    "real_drop": "Real drop",
    "real_rise": "Real rise",
    "noise": "Noise",
    "not_comparable": "Not comparable",
    "nothing_earlier": "Nothing earlier to compare with",
    "nothing_now": "No whole scorecard in this period",
}


def escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def headline(figures: Figures) -> str:
    """The report in a sentence or two, as plain text."""
    if not figures.current.rows:
        return "The view has no scorecard in this period."
    tested = [movement for movement in figures.movements if movement.shift]
    real = [movement for movement in tested if movement.real]
    if len(real) > 1:
        said = f"{len(real):,} real movements. The largest: {_told(real[0])}"
    elif real:
        said = f"1 real movement: {_told(real[0])}"
    else:
        said = "No pass rate moved beyond the noise." if tested else "No pass rate could be compared."
    if tested and (untested := len(figures.movements) - len(tested)):
        said += f" {counted(untested, 'line')} could not be compared."
    if any(row.left_out for row in figures.current.rows):
        said += " Partial scorecards are left out."
    return said


def digest(figures: Figures, narrative: str) -> str:
    """Plain text that is short enough for a chat message. The first line is its title."""
    further = [_told(movement) for movement in figures.movements[1:5] if movement.real]
    lines = (f"Report: {figures.view.title or figures.view.id}", headline(figures), *further, narrative)
    return "\n".join(one_line(line, 800) for line in lines if line)


def markdown(figures: Figures, narrative: Sequence[str] = ()) -> str:
    """`narrative` is blocks of Markdown, which follow the movements."""
    view, zone, previous = figures.view, figures.view.zone, figures.previous
    against = f", against {previous.period.describe(zone)}" if previous else ""
    blocks = [
        f"# {escape(view.title or view.id)}",
        escape(f"View {view.id}, {figures.current.period.describe(zone)}{against}."),
        f"**{escape(headline(figures))}**",
        *_movements(figures.movements),
        *_changes(view.metric, figures.changes),
        *narrative,
    ]
    if figures.trend.series:
        blocks += [f"## {figures.trend.title}", "\n".join(("```text", *trend.text(figures.trend), "```"))]
    blocks += _rows("This period", figures.current)
    blocks += _rows("The previous period", previous) if previous else []
    return "\n\n".join(blocks) + "\n"


def _told(movement: Movement) -> str:
    shift = movement.shift
    assert shift
    moved = f"{'fell' if shift.delta < 0 else 'rose'} {points(shift.delta)}"
    return f"{movement.subject} {moved} against {movement.against}, to {shift.candidate_rate:.1%}."


def _movements(movements: Sequence[Movement]) -> Iterator[str]:
    if not movements:
        return
    yield "## What moved"
    header = ["Pass rate of", "Against", "Before", "Now", "Points (95% interval)", "Scorecards", "Verdict"]
    yield from _table(header, [[each.subject, each.against, *_measured(each)] for each in movements])
    notes: dict[str, list[str]] = {}
    for movement in movements[:MAX_ROWS]:
        notes.setdefault(movement.note, []).append(movement.subject)
    notes.pop("", None)
    if notes:
        yield "\n".join(
            f"- {escape(first)}{f' and {len(rest)} more' if rest else ''}: {escape(note)}"
            for note, (first, *rest) in notes.items()
        )
    if (tested := sum(movement.shift is not None for movement in movements)) > 1:
        yield f"With {tested:,} comparisons, a movement has to clear more than its own interval to be real."


def _measured(movement: Movement) -> list[str]:
    verdict, shift = _VERDICTS[movement.verdict], movement.shift
    if shift is None:
        return ["", "", "", "", verdict]
    if not movement.real and movement.detectable:
        sight = f"drops under {points(movement.detectable)}" if movement.detectable < 1 else "any drop"
        verdict += f" (can miss {sight})"
    rates = (f"{shift.baseline_rate:.1%}", f"{shift.candidate_rate:.1%}")
    return [
        *rates,
        f"{signed(shift.delta)} ({bounds(shift.interval)})",
        "{:,} and {:,}".format(*movement.scorecards),
        verdict,
    ]


def _changes(metric: Metric, changes: Sequence[tuple[Row, Row]]) -> Iterator[str]:
    def cells(before: Row, now: Row) -> list[str]:
        change = f"{(now.value or 0) / before.value - 1:+z.1%}" if before.value else ""
        return [tables.name(now), tables.cells(before)[metric], tables.cells(now)[metric], change]

    if changes:
        yield f"## {tables.NAMES[metric]} against the previous period"
        yield from _table(["Line", "Before", "Now", "Change"], [cells(*pair) for pair in changes])
        yield "These are as measured. Only pass rates are tested against the noise."


def _rows(title: str, result: ViewResult) -> Iterator[str]:
    yield f"## {title}"
    if result.rows:
        yield from _table(*tables.table(result.dimensions, result.metric, result.rows))
    else:
        yield "No scorecard."


def _table(header: Sequence[str], body: Sequence[Sequence[str]]) -> Iterator[str]:
    lines = [header, ["---"] * len(header), *body[:MAX_ROWS]]
    yield "\n".join(f"| {' | '.join(map(escape, line))} |" for line in lines)
    if len(body) > MAX_ROWS:
        yield f"The first {MAX_ROWS} of {len(body):,} rows. The report's `figures` hold them all."
