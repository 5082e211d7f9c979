"""The rows of a JSON Lines transcript, and their fields. Damage is counted, and reading goes on."""

import json
import re
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from io import BufferedIOBase, BytesIO
from itertools import chain, filterfalse
from math import inf
from typing import Any, Generic, TypeVar

import msgspec
from blake3 import blake3
from msgspec import Raw
from msgspec.structs import force_setattr

from frozen.errors import InputError
from frozen.events import Call, Event, Prompt

R = TypeVar("R")

MAX_LINE = 128 * 1024 * 1024
MAX_NESTING = 200
_CHUNK = 128 * 1024
_MAX_SALVAGE_TRIES = 200

_SURROGATE = re.compile("[\ud800-\udfff]")
# Every client starts its rows with one of these keys; inside a JSON string the quotes would be escaped.
_ROW_START = re.compile(r'\{\s*"(?:parentUuid|type|timestamp)"')
_CALL = re.compile(
    '"(?:tool_use|tool.execution_start|function_call|custom_tool_call|local_shell_call|CommandExecution)"'
)
_LOSSES = ("torn line", "NUL run", "misshapen row")
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
_LENIENT = json.JSONDecoder(strict=False)


class Lines:
    """A file's lines, split on the newline byte alone, with the hash of what was read."""

    def __init__(self, file: BufferedIOBase, name: str) -> None:
        self.name = name
        self.damage: Counter[str] = Counter()
        self.lost_calls: list[int] = []
        """The lines that hold a tool call and could not be decoded."""
        self.torn: list[int] = []
        """The lines where some of the file is lost."""
        self.digest = blake3()
        self._file = file

    def batches(self) -> Iterator[tuple[int, list[bytes]]]:
        """Some lines at a time, each batch with the number of its first."""
        count = 0
        while lines := self._next_lines(count):
            yield count + 1, lines
            count += len(lines)

    def _next_lines(self, before: int) -> list[bytes]:
        try:
            chunk = self._file.read(_CHUNK)
            rest = self._file.readline(MAX_LINE + 1) if chunk and not chunk.endswith(b"\n") else b""
        except (EOFError, zlib.error):
            self.damage["torn line"] += 1
            self.torn.append(before + 1)
            return []
        self.digest.update(chunk)
        self.digest.update(rest)
        lines = BytesIO(chunk).readlines()  # Several times quicker than `split`.
        if rest:
            lines[-1] += rest
        if len(rest) > MAX_LINE:
            raise InputError(
                f"{self.name}, line {before + len(lines)}, is longer than the limit of {MAX_LINE >> 20} MB. "
                "Move that file out of the transcripts."
            )
        if lines and not before:
            lines[0] = lines[0].removeprefix(b"\xef\xbb\xbf")
        return lines


class RowDecoder(Generic[R]):
    """Decodes only the fields of `kind`. A row of a type in `needed` that does not fit is damage."""

    def __init__(self, kind: type[R], needed: frozenset[str]) -> None:
        self._decode = msgspec.json.Decoder(kind).decode
        self._needed = needed

    def read(self, lines: Lines) -> Iterator[tuple[int, R]]:
        """Each row with the number of its line."""
        return chain.from_iterable(self._numbered(batch, first, lines) for first, batch in lines.batches())

    def _numbered(self, batch: list[bytes], first: int, lines: Lines) -> Iterator[tuple[int, R]]:
        try:
            return enumerate(self._decoded(batch), first)
        except _UNDECODABLE:
            return self._line_by_line(batch, first, lines)

    def _decoded(self, batch: list[bytes]) -> list[R]:
        for line in filterfalse(bytes.isascii, batch):
            line.decode()  # The decoder does not check the text that it skips.
        return list(map(self._decode, batch))

    def _line_by_line(self, batch: list[bytes], first: int, lines: Lines) -> Iterator[tuple[int, R]]:
        for number, line in enumerate(batch, first):
            try:
                rows = self._decoded([line])
            except _UNDECODABLE:
                rows = list(self._salvage(line, number, lines))
            yield from ((number, row) for row in rows)

    def _salvage(self, line: bytes, number: int, lines: Lines) -> Iterator[R]:
        damage = lines.damage
        losses = [damage[kind] for kind in _LOSSES]
        if b"\0" in line:
            damage["NUL run"] += 1
            line = line.replace(b"\0", b"")
        try:
            text = line.decode()
        except UnicodeDecodeError:
            damage["invalid UTF-8"] += 1
            text = line.decode(errors="replace")
        try:
            values = [(value, json.dumps(value, ensure_ascii=False)) for value in _objects(text.strip(), damage)]
            rows = [self._fit(value, clean, number, lines) for value, clean in values]
        except RecursionError:
            raise InputError(
                f"{lines.name}, line {number}, is nested past the limit of {MAX_NESTING} levels. "
                "Move that file out of the transcripts."
            ) from None
        if losses != [damage[kind] for kind in _LOSSES]:
            lines.torn.append(number)
        yield from (row for row in rows if row is not None)

    def _fit(self, value: dict[str, Any], text: str, number: int, lines: Lines) -> R | None:
        damage = lines.damage
        text, surrogates = _SURROGATE.subn("\ufffd", text)
        if surrogates:
            damage["lone surrogate"] += 1
        kind = str(value.get("type"))
        try:
            return self._decode(text.encode())
        except msgspec.DecodeError:
            if kind not in self._needed:
                return self._decode(msgspec.json.encode({"type": _SURROGATE.sub("\ufffd", kind)}))
            if _CALL.search(text):
                lines.lost_calls.append(number)
            damage["misshapen call" if number in lines.lost_calls[-1:] else "misshapen row"] += 1
            return None


