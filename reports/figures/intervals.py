"""Estimates as dots with their intervals: by window, and by arm."""

from collections.abc import Mapping, Sequence
from math import ceil

from reports.figures.fonts import text_width
from reports.figures.shapes import SMALL_SIZE, TEXT_SIZE, WIDTH, Canvas, Dot, Figure, Label, Line
from reports.results import Estimate, Experiment, Results
from reports.text import wording as words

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
        title = words.label(id_) + suffix + (words.listed(corrected) if suffix.endswith(" ") else "")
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
