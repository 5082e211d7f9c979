"""What a figure is made of. The SVG and the PDF are both written from these shapes.

A plotting library takes longer to load than a small study takes to run, and the page needs links inside its figures.
Lengths are in the page's pixels, from the top left corner.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from frozen.plain import printable

if TYPE_CHECKING:
    from reportlab.pdfbase.ttfonts import TTFont


Style = Literal["regular", "bold", "italic"]

_FILES: dict[Style, str] = {"regular": "Vera.ttf", "bold": "VeraBd.ttf", "italic": "VeraIt.ttf"}


@cache
def font(style: Style) -> "TTFont":
    """Bitstream Vera, which comes with ReportLab and is embedded in each PDF.

    Text is laid out by its widths. It is wider than a browser's usual fonts, so what fits in the PDF fits on the page.
    """
    from pathlib import Path

    import reportlab
    from reportlab.pdfbase import pdfmetrics, ttfonts

    loaded = ttfonts.TTFont(f"census-{style}", Path(reportlab.__file__).with_name("fonts") / _FILES[style])
    pdfmetrics.registerFont(loaded)
    return loaded


@cache
def _in_font(char: str) -> str:
    glyphs = font("regular").face.charToGlyph
    bare = unicodedata.normalize("NFD", char)[0]
    return char if ord(char) in glyphs else bare if ord(bare) in glyphs else f"[U+{ord(char):04X}]"


def settable(text: str) -> str:
    """A letter that the font lacks loses its accent, or else is spelt as its code point, as in the paper's text."""
    return "".join(map(_in_font, unicodedata.normalize("NFC", text)))


def text_width(text: str, style: Style, size: float) -> float:
    return float(font(style).stringWidth(settable(text), size))


WIDTH = 350
"""It fits a phone unscaled, and is printed one column wide."""
LINE_HEIGHT = 15
TEXT_SIZE, SMALL_SIZE = 11.5, 10

Ink = Literal["text", "muted", "grid", "main", "lost", "aside", "paper"]
COLOURS: dict[Ink, str] = {
    "text": "#1b2229",
    "muted": "#56616c",
    "grid": "#dfe3e7",
    "main": "#1d4f80",
    "lost": "#e08a4a",
    "aside": "#d0d5da",
    "paper": "#ffffff",
}
"""`main`, `lost` and `aside` differ in lightness too, so they can be told apart in grey."""


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    ink: Ink


@dataclass(frozen=True)
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    ink: Ink
    thickness: float = 1
    dashed: bool = False


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float = 3.5


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    """Of the baseline."""
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    ink: Ink = "text"
    style: Style = "regular"
    size: float = TEXT_SIZE


Shape = Box | Line | Dot | Label


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    height: float
    shapes: Sequence[Shape]


def wrapped(text: str, width: float, style: Style = "regular", size: float = TEXT_SIZE) -> list[str]:
    """Broken at spaces where possible. Nothing is cut, since long names often differ only at the end."""
    lines, line, used = [], "", 0.0
    for char in printable(text):
        step = text_width(char, style, size)
        if line and used + step > width and char != " ":
            head, space, tail = line.rpartition(" ")
            lines.append(head if space else line)
            line = tail if space else ""
            used = text_width(line, style, size)
        line, used = line + char, used + step
    return [*lines, line]


@dataclass
class Canvas:
    """A figure being drawn from the top down."""

    shapes: list[Shape] = field(default_factory=list)
    y: float = 0
    """Where the next line begins."""

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def write(
        self,
        text: str,
        *,
        x: float = 0,
        right: float = WIDTH,
        ink: Ink = "text",
        style: Style = "regular",
        size: float = TEXT_SIZE,
    ) -> float:
        """Writes wrapped text, moves down past it, and returns the baseline of its first line."""
        first = self.y + TEXT_SIZE
        for line in wrapped(text, right - x, style, size):
            self.add(Label(x, self.y + TEXT_SIZE, line, ink=ink, style=style, size=size))
            self.y += LINE_HEIGHT
        return first

    def finished(self, name: str, caption: str, mark: str) -> Figure:
        """`mark` says that the data are synthetic or the judge only screens. A figure travels without its caption."""
        if mark:
            self.y += 4
            self.write(mark, ink="muted", style="italic", size=SMALL_SIZE)
        return Figure(name, f"{caption} {mark}".strip(), self.y + 4, self.shapes)
