"""A figure as a PDF, one column wide, with its font embedded."""

from reportlab.pdfgen.canvas import Canvas

from frozen.plain import printable
from reports.figures.fonts import font, settable
from reports.figures.shapes import COLOURS, TEXT_SIZE, WIDTH, Box, Dot, Figure, Label, Line, Shape

_COLUMN = 3.4 * 72
"""In points."""


def _draw(canvas: Canvas, shape: Shape, top: float) -> None:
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


def document(figure: Figure) -> bytes:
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
