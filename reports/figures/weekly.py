"""The main rates week by week, with a mark where each window begins."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from math import ceil

from reports.figures.shapes import SMALL_SIZE, WIDTH, Canvas, Dot, Figure, Label, Line
from reports.results import Estimate, Results
from reports.text import wording as words

_LEFT, _PANEL = 36, 62
_MOST_TICKS = 4
_WEEK = timedelta(days=7)

PositionOfDay = Callable[[date], float]


def _panel(canvas: Canvas, points: Sequence[Estimate], x: PositionOfDay, changes: Sequence[date]) -> None:
    canvas.write(words.label(points[0].id), style="bold")
    top = canvas.y + 8

    def y(share: float) -> float:
        return top + _PANEL * (1 - share)

    for share in (0, 0.5, 1):
        canvas.add(Line(_LEFT, y(share), WIDTH, y(share), "grid"))
        canvas.add(Label(_LEFT - 5, y(share) + 3.5, f"{share:.0%}", "end", "muted", size=SMALL_SIZE))
    canvas.add(*(Line(x(day), top - 4, x(day), y(0) + 4, "lost", 1.4, dashed=True) for day in changes))
    for point in points:
        middle = x(date.fromisoformat(point.window) + timedelta(days=3))
        if point.low is not None and point.high is not None:
            canvas.add(Line(middle, y(point.low), middle, y(point.high), "main"))
        canvas.add(Dot(middle, y(point.value or 0), 2.6 if len(points) < 40 else 1.5))
    canvas.y = y(0) + 8


def weekly_figure(results: Results, ids: Sequence[str]) -> Figure | None:
    """None with fewer than two weeks. The weekly rates are as judged, since a week has too few labels to correct."""
    series = [[point for point in results.weekly if point.id == id_ and point.value is not None] for id_ in ids]
    series = [points for points in series if len(points) > 1]
    if not series:
        return None
    mondays = [date.fromisoformat(point.window) for points in series for point in points]
    first, end = min(mondays), max(mondays) + _WEEK

    def x(day: date) -> float:
        return _LEFT + (WIDTH - _LEFT) * ((day - first) / (end - first))

    starts = {name: date.fromisoformat(day) for name, day in results.setting.starts.items() if day}
    changes = {name: day for name, day in starts.items() if name != results.setting.order[0] and first <= day <= end}
    canvas = Canvas()
    for points in series:
        _panel(canvas, points, x, list(changes.values()))
    weeks = (end - first) // _WEEK
    for week in range(0, weeks, ceil(weeks / _MOST_TICKS)):
        if x(day := first + week * _WEEK) < WIDTH - 32:
            canvas.add(Line(x(day), canvas.y - 8, x(day), canvas.y - 3, "muted"))
            canvas.add(Label(x(day), canvas.y + 8, day.isoformat(), "middle", "muted", size=SMALL_SIZE))
    canvas.y += 16
    for name, day in changes.items():
        baseline = canvas.write(f"{day}: '{name}' begins", x=14, ink="muted")
        canvas.add(Line(4, baseline - 10, 4, baseline + 2, "lost", 1.4, dashed=True))
    caption = "The rates week by week, uncorrected, with 95% intervals."
    caption += " A dashed line marks the start of a window." if changes else ""
    return canvas.finished("weekly", caption, words.mark(results))
