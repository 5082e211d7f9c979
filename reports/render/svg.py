"""A figure as SVG: a file of its own, or part of the page."""

from collections.abc import Callable
from html import escape

from frozen.plain import printable
from reports.figures.shapes import COLOURS, WIDTH, Box, Dot, Figure, Ink, Label, Line, Shape

_MARGIN = 6
_STYLES = {"regular": "", "bold": ' font-weight="bold"', "italic": ' font-style="italic"'}


def _paint(kind: str, ink: Ink) -> str:
    """The class lets the page's dark theme replace the colour."""
    return f'class="{kind}-{ink}" {kind}="{COLOURS[ink]}"'


def _element(shape: Shape, text: Callable[[str], str]) -> str:
    match shape:
        case Box(x, y, width, height, ink):
            return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" {_paint("fill", ink)}/>'
        case Line(x1, y1, x2, y2, ink, thickness, dashed):
            dashes = ' stroke-dasharray="3 3"' if dashed else ""
            path = f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}"
            return f'<path d="{path}" stroke-width="{thickness:g}" {_paint("stroke", ink)}{dashes}/>'
        case Dot(x, y, radius):
            return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" {_paint("fill", "main")}/>'
        case Label(x, y, words, anchor, ink, style, size):
            place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size:g}"'
            return f"<text {place} {_paint('fill', ink)}{_STYLES[style]}>{text(words)}</text>"


def _escaped(text: str) -> str:
    return escape(printable(text))


def inline(figure: Figure, text: Callable[[str], str]) -> str:
    """`text` escapes each label, and may make a link of it."""
    opening = (
        f'<svg viewBox="-1 0 {WIDTH + 2} {figure.height:.0f}" role="group" aria-label="{_escaped(figure.caption)}">'
    )
    return "".join([opening, *(_element(shape, text) for shape in figure.shapes), "</svg>"])


def document(figure: Figure) -> bytes:
    width, height = WIDTH + 2 * _MARGIN, round(figure.height) + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-{_MARGIN} -{_MARGIN} {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif">',
        f"<title>{_escaped(figure.caption)}</title>",
        *(_element(shape, _escaped) for shape in (Box(-_MARGIN, -_MARGIN, width, height, "paper"), *figure.shapes)),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()
