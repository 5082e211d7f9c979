"""One cell's value as an id, as text or as a list of notes, the same whichever format it came through."""

import ast
import json
import re
import unicodedata
import warnings
from decimal import Decimal


def canonical(text: str) -> str:
    """The one form in which text is compared and hashed: composed accents, and U+FFFD for a lone surrogate."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace"))


def unaccented(text: str) -> str:
    """Without case or accents, for comparing words."""
    return "".join(mark for mark in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(mark))


_NOTHING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "none", "null", "NULL", "\\N", "-"})
_SPREADSHEET_ERROR = re.compile(r"#(?:[¡¿]?[A-Z/0]{3,10}[!?]|#{4,})")
_WHOLE = re.compile(r"(-?[0-9]+)[.,]0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)


class BadValue(Exception):
    """A value that makes its row broken. The message is a clause that says why."""


class Ambiguous(Exception):
    """A value with two readings. Skipping its row would be no cure, so the message names the key that is."""


def quote(value: object) -> str:
    """A value for a message: short, and with no control characters."""
    shown = repr(value) if isinstance(value, str | list | dict) else str(value)
    return shown if len(shown) <= 80 else f"{shown[:77]}..."


def is_nothing(value: object) -> bool:
    """Blank, or one of the ways in which exports spell a missing value."""
    return value is None or (value.strip() in _NOTHING if isinstance(value, str) else value != value)


def as_id(value: object, what: str) -> str | None:
    """7, 7.0 and "7" are one id."""
    if isinstance(value, str):
        text = value.strip()
        if text in _NOTHING:
            return None
        if "." in text or "," in text:
            if whole := _WHOLE.fullmatch(text):
                return whole[1]
            if _ROUNDED.fullmatch(text):
                raise BadValue(f"the {what} {quote(text)} was rounded by a spreadsheet")
        return canonical(unspoilt(text, what) if text[0] == "#" else text)
    if is_nothing(value):
        return None
    if isinstance(value, float) and abs(value) >= 1e15:
        raise BadValue(f"the {what} {quote(value)} was rounded by a spreadsheet")
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        raise BadValue(f"the {what} {quote(value)} is neither text nor a number")
    return as_text(value, what)


def as_group(value: object, what: str) -> str | None:
    """The name of a row's group, or None where it has none. A spreadsheet writes `true` as TRUE, and 7 as 7.0."""
    if is_nothing(value):
        return None
    text = unspoilt(without_zero_decimals(as_text(value, what).strip()), what)
    return text.lower() if text.lower() in ("true", "false") else text


def as_text(value: object, what: str) -> str:
    """Spreadsheets turn text such as `2` or `true` into numbers and booleans."""
    if isinstance(value, str):
        return canonical(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float | Decimal):
        return without_zero_decimals(str(value))
    raise BadValue(f"it has no {what}" if value is None else f"the {what} {quote(value)} is not text")


def without_zero_decimals(text: str) -> str:
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def unspoilt(text: str, what: str) -> str:
    """Text that starts with `=` or `-` is taken for a formula, and saved as the formula's error."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise BadValue(f"the {what} is the spreadsheet error {text}")
    return text


_BRACKETED = re.compile(r"\[(.*)\]|c?\((.*)\)|\{(.*)\}", re.DOTALL)
_LITERAL = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')[\s,]*+""")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}\Z")
_CONTROL = re.compile("[\x00-\x1f]")
_NAME_KEYS = ("path", "file_path", "file", "note", "name")


def note_names(value: object, separator: str | None = None) -> tuple[str, ...]:
    """The names in their order, each once."""
    return tuple(dict.fromkeys(filter(None, items(value, separator))))


def items(value: object, separator: str | None = None) -> list[str]:
    """The items as they stand, with the empty and the repeated ones."""
    if isinstance(value, list):
        return [
            item.strip() if type(item) is str and item.isascii() and item.isprintable() else _name(item)
            for item in value
        ]
    if is_nothing(value):
        return []
    if isinstance(value, str):
        return [_name(item) for item in _unpack(unspoilt(value.strip(), "list of notes"), separator)]
    raise BadValue(f"the notes {quote(value)} are not a list of names")


def _name(item: object) -> str:
    if isinstance(item, dict):
        item = next((item[key] for key in _NAME_KEYS if isinstance(item.get(key), str)), item)
    name = "" if item is None else as_text(item, "note").strip()
    if _CONTROL.search(name):
        raise BadValue(f"the note {quote(name)} holds a control character, as when a backslash is not doubled")
    return name


def _unpack(text: str, separator: str | None) -> list[object] | list[str]:
    if not (bracketed := _BRACKETED.fullmatch(text)):
        if re.match(r"""\[\s*["'{]""", text):
            raise BadValue(f"the list of notes {quote(text)} is not closed")
        return _split(canonical(text), separator)
    try:
        if isinstance(listed := json.loads(text), list):
            return listed
    except (ValueError, RecursionError):
        pass
    inner = bracketed[bracketed.lastindex or 0].strip()
    if inner.startswith(("'", '"', "{")):
        return _literals(inner)
    return _split(canonical(text if re.search(r"[\[\]()]", inner) else inner), separator)


def _literals(text: str) -> list[object]:
    """One string at a time: NumPy prints no commas, and Python would read its list as a single name."""
    names, position = [], 0
    try:
        with warnings.catch_warnings(action="ignore"):
            while literal := _LITERAL.match(text, position):
                names.append(ast.literal_eval(literal[1]))
                position = literal.end()
    except (SyntaxError, ValueError):
        pass
    if position < len(text):
        raise BadValue(f"the list of notes cannot be read from {quote(text[position:])} on")
    return names


def _split(text: str, separator: str | None) -> list[str]:
    if separator:
        return text.split(separator)
    parts = re.split(r"[\n\r\t;|]", text)
    return [name for part in parts for name in _split_weakly(part.strip(), alone=len(parts) == 1)]


def _split_weakly(text: str, *, alone: bool) -> list[str]:
    """Commas and spaces occur inside names too, so the file extensions have to show which is meant."""
    if "," in text:
        parts = [part.strip() for part in text.split(",") if part.strip()]
        files = sum(_EXTENSION.search(part) is not None for part in parts)
        if files == len(parts) or (alone and not files):
            return parts
        if alone:
            raise _one_or_several(text)
    elif alone and " " in text:
        words = text.split()
        endings = [ending[0] if (ending := _EXTENSION.search(word)) else None for word in words]
        if endings[0] and len(set(endings)) == 1:
            return words
        if any(endings[:-1]):
            raise _one_or_several(text)
    return [text]


def _one_or_several(text: str) -> Ambiguous:
    return Ambiguous(
        f"{quote(text)} may be one note or several. End each name with a semicolon, or, for a log, "
        "set log.notes_separator to what stands between names."
    )
