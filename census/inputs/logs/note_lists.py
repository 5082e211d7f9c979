"""A list of notes: a real list, a list printed into a cell, or names with a separator between them."""

import ast
import json
import re
import warnings

from census.inputs.logs.cells import Ambiguous, BadValue, as_text, is_nothing, unspoilt
from census.inputs.logs.table import quote
from census.inputs.logs.text import canonical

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
