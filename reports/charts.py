"""The charts of rates: by window, by arm, by week, and precision against recall."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from itertools import cycle, pairwise
from math import ceil

from reports import wording as words
from reports.drawing import SMALL_SIZE, TEXT_SIZE, WIDTH, Canvas, Dot, Figure, Ink, Label, Line, text_width
from reports.measures import label
from reports.results import Estimate, Experiment, Results

_NAME_COLUMN, _VALUE_COLUMN = 84, 56
_ROW = 17

Panel = Sequence[tuple[str, Estimate]]
"""Each estimate, with the name that stands to its left."""


def _panel(canvas: Canvas, title: str, panel: Panel, ticks: Sequence[int], *, axis: bool) -> None:
    """`ticks` are in per cent or in points, and the first and the last are the ends of the axis."""
    left = min(max(text_width(name, "regular", TEXT_SIZE) for name, _ in panel), _NAME_COLUMN) + 14

    def x(share: float) -> float:
        along = (100 * share - ticks[0]) / (ticks[-1] - ticks[0])
        return left + min(max(along, 0), 1) * (WIDTH - _VALUE_COLUMN - left)

    canvas.write(title, style="bold")
    top, bottom = canvas.y + 2, canvas.y + 4 + _ROW * len(panel)
    for tick in ticks:
        no_difference = tick == 0 and ticks[0] < 0
        canvas.add(Line(x(tick / 100), top, x(tick / 100), bottom, "muted" if no_difference else "grid"))
        if axis:
            text = f"{tick}%" if ticks[0] == 0 else f"{tick:+}".replace("-", "−") if tick else "0"
            canvas.add(Label(x(tick / 100), bottom + 12, text, "middle", "muted", size=SMALL_SIZE))
    for at, (name, estimate) in enumerate(panel):
        y = top + _ROW * (at + 0.5) + 1
        canvas.add(Label(0, y + 4, name, ink="muted"), Label(WIDTH, y + 4, words.value(estimate), "end"))
        if estimate.low is not None and estimate.high is not None:
            canvas.add(Line(x(estimate.low), y, x(estimate.high), y, "main", 1.6))
        if estimate.value is not None:
            canvas.add(Dot(x(estimate.value), y))
    canvas.y = bottom + (22 if axis else 8)


def _short_names(names: Sequence[str]) -> dict[str, str]:
    """Where any name is too long for its column, all go by number, and a key gives them whole."""
    fit = all(name.isprintable() and text_width(name, "regular", TEXT_SIZE) <= _NAME_COLUMN for name in names)
    return {name: name if fit else str(number) for number, name in enumerate(names, 1)}


def _key(canvas: Canvas, short: Mapping[str, str]) -> None:
    for name, number in short.items():
        if name != number:
            canvas.add(Label(0, canvas.write(name, x=22, ink="muted"), number, ink="muted"))


def estimates_figure(results: Results, ids: Sequence[str]) -> Figure | None:
    """Every window has a line in every panel, with a dash where it has no estimate."""
    windows = results.setting.order[:-1] or results.setting.order
    short = _short_names(windows) if results.setting.windows else dict.fromkeys(windows, "")
    panels = {
        id_: [(short[window], estimate) for window in windows if (estimate := results.best(id_, window))] for id_ in ids
    }
    panels = {id_: panel for id_, panel in panels.items() if any(estimate.value is not None for _, estimate in panel)}
    if not panels:
        return None
    canvas = Canvas()
    for number, (id_, panel) in enumerate(panels.items(), 1):
        corrected = [name for name, estimate in panel if estimate.basis == "corrected"]
        suffix = "" if not corrected else ", corrected" if len(corrected) == len(panel) else ", corrected in "
        title = label(id_) + suffix + (words.listed(corrected) if suffix.endswith(" ") else "")
        _panel(canvas, title, panel, range(0, 101, 25), axis=number == len(panels))
    if results.setting.windows:
        _key(canvas, short)
    caption = f"The main rates{' in each window' * bool(results.setting.windows)}, with 95% intervals."
    return canvas.finished("estimates", caption, words.mark(results))


def arms_figure(results: Results, experiment: Experiment, name: str) -> Figure | None:
    short = _short_names([arm.name for arm in experiment.arms])
    corrected = all(arm.applied_corrected and arm.applied_corrected.value is not None for arm in experiment.arms)
    rates = [(short[arm.name], (corrected and arm.applied_corrected) or arm.applied) for arm in experiment.arms]
    if all(rate.value is None for _, rate in rates):
        return None
    canvas = Canvas()
    _panel(canvas, f"The note was applied{', corrected' * corrected}", rates, range(0, 101, 25), axis=True)
    differences = [(short[arm.name], arm.difference) for arm in experiment.arms if arm.difference]
    if limits := [abs(limit) for _, part in differences for limit in (part.low, part.high) if limit is not None]:
        reach = min(20 * max(ceil(max(limits) * 5), 1), 100)
        ticks = range(-reach, reach + 1, reach // 2)
        _panel(canvas, f"Difference from {experiment.reference}, in points", differences, ticks, axis=True)
    _key(canvas, short)
    caption = "How often a relevant note was applied in each arm, and each arm's difference, with 95% intervals."
    return canvas.finished(name, caption, words.mark(results))


_LEFT, _PANEL_HEIGHT = 36, 62
_MOST_TICKS = 4
_WEEK = timedelta(days=7)

PositionOfDay = Callable[[date], float]


def _weekly_panel(canvas: Canvas, points: Sequence[Estimate], x: PositionOfDay, changes: Sequence[date]) -> None:
    canvas.write(label(points[0].id), style="bold")
    top = canvas.y + 8

    def y(share: float) -> float:
        return top + _PANEL_HEIGHT * (1 - share)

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
        _weekly_panel(canvas, points, x, list(changes.values()))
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


_SWEEP_RIGHT, _SWEEP_HEIGHT = 16, 240
_STROKES: list[tuple[Ink, bool]] = [(ink, dashed) for dashed in (False, True) for ink in ("main", "lost", "muted")]

Point = tuple[float, float]
"""Recall and precision, each from 0 to 1."""


def sweep_figure(curves: Mapping[str, Sequence[Point]], marks: Mapping[str, Point]) -> Figure:
    """Up to six curves can be told apart. Each mark gets a letter, which the key explains."""
    canvas = Canvas()
    canvas.write("Precision", style="bold")
    top = canvas.y + 12

    def place(point: Point) -> tuple[float, float]:
        return _LEFT + (WIDTH - _LEFT - _SWEEP_RIGHT) * point[0], top + _SWEEP_HEIGHT * (1 - point[1])

    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = place((share, share))
        canvas.add(Line(_LEFT, y, WIDTH - _SWEEP_RIGHT, y, "grid"), Line(x, top, x, top + _SWEEP_HEIGHT, "grid"))
        canvas.add(Label(_LEFT - 5, y + 3.5, f"{share:.0%}", "end", "muted", size=SMALL_SIZE))
        canvas.add(Label(x, top + _SWEEP_HEIGHT + 13, f"{share:.0%}", "middle", "muted", size=SMALL_SIZE))
    canvas.add(Label(WIDTH, top + _SWEEP_HEIGHT + 29, "Recall", "end", style="bold"))
    canvas.y = top + _SWEEP_HEIGHT + 34
    for (name, points), (ink, dashed) in zip(curves.items(), cycle(_STROKES)):
        canvas.add(*(Line(*place(start), *place(end), ink, 1.5, dashed) for start, end in pairwise(points)))
        middle = canvas.write(name, x=28) - 4
        canvas.add(Line(0, middle, 22, middle, ink, 1.5, dashed))
    for number, (name, point) in enumerate(marks.items()):
        letter, (x, y) = chr(ord("A") + number), place(point)
        # On alternate sides, since two marks may coincide.
        canvas.add(Dot(x, y), Label(x + (9 if number % 2 else -9), y - 5, letter, "middle", style="bold"))
        canvas.add(Label(11, canvas.write(name, x=28), letter, "middle", style="bold"))
    return canvas.finished("sweep", "Precision against recall, as the score that a note needs is lowered.", "")
