"""A figure as SVG: a file of its own, or part of the page."""

from collections.abc import Callable
from html import escape

from frozen.plain import printable
from reports.figures.shapes import COLOURS, LINE_HEIGHT, WIDTH, Box, Dot, Figure, Ink, Label, Line, Shape

_MARGIN, _TARGET = 6, 64
_STYLES = {"regular": "", "bold": ' font-weight="bold"', "italic": ' font-style="italic"'}


def _paint(kind: str, ink: Ink) -> str:
    """The class lets the page's dark theme replace the colour."""
    return f'class="{kind}-{ink}" {kind}="{COLOURS[ink]}"'


def _element(shape: Shape) -> str:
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
            return f"<text {place} {_paint('fill', ink)}{_STYLES[style]}>{_escaped(words)}</text>"


def _escaped(text: str) -> str:
    return escape(printable(text))


def _linked(label: Label, address: str) -> str:
    """A count stands at the right edge, and the empty box makes it wide enough for a finger."""
    box = f'x="{label.x - _TARGET:.1f}" y="{label.y - label.size:.1f}" width="{_TARGET}" height="{LINE_HEIGHT}"'
    return f'<a href="{address}"><rect {box} fill="transparent"/>{_element(label)}</a>'


def inline(figure: Figure, address_of: Callable[[str], str]) -> str:
    """`address_of` gives where a label's text leads, or nothing."""
    elements = (
        _linked(shape, address) if isinstance(shape, Label) and (address := address_of(shape.text)) else _element(shape)
        for shape in figure.shapes
    )
    opening = (
        f'<svg viewBox="-1 0 {WIDTH + 2} {figure.height:.0f}" role="group" aria-label="{_escaped(figure.caption)}">'
    )
    return "".join([opening, *elements, "</svg>"])


def document(figure: Figure) -> bytes:
    width, height = WIDTH + 2 * _MARGIN, round(figure.height) + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-{_MARGIN} -{_MARGIN} {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif">',
        f"<title>{_escaped(figure.caption)}</title>",
        *map(_element, (Box(-_MARGIN, -_MARGIN, width, height, "paper"), *figure.shapes)),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()
