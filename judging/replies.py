"""A reply becomes verdicts only if it covers exactly what was sent. Anything else is rejected, with a code."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from frozen.passes import NO, YES, Question
from frozen.records import Record, encode
from judging.blind import BlindRow
from judging.judges.interface import WHOLE, Answer


class Rejected(Exception):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Choice(NamedTuple):
    answer: str
    notes: tuple[int, ...]
    reason: str


class _Given(Record, frozen=True):
    row: str
    reason: str = ""
    relevant: list[str] | None = None
    answer: str | None = None
    quote: str = ""


class _Reply(Record, frozen=True):
    verdicts: list[_Given]


def choices(answer: Answer, rows: Sequence[BlindRow], question: Question) -> list[Choice]:
    """One choice for each row, in the order of the rows."""
    if answer.failure:
        raise Rejected(answer.failure.code)
    if answer.stop != WHOLE:
        raise Rejected(answer.stop if answer.stop.isidentifier() and len(answer.stop) < 40 else "not_finished")
    verdicts = _parse(answer.text)
    given = {verdict.row: verdict for verdict in verdicts}
    if given.keys() - {row.row for row in rows}:
        raise Rejected("unknown_row")
    if len(given) < len(verdicts):
        raise Rejected("row_twice")
    if len(given) < len(rows):
        raise Rejected("row_missing")
    return [_choice(given[row.row], row, question) for row in rows]


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A parser would keep the last of two answers to one key, and say nothing."""
    if len(fields := dict(pairs)) < len(pairs):
        raise Rejected("key_twice")
    return fields


def _parse(text: str) -> list[_Given]:
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):  # From a server that ignores the schema.
        text = text[3:-3].removeprefix("json")
    try:
        value = json.loads(text, object_pairs_hook=_once)
    except (ValueError, RecursionError):
        raise Rejected("not_json") from None
    try:
        # Through bytes, since `json` lets lone surrogates pass that could never be stored or printed.
        return msgspec.json.decode(encode(value), type=_Reply).verdicts
    except (msgspec.DecodeError, UnicodeError, OverflowError, RecursionError):
        raise Rejected("wrong_shape") from None


def _choice(given: _Given, row: BlindRow, question: Question) -> Choice:
    if not question.answers:
        offered = row.notes or ()
        if given.relevant is None:
            raise Rejected("wrong_shape")
        if not set(given.relevant) <= set(offered):
            raise Rejected("invented_note")
        notes = tuple(at for at, name in enumerate(offered) if name in given.relevant)
        return Choice(YES if notes else NO, notes, given.reason)
    if given.answer is None or given.answer not in question.answers:
        raise Rejected("unknown_answer")
    if given.answer in question.needs_quote and not quoted(given.quote, row):
        raise Rejected("quote_not_found")
    return Choice(given.answer, (), given.reason)


def quoted(quote: str, row: BlindRow) -> bool:
    return bool(quote.strip()) and quote in (row.work or "")
