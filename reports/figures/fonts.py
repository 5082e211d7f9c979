"""The figures' font: Bitstream Vera, which comes with ReportLab and is embedded in each PDF.

Text is laid out by its widths. It is wider than a browser's usual fonts, so what fits in the PDF fits on the page.
"""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from reportlab.pdfbase.ttfonts import TTFont

Style = Literal["regular", "bold", "italic"]

_FILES: dict[Style, str] = {"regular": "Vera.ttf", "bold": "VeraBd.ttf", "italic": "VeraIt.ttf"}


@cache
def font(style: Style) -> "TTFont":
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
