"""Tables that are text: JSON Lines, JSON documents that hold a list of rows, and CSV and its kin."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec
from msgspec.structs import replace

from census.inputs.logs.table import (
    BAD_BYTE,
    BAD_BYTES,
    HEADER_DEPTH,
    LINE_LENGTH,
    MEGABYTE,
    NESTING,
    Broken,
    CellTable,
    NumberedRow,
    Wanted,
    fold,
    header_names,
    under,
)
from frozen.errors import InputError
from frozen.records import Record

_PREAMBLE = re.compile(r"(?:[\s\ufeff]++|(?://|#|```)[^\r\n]*+)*+")
_DOCUMENT = re.compile(r"\[\s*+(?:[{\]]|\Z)|\{[ \t]*+[\r\n]")
_OBJECT_LINE = re.compile(r'^\{\s?"[^"\n]{1,100}"\s?:', re.MULTILINE)
_BETWEEN = re.compile(r"(?:[\s,]++|```)*+")
_NOT_ROWS = ("//", "#", "```")
_TOO_DEEP = f"it is nested deeper than the limit of {NESTING} levels"

_FAST = msgspec.json.Decoder(dict)
# The standard library also takes what Python and JavaScript write: NaN and lone surrogates.
_LENIENT = json.JSONDecoder()


def is_json(text: str) -> bool:
    start = _json_start(text)
    if text.startswith("{", start) or _DOCUMENT.match(text, start):
        return True
    # A log whose beginning was cut off starts in the middle of a row. CSV would have doubled the quotes.
    second_line = text.find("\n", start) + 1
    return _OBJECT_LINE.match(text, second_line) is not None


def read_json(text: str, name: str, wanted: Wanted) -> CellTable:
    start = _json_start(text)
    rows = list(_json_document(text, start, name)) if _DOCUMENT.match(text, start) else _json_lines(text)
    if len(rows) == 1 and isinstance(only := rows[0][1], dict) and wanted.required_among(only) < len(wanted.required):
        lists = [value for value in only.values() if value and isinstance(value, list) and isinstance(value[0], dict)]
        if len(lists) == 1:
            return CellTable(list(enumerate(map(_checked, lists[0]), 1)), unit="record", typed=True)
    return CellTable(rows, typed=True)


def _json_start(text: str) -> int:
    preamble = _PREAMBLE.match(text)
    return preamble.end() if preamble else 0


def _json_lines(text: str) -> list[NumberedRow]:
    lines = text.split("\n")
    rows: list[NumberedRow] = []
    decode = _FAST.decode
    for number, line in enumerate(lines, 1):
        if len(line) <= 2 * NESTING or not _may_pass_limits(line):
            try:
                rows.append((number, decode(line)))
                continue
            except (msgspec.DecodeError, UnicodeError):
                pass
        bare = line.strip().lstrip("\ufeff")
        # The end of a torn row can begin like a comment.
        if bare and (not bare.startswith(_NOT_ROWS) or bare.endswith("}")):
            rows.append((number, _odd_line(bare, last=number == len(lines))))
    return rows


def _may_pass_limits(line: str) -> bool:
    return len(line) > LINE_LENGTH or line.count("[") + line.count("{") > NESTING


def _odd_line(line: str, *, last: bool) -> dict[str, object] | Broken:
    if len(line) > LINE_LENGTH:
        return Broken(f"it is longer than the limit of {LINE_LENGTH // MEGABYTE} MB")
    try:
        value = _LENIENT.decode(line.removesuffix(","))
    except RecursionError:
        return Broken(_TOO_DEEP)
    except ValueError as error:
        return Broken(f"it is not valid JSON ({_cause(error)})", torn=last and _is_unfinished(line))
    return Broken(BAD_BYTES) if BAD_BYTE.search(line) else _checked(value)


def _is_unfinished(line: str) -> bool:
    """Only a row that lacks its end is torn. One that is whole but wrong, or fused to a whole one, is broken."""
    outside_strings = re.sub(r'"(?:[^"\\]++|\\.)*+(?:"|\\?\Z)', "", line)
    depth = 0
    for brace in re.findall("[{}]", outside_strings):
        if (depth := depth + (1 if brace == "{" else -1)) == 0:
            return False
    return line.startswith("{")


def _json_document(text: str, position: int, name: str) -> Iterator[NumberedRow]:
    """An array of rows, several arrays, or indented rows one after another as jq prints them."""
    line, counted, in_array = 1, 0, False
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
        damaged = BAD_BYTE.search(text, counted, position)
        yield line, Broken(BAD_BYTES) if damaged else _checked(value)
    if in_array:
        raise InputError(f"{name}, line {line}: the JSON array is never closed, so rows may be missing. Save it again.")


def _checked(value: object) -> dict[str, object] | Broken:
    if not isinstance(value, dict):
        return Broken("it is not a JSON object")
    level: list[object] = [value]
    for _ in range(NESTING):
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


_SEPARATORS = ",;\t|"
_STATED_SEPARATOR = re.compile(r'"?sep=([^\w\s"]|\t)"?$', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")

_Record = tuple[int, list[str] | Broken]


class _Dialect(Record, frozen=True):
    separator: str
    quoted: bool = True
    padded: bool = False
    """A space follows each separator."""


def read_delimited(text: str, name: str, wanted: Wanted) -> CellTable:
    csv.field_size_limit(max(csv.field_size_limit(), LINE_LENGTH))
    lines = text.split("\n")
    dialect, line, cells = _find_header(lines, wanted)
    header = header_names(cells, wanted, f"{name}, line {line}")
    records = list(_records(lines, line, dialect, name))
    if dialect.separator == "\t" and not _all_fit(records, header, lines[line:]):
        # Many programs write TSV with no quoting, and then a quotation mark in a prompt is only text.
        bare = list(_records(lines, line, replace(dialect, quoted=False), name))
        if _all_fit(bare, header, lines[line:]):
            records = bare
    titles = _records(lines[: line - 1], 0, dialect, name)
    above = [(number, under(header, title)) for number, title in titles if isinstance(title, list)]
    return CellTable(list(_delimited_rows(records, header, wanted, len(lines))), header, above)


def _find_header(lines: list[str], wanted: Wanted) -> tuple[_Dialect, int, list[str]]:
    stated = _STATED_SEPARATOR.match(lines[0])
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip(f' "{_SEPARATORS}'))
    best, header = (-1, 0), (_Dialect(","), len(lines), [""])
    for number, line in islice(filled, HEADER_DEPTH):
        for separator in stated[1] if stated else _SEPARATORS:
            head = line[:MEGABYTE]
            cells = next(csv.reader([head], delimiter=separator, skipinitialspace=True))
            if (rank := wanted.rank(cells)) > best:
                best, header = rank, (_Dialect(separator, padded=f"{separator} " in head), number, cells)
        if best[0] == len(wanted.required):
            break
    return header


def _records(lines: list[str], start: int, dialect: _Dialect, name: str) -> Iterator[_Record]:
    """The records that are not empty, each with its first line."""
    allowance = 20 * len(lines) + 1000
    while start < len(lines):
        reader = csv.reader(
            (lines[index] + "\n" for index in range(start, len(lines))),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        first = start + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
                    yield first, cells
                first = start + reader.line_num + 1
            return
        except csv.Error as error:
            if "field limit" in str(error):
                yield first, Broken(f"a cell is longer than the limit of {LINE_LENGTH // MEGABYTE} MB")
            else:
                unfinished = first == len(lines) and "end of data" in str(error)
                yield first, Broken("a quotation mark is not closed, or is not doubled inside a cell", torn=unfinished)
        if (allowance := allowance - reader.line_num) < 0:
            raise InputError(f"{name}, line {first}: quotation marks are unbalanced throughout. Export the file again.")
        # An open quote swallows the rows after it, so reading goes on from the very next line.
        start = first


def _all_fit(records: list[_Record], header: tuple[str, ...], lines: list[str]) -> bool:
    """Each line is one record, as wide as the header."""
    return len(records) == sum(bool(line.strip()) for line in lines) and all(
        isinstance(cells, list) and len(cells) == len(header) for _, cells in records
    )


def _delimited_rows(
    records: list[_Record], header: tuple[str, ...], wanted: Wanted, last_line: int
) -> Iterator[NumberedRow]:
    named = max((index + 1 for index, name in enumerate(header) if name), default=0)
    shortest = named
    if wanted.short_rows:
        shortest = max((index + 1 for index, name in enumerate(header) if wanted.required_among([name])), default=0)
    widths = Counter(len(cells) for _, cells in records if isinstance(cells, list))
    usual = max(widths, key=lambda width: (widths[width], -width), default=0)
    folded = [fold(name) for name in header]
    for line, cells in records:
        if isinstance(cells, Broken):
            yield line, cells
        elif cells[0].lstrip("\ufeff")[:1] == header[0][:1] and _repeats(cells, folded):
            continue
        elif len(cells) < shortest:
            yield line, Broken(f"it has {len(cells)} of the header's {named} cells", torn=line == last_line)
        # One cell too many shifts the rest, even if the last is empty, unless a separator ends every row.
        elif len(cells) > len(header) and (len(cells) != usual or any(map(str.strip, cells[named:]))):
            yield line, Broken(f"it has {len(cells)} cells under a header of {named}; a separator may need quoting")
        elif BAD_BYTE.search("".join(cells)):
            yield line, Broken(BAD_BYTES, torn=line == last_line)
        else:
            yield line, under(header, cells)


def _repeats(cells: list[str], folded_header: list[str]) -> bool:
    """Files that were joined end to end repeat their header."""
    return len(cells) == len(folded_header) and all(
        fold(cell) == name for cell, name in zip(cells, folded_header, strict=True)
    )
