"""Bytes to text, and text to the one form in which it is compared and hashed."""

import codecs
import re
import unicodedata

from frozen.errors import InputError
from frozen.records import Record

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_ENCODED_SURROGATES = re.compile(rb"(?:\xed[\xa0-\xbf][\x80-\xbf])+")
_SURROGATE = re.compile("[\ud800-\udfff]")

BAD_BYTE = re.compile("[\udc80-\udcff]")
"""What stands in a damaged text for a byte that could not be decoded."""


class Decoded(Record, frozen=True):
    text: str
    encoding: str
    guessed: bool = False
    damaged: bool = False
    """It holds a `BAD_BYTE`."""


def decode_text(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252. A byte-order mark overrules `encoding`."""
    decoded = decode_around_damage(data, name, encoding)
    if decoded.damaged and (bad := BAD_BYTE.search(decoded.text)):
        line = decoded.text.count("\n", 0, bad.start()) + 1
        raise InputError(f"{name}, line {line}: some bytes are not valid {decoded.encoding}. Save the file as UTF-8.")
    return decoded.text


def decode_around_damage(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """Like `decode_text`, but bad bytes are marked, so that they cost one row and not the file."""
    for mark, marked in _MARKS:
        if data.startswith(mark):
            return _decode(data[len(mark) :], marked)
    if encoding is not None:
        try:
            return _decode(data, codecs.lookup(encoding).name)
        except (LookupError, ValueError):
            raise InputError(
                f'{name} cannot be read in the encoding {encoding!r}. Set log.encoding to a name such as "cp1252".'
            ) from None
    if wide := _unmarked_utf16(data):
        return _decode(data, wide)
    decoded = _decode(data, "utf-8")
    if decoded.damaged and _is_single_byte(data):
        western = _decode(data, "cp1252")
        return Decoded(western.text, "Windows-1252", guessed=True, damaged=western.damaged)
    return decoded


def canonical(text: str) -> str:
    """Composed accents, and U+FFFD for a lone surrogate, which no UTF-8 file can hold."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _paired(text) if _SURROGATE.search(text) else text)


def unaccented(text: str) -> str:
    """Without case or accents, for comparing words."""
    return "".join(mark for mark in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(mark))


def _paired(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _decode(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding.upper())
    except UnicodeDecodeError:
        if encoding.startswith(("utf-16", "utf-32")):
            return Decoded(data.decode(encoding, "replace"), encoding.upper())
    if encoding == "utf-8":
        data = _ENCODED_SURROGATES.sub(lambda run: _paired(run[0].decode("utf-8", "surrogatepass")).encode(), data)
    text = data.decode(encoding, "surrogateescape")
    return Decoded(text, encoding.upper(), damaged=BAD_BYTE.search(text) is not None)


def _unmarked_utf16(data: bytes) -> str | None:
    """Every format here starts with ASCII, which in UTF-16 has a zero in every other byte."""
    even, odd = data[0:16:2], data[1:16:2]
    if odd and all(even) and not any(odd):
        return "utf-16-le"
    if odd and all(odd) and not any(even):
        return "utf-16-be"
    return None


def _is_single_byte(data: bytes) -> bool:
    """Western text is hardly ever valid UTF-8 by chance, so a few valid sequences mean UTF-8 with damage."""
    # The incremental decoder holds back a character that the end of a live log cut in two.
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(data)
    bad = len(text) - len(text.encode("utf-8", "ignore").decode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - bad
    if not bad and not valid:
        return not data.lstrip().startswith(b"{")
    return bad > 20 * valid