def with_lost_calls(events: list[Event], lines: Lines) -> list[Event]:
    """A call in a row that could not be decoded takes its session and time from the event before it."""
    if lines.torn:
        _mark_half_lost_calls(events, lines.torn)
    for line in lines.lost_calls if events else ():
        at = bisect_left(events, line, key=lambda event: event.line)
        before = events[max(at - 1, 0)]
        name = f"{before.id.partition('/lost/')[0]}/lost/{line}"
        events.insert(at, Call(name, before.session, before.time, line, "", unreadable=True))
    return events


def _mark_half_lost_calls(events: list[Event], torn: list[int]) -> None:
    starts = [event.line for event in events if type(event) is Prompt and not event.queued]
    for call in events:
        if type(call) is Call and (call.ok is None or call.unreadable):
            turn = bisect_right(starts, call.line)
            start, end = starts[turn - 1] if turn else 0, starts[turn] if turn < len(starts) else inf
            first, last = (call.line, end) if call.ok is None else (start, call.line)
            if bisect_left(torn, first) < bisect_right(torn, last):
                amend(call, half_lost=True)


def _objects(text: str, damage: Counter[str]) -> list[dict[str, Any]]:
    """The whole rows in a line that may hold several, or a torn one and then a whole one."""
    rows: list[dict[str, Any]] = []
    at, tries, torn = 0, 0, False
    while at < len(text) and tries < _MAX_SALVAGE_TRIES:
        try:
            value, end = _LENIENT.raw_decode(text, at)
        except ValueError:
            value, end = None, at + 1
        # After a tear, an object that starts like a row may be a block from inside the torn one.
        if isinstance(value, dict) and (not torn or "sessionId" in value or "payload" in value):
            rows.append(value)
            at = end
            while text[at : at + 1].isspace():
                at += 1
        else:
            torn, tries = True, tries + 1
            start = _ROW_START.search(text, end)
            at = start.start() if start else len(text)
    if torn:
        damage["torn line"] += 1
    if len(rows) + torn > 1:
        damage["fused line"] += 1
    return rows


ABSENT = Raw(b"null")

EventPlace = tuple[str, str, int, int]
"""An event's id, session, time and line."""


def value_of(raw: Raw | str | bytes) -> Any:
    """The JSON value, or None where it is not valid."""
    try:
        return msgspec.json.decode(raw)
    except _UNDECODABLE:
        return None


def texts(raw: Raw) -> list[str]:
    """The text in a field that holds a string, a list of strings or a list of blocks."""
    value = value_of(raw)
    if isinstance(value, str):
        return [value]
    items = value if isinstance(value, list) else [value]
    return [text for item in items if isinstance(text := item.get("text") if isinstance(item, dict) else item, str)]


def text_of(raw: Raw) -> str:
    return "\n".join(texts(raw))


def string(value: object) -> str | None:
    return value if isinstance(value, str) else None


def amend(event: Event, **fields: object) -> None:
    """Complete an event in place, as when a call's result arrives. Only the reader that is building it may do so."""
    for name, value in fields.items():
        force_setattr(event, name, value)
