"""One cell's value as an id or as text, the same whichever format it came through."""

import re
from decimal import Decimal

from census.inputs.logs.table import quote
from census.inputs.logs.text import canonical

_NOTHING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "none", "null", "NULL", "\\N", "-"})
_SPREADSHEET_ERROR = re.compile(r"#(?:[¡¿]?[A-Z/0]{3,10}[!?]|#{4,})")
_WHOLE = re.compile(r"(-?[0-9]+)[.,]0+")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)


class BadValue(Exception):
    """A value that makes its row broken. The message is a clause that says why."""


class Ambiguous(Exception):
    """A value with two readings. Skipping its row would be no cure, so the message names the key that is."""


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
