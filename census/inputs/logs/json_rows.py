"""JSON Lines, and JSON documents that hold a list of rows."""

import json
import re
from collections.abc import Iterator

import msgspec

from census.inputs.logs import limits
from census.inputs.logs.table import Broken, CellTable, NumberedRow, Wanted
from census.inputs.logs.text import BAD_BYTE, Decoded
from frozen.errors import InputError

_PREAMBLE = re.compile(r"(?:[\s\ufeff]++|(?://|#|```)[^\r\n]*+)*+")
_DOCUMENT = re.compile(r"\[\s*+(?:[{\]]|\Z)|\{[ \t]*+[\r\n]")
_OBJECT_LINE = re.compile(r'^\{\s?"[^"\n]{1,100}"\s?:', re.MULTILINE)
_BETWEEN = re.compile(r"(?:[\s,]++|```)*+")
_NOT_ROWS = ("//", "#", "```")
_TOO_DEEP = f"it is nested deeper than the limit of {limits.NESTING} levels"

_FAST = msgspec.json.Decoder(dict)
# The standard library also takes what Python and JavaScript write: NaN and lone surrogates.
_LENIENT = json.JSONDecoder()


def is_json(text: str) -> bool:
    start = _start(text)
    if text.startswith("{", start) or _DOCUMENT.match(text, start):
        return True
    # A log whose beginning was cut off starts in the middle of a row. CSV would have doubled the quotes.
    second_line = text.find("\n", start) + 1
    return _OBJECT_LINE.match(text, second_line) is not None


def read_json(decoded: Decoded, name: str, wanted: Wanted) -> CellTable:
    start = _start(decoded.text)
    rows = list(_document(decoded, start, name)) if _DOCUMENT.match(decoded.text, start) else _lines(decoded)
    if len(rows) == 1 and isinstance(only := rows[0][1], dict) and wanted.required_among(only) < len(wanted.required):
        lists = [value for value in only.values() if value and isinstance(value, list) and isinstance(value[0], dict)]
        if len(lists) == 1:
            return CellTable(list(enumerate(map(_checked, lists[0]), 1)), unit="record", typed=True)
    return CellTable(rows, typed=True)


def _start(text: str) -> int:
    preamble = _PREAMBLE.match(text)
    return preamble.end() if preamble else 0


def _lines(decoded: Decoded) -> list[NumberedRow]:
    text = decoded.text
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    rows: list[NumberedRow] = []
    decode = _FAST.decode
    for number, line in enumerate(lines, 1):
        if len(line) <= 2 * limits.NESTING or not _may_pass_limits(line):
            try:
                rows.append((number, decode(line)))
                continue
            except (msgspec.DecodeError, UnicodeError):
                pass
        bare = line.strip().lstrip("\ufeff")
        # The end of a torn row can begin like a comment.
        if bare and (not bare.startswith(_NOT_ROWS) or bare.endswith("}")):
            rows.append((number, _odd_line(bare, decoded, last=number == len(lines))))
    return rows


def _may_pass_limits(line: str) -> bool:
    return len(line) > limits.LINE_LENGTH or line.count("[") + line.count("{") > limits.NESTING


def _odd_line(line: str, decoded: Decoded, *, last: bool) -> dict[str, object] | Broken:
    if len(line) > limits.LINE_LENGTH:
        return Broken(f"it is longer than the limit of {limits.LINE_LENGTH // limits.MEGABYTE} MB")
    try:
        value = _LENIENT.decode(line.removesuffix(","))
    except RecursionError:
        return Broken(_TOO_DEEP)
    except ValueError as error:
        return Broken(f"it is not valid JSON ({_cause(error)})", torn=last and _is_unfinished(line))
    return _bad_bytes(decoded) if decoded.damaged and BAD_BYTE.search(line) else _checked(value)


def _is_unfinished(line: str) -> bool:
    """Only a row that lacks its end is torn. One that is whole but wrong, or fused to a whole one, is broken."""
    outside_strings = re.sub(r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', "", line)
    depth = 0
    for brace in re.findall("[{}]", outside_strings):
        if (depth := depth + (1 if brace == "{" else -1)) == 0:
            return False
    return line.startswith("{")


def _document(decoded: Decoded, position: int, name: str) -> Iterator[NumberedRow]:
    """An array of rows, several arrays, or indented rows one after another as jq prints them."""
    text, line, counted, in_array = decoded.text, 1, 0, False
    while (between := _BETWEEN.match(text, position)) and (position := between.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if text[position] == ("]" if in_array else "["):
            in_array, position = not in_array, position + 1
            continue
        try:
            value, position = _LENIENT.raw_decode(text, position)
        except RecursionError:
            raise InputError(f"{name}, line {line}: {_TOO_DEEP}. Remove that row.") from None
        except ValueError as error:
            raise InputError(
                f"{name}, line {getattr(error, 'lineno', line)}: it is not valid JSON ({_cause(error)}). "
                "Repair it; only in JSON Lines can a broken row be skipped."
            ) from None
        damaged = decoded.damaged and BAD_BYTE.search(text, counted, position)
        yield line, _bad_bytes(decoded) if damaged else _checked(value)
    if in_array:
        raise InputError(f"{name}, line {line}: the JSON array is never closed, so rows may be missing. Save it again.")


def _checked(value: object) -> dict[str, object] | Broken:
    if not isinstance(value, dict):
        return Broken("it is not a JSON object")
    level: list[object] = [value]
    for _ in range(limits.NESTING):
        level = [
            inner
            for outer in level
            if isinstance(outer, dict | list)
            for inner in (outer.values() if isinstance(outer, dict) else outer)
            if isinstance(inner, dict | list)
        ]
        if not level:
            return value
    return Broken(_TOO_DEEP)


def _cause(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return "a number is too long"


def _bad_bytes(decoded: Decoded) -> Broken:
    return Broken(f"some bytes are not valid {decoded.encoding}")
