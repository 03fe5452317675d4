"""Line charts as self-contained SVG. They need no script, and take the text colour of the page."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from html import escape

COLOURS = ("#6366f1", "#0d9488", "#d97706", "#db2777", "#0284c7", "#65a30d", "#9333ea", "#78716c")
ALARM = "#dc2626"

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 220, 56, 36, 22, 26
_MAX_DOTS = 120


@dataclass(frozen=True, slots=True)
class Point:
    """`band` is the range of its noise. A `partial` point is hollow, and `mark` flags a change before it."""

    value: float
    band: tuple[float, float] | None = None
    link: str = ""
    mark: str = ""
    alarm: bool = False
    partial: bool = False


@dataclass(frozen=True, slots=True)
class Series:
    """One point per label. None leaves a gap, so that nothing unmeasured is drawn as zero."""

    name: str
    points: Sequence[Point | None]


@dataclass(frozen=True, slots=True)
class _Frame:
    count: int
    low: float
    high: float
    box: tuple[float, float, float, float]  # Left, top, right and bottom.

    def x(self, index: float) -> float:
        left, _, right, _ = self.box
        return round(left + (right - left) * (index / (self.count - 1) if self.count > 1 else 0.5), 1)

    def y(self, value: float) -> float:
        _, top, _, bottom = self.box
        return round(bottom - (bottom - top) * (value - self.low) / (self.high - self.low), 1)


def line_chart(
    title: str, labels: Sequence[str], series: Sequence[Series], show: Callable[[float], str] = "{:g}".format
) -> str:
    """`show` writes a value, as `"{:.0%}".format` does. Several series get a legend."""
    ticks = _ticks(series)
    frame = _Frame(len(labels), ticks[0], ticks[-1], (_LEFT, _TOP, _WIDTH - _RIGHT, _HEIGHT - _BOTTOM))
    parts = []
    for tick in ticks:
        parts.append(f'<path d="M{_LEFT} {frame.y(tick)}H{_WIDTH - 8}" stroke="currentColor" opacity=".15"/>')
        parts.append(_text(_LEFT - 10, frame.y(tick) + 4, show(tick), "end"))
    for index in range(len(labels) - 1, -1, -math.ceil(len(labels) / 6) or -1):
        parts.append(_text(frame.x(index), _HEIGHT - 6, labels[index][:18], "middle"))
    for number, one in enumerate(series):
        colour = COLOURS[number % len(COLOURS)]
        parts += [*_lines(one.points, frame, colour), *_marks(one.points, frame)]
        for index, point in enumerate(one.points):
            if point and len(labels) <= _MAX_DOTS:
                hint = " ".join(filter(None, (one.name, labels[index])))
                parts.append(_dot(point, index, frame, colour, f"{hint}: {show(point.value)}"))
        if len(series) > 1:
            x, y = _LEFT + number % 3 * 220, _HEIGHT + 14 + number // 3 * 18
            parts.append(f'<circle cx="{x}" cy="{y - 4}" r="4" fill="{colour}"/>')
            parts.append(_text(x + 10, y, one.name[:32], "start"))
    legend = math.ceil(len(series) / 3) * 18 + 4 if len(series) > 1 else 0
    return _svg(title, _WIDTH, _HEIGHT + legend, parts)


def sparkline(title: str, points: Sequence[Point | None]) -> str:
    ticks = _ticks([Series("", points)])
    frame = _Frame(len(points), ticks[0], ticks[-1], (5, 5, 155, 35))
    parts = list(_lines(points, frame, COLOURS[0]))
    for index, point in enumerate(points):
        if point and (point.alarm or point.partial or index == len(points) - 1):
            parts.append(_dot(point, index, frame, COLOURS[0], ""))
    return _svg(title, 160, 40, parts)


def _ticks(series: Sequence[Series]) -> list[float]:
    """Round values that span the data, about four steps apart."""
    points = [point for one in series for point in one.points if point]
    values = [value for point in points for value in (point.value, *(point.band or ()))] or [0.0]
    low, high = min(values), max(values)
    if math.isclose(low, high, abs_tol=1e-12):
        low, high = min(low, 0), max(high, 0) or 1
    unit = 10 ** math.floor(math.log10((high - low) / 4))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= (high - low) / 5)
    return [step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _lines(points: Sequence[Point | None], frame: _Frame, colour: str) -> Iterator[str]:
    bands = [(frame.x(index), point.band) for index, point in enumerate(points) if point and point.band]
    if bands:
        edge = [(x, band[1]) for x, band in bands] + [(x, band[0]) for x, band in reversed(bands)]
        corners = " ".join(f"{x},{frame.y(value)}" for x, value in edge)
        yield f'<polygon points="{corners}" fill="{colour}" stroke="{colour}" opacity=".14"/>'
    steps = "".join(
        f"{'L' if index and points[index - 1] else 'M'}{frame.x(index)} {frame.y(point.value)}h0"
        for index, point in enumerate(points)
        if point
    )
    yield f'<path d="{steps}" fill="none" stroke="{colour}" stroke-width="2" stroke-linecap="round"/>'


def _marks(points: Sequence[Point | None], frame: _Frame) -> Iterator[str]:
    free = 0.0
    for index, point in enumerate(points):
        if point and point.mark:
            x = frame.x(max(index - 0.5, 0))
            line = f"M{x} {_TOP - 6}V{_HEIGHT - _BOTTOM}"
            yield f'<path d="{line}" stroke="currentColor" stroke-dasharray="3 3" opacity=".5"/>'
            if x - 3 * len(point.mark) > free:
                yield _text(x, _TOP - 10, point.mark, "middle")
                free = x + 3 * len(point.mark)


def _dot(point: Point, index: int, frame: _Frame, colour: str, hint: str) -> str:
    colour = ALARM if point.alarm else colour
    dot = (
        f'<circle cx="{frame.x(index)}" cy="{frame.y(point.value)}" r="3" stroke="{colour}" '
        f'stroke-width="1.5" fill="{colour}" fill-opacity="{int(not point.partial)}">'
        f"<title>{escape(hint)}</title></circle>"
    )
    return f'<a href="{escape(point.link)}" aria-label="{escape(hint)}">{dot}</a>' if point.link else dot


def _text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="currentColor">{escape(words)}</text>'


def _svg(title: str, width: int, height: int, parts: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="group" '
        f'aria-label="{escape(title)}" font-size="11" font-family="inherit">{"".join(parts)}</svg>'
    )
