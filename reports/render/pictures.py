"""A figure as SVG, in a file or inside the page, and as a PDF that is one column wide and embeds its font."""

from collections.abc import Callable
from html import escape
from typing import TYPE_CHECKING

from frozen.plain import printable
from reports.drawing import (
    COLOURS,
    LINE_HEIGHT,
    TEXT_SIZE,
    WIDTH,
    Box,
    Dot,
    Figure,
    Ink,
    Label,
    Line,
    Shape,
    font,
    settable,
)

if TYPE_CHECKING:
    from reportlab.pdfgen.canvas import Canvas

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


def inline_svg(figure: Figure, address_of: Callable[[str], str]) -> str:
    """`address_of` gives where a label's text leads, or nothing."""
    elements = (
        _linked(shape, address) if isinstance(shape, Label) and (address := address_of(shape.text)) else _element(shape)
        for shape in figure.shapes
    )
    opening = (
        f'<svg viewBox="-1 0 {WIDTH + 2} {figure.height:.0f}" role="group" aria-label="{_escaped(figure.caption)}">'
    )
    return "".join([opening, *elements, "</svg>"])


def svg_file(figure: Figure) -> bytes:
    width, height = WIDTH + 2 * _MARGIN, round(figure.height) + 2 * _MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="-{_MARGIN} -{_MARGIN} {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif">',
        f"<title>{_escaped(figure.caption)}</title>",
        *map(_element, (Box(-_MARGIN, -_MARGIN, width, height, "paper"), *figure.shapes)),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()


_COLUMN = 3.4 * 72
"""In points."""


def _draw(canvas: "Canvas", shape: Shape, top: float) -> None:
    """A PDF measures upward from the bottom, so each height is taken from `top`."""
    match shape:
        case Box(x, y, width, height, ink):
            canvas.setFillColor(COLOURS[ink])
            canvas.rect(x, top - y - height, width, height, stroke=0, fill=1)
        case Line(x1, y1, x2, y2, ink, thickness, dashed):
            canvas.setStrokeColor(COLOURS[ink])
            canvas.setLineWidth(thickness)
            canvas.setDash([3, 3] if dashed else [])
            canvas.line(x1, top - y1, x2, top - y2)
        case Dot(x, y, radius):
            canvas.setFillColor(COLOURS["main"])
            canvas.circle(x, top - y, radius, stroke=0, fill=1)
        case Label(x, y, text, anchor, ink, style, size):
            canvas.setFillColor(COLOURS[ink])
            canvas.setFont(font(style).fontName, size)
            write = {"start": canvas.drawString, "middle": canvas.drawCentredString, "end": canvas.drawRightString}
            write[anchor](x, top - y, settable(printable(text)))


def pdf_file(figure: Figure) -> bytes:
    from reportlab.pdfgen.canvas import Canvas

    scale = _COLUMN / (WIDTH + 2)
    canvas = Canvas(
        None,
        pagesize=(_COLUMN, figure.height * scale),
        invariant=True,  # No date and no random id, so the same results give the same bytes.
        initialFontName=font("regular").fontName,  # The default is Helvetica, which would not be embedded.
        initialFontSize=TEXT_SIZE,
    )
    canvas.scale(scale, scale)
    canvas.translate(1, 0)
    for shape in figure.shapes:
        _draw(canvas, shape, figure.height)
    return bytes(canvas.getpdfdata())
