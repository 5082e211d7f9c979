"""Precision against recall, for the hook's settings that a replay tried."""

from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise

from reports.figures.shapes import SMALL_SIZE, WIDTH, Canvas, Dot, Figure, Ink, Label, Line

_LEFT, _RIGHT, _HEIGHT = 36, 16, 240
_STROKES: list[tuple[Ink, bool]] = [(ink, dashed) for dashed in (False, True) for ink in ("main", "lost", "muted")]

Point = tuple[float, float]
"""Recall and precision, each from 0 to 1."""


def sweep_figure(curves: Mapping[str, Sequence[Point]], marks: Mapping[str, Point]) -> Figure:
    """Up to six curves can be told apart. Each mark gets a letter, which the key explains."""
    canvas = Canvas()
    canvas.write("Precision", style="bold")
    top = canvas.y + 12

    def place(point: Point) -> tuple[float, float]:
        return _LEFT + (WIDTH - _LEFT - _RIGHT) * point[0], top + _HEIGHT * (1 - point[1])

    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = place((share, share))
        canvas.add(Line(_LEFT, y, WIDTH - _RIGHT, y, "grid"), Line(x, top, x, top + _HEIGHT, "grid"))
        canvas.add(Label(_LEFT - 5, y + 3.5, f"{share:.0%}", "end", "muted", size=SMALL_SIZE))
        canvas.add(Label(x, top + _HEIGHT + 13, f"{share:.0%}", "middle", "muted", size=SMALL_SIZE))
    canvas.add(Label(WIDTH, top + _HEIGHT + 29, "Recall", "end", style="bold"))
    canvas.y = top + _HEIGHT + 34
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
