"""One window's funnel. Every row that leaves it is named and counted, so the picture adds up."""

from reports import wording as words
from reports.drawing import SMALL_SIZE, WIDTH, Box, Canvas, Figure, Ink, Label
from reports.results import Funnel, Results
from reports.selection import Linked
from reports.text.corrections import used_corrections
from reports.text.flow import FunnelExit, Stage, counted, stages

_BAR = 12
_COUNT_COLUMN = 92


def _ink(exit_: FunnelExit) -> Ink:
    return "lost" if exit_.lost else "aside"


def _stage(canvas: Canvas, stage: Stage, total: int) -> None:
    measured = stage.rows is not None
    ink: Ink = "text" if measured else "muted"
    baseline = canvas.write(stage.label, right=WIDTH - _COUNT_COLUMN, style="bold" if measured else "regular", ink=ink)
    canvas.add(Label(WIDTH, baseline, counted(stage), "end", ink, "bold" if measured else "italic"))
    x = 0.0
    parts: list[tuple[int, Ink]] = [(stage.rows or 0, "main")]
    parts += [(exit_.rows, _ink(exit_)) for exit_ in stage.exits[::-1]]
    for rows, colour in parts:
        if rows:
            width = WIDTH * rows / total
            canvas.add(Box(x, canvas.y + 2, max(width - 0.6, 0.6), _BAR, colour))
            x += width
    canvas.y += _BAR + 6 if x else 2
    for exit_ in stage.exits[::-1]:
        baseline = canvas.write(exit_.label, x=14, right=WIDTH - _COUNT_COLUMN, ink="muted")
        canvas.add(Box(0, baseline - 8.5, 9, 9, _ink(exit_)))
        canvas.add(Label(WIDTH, baseline, Linked(f"−{exit_.rows:,}", exit_.selection), "end", "muted"))
    if stage.remark:
        canvas.write(stage.remark, ink="muted", style="italic", size=SMALL_SIZE)
    canvas.y += 9 if x else 3


def funnel_figure(results: Results, funnel: Funnel, name: str) -> Figure:
    canvas, period = Canvas(), words.period(results, funnel.window)
    canvas.write(words.capitalised(period), style="bold", ink="main", size=12.5)
    canvas.y += 8
    for stage in stages(results, funnel):
        _stage(canvas, stage, funnel.firings)
    caption = f"Where each {words.row_noun(results)} went in {period}"
    caption += ", by the uncorrected verdicts." if used_corrections(results) else "."
    return canvas.finished(name, caption, words.mark(results))
