"""A reply becomes verdicts only if it covers exactly what was sent. Anything else is rejected, with a code."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from frozen.passes import BROKEN, FOLLOWED, NO, NONE_APPLIED, NOT_FOLLOWED, YES, Question, moved_needs, needs_of
from frozen.records import Record, encode
from judging.blind import BlindRow
from judging.judges.interface import WHOLE, RawReply
from judging.questions import OR, mark_answers

# Some chat templates open the block themselves, so that the reply holds only its end.
_END_OF_THOUGHTS = re.compile(r"</think(?:ing)?>\s*(?=\{|```)")


class Rejected(Exception):
    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Mark(NamedTuple):
    """What a judge said of one written rule that applied."""

    position: int
    answer: str
    quote: str


class Choice(NamedTuple):
    """What a judge said of one row. Positions are among the names that it was offered."""

    answer: str
    notes: tuple[int, ...]
    reason: str
    quote: str = ""
    marks: tuple[Mark, ...] = ()
    note_quote: str = ""
    equals: tuple[tuple[int, ...], ...] = ()
    """As in a `Verdict`."""

    def marked(self, answer: str) -> tuple[int, ...]:
        return tuple(mark.position for mark in self.marks if mark.answer == answer)


class OfferedNames:
    """The names that a reply may use."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: position for position, name in enumerate(names)}

    @cached_property
    def _folded(self) -> dict[str, int]:
        uses = Counter(name.casefold() for name in self._exact)
        return {name.casefold(): position for name, position in self._exact.items() if uses[name.casefold()] == 1}

    def position(self, name: str, code: str, *, any_case: bool) -> int:
        """A name that was not offered rejects the reply with `code`. So does one that could mean two."""
        position = self._exact.get(name)
        if position is None and any_case:
            position = self._folded.get(name.casefold())
        if position is None:
            raise Rejected(code)
        return position

    def any_of(self, entry: str, code: str, *, any_case: bool) -> tuple[int, ...]:
        """The positions of an entry such as `a | b`. A name may itself hold a bar."""
        names = [entry] if entry in self._exact else [name.strip() for name in entry.split(OR)]
        return tuple(self.position(name, code, any_case=any_case) for name in names)


class _GivenMark(Record, frozen=True):
    name: str
    answer: str
    quote: str = ""


class _GivenVerdict(Record, frozen=True):
    row: str
    reason: str = ""
    relevant: list[str] | None = None
    answer: str | None = None
    quote: str = ""
    note_quote: str = ""
    rules: msgspec.Raw = msgspec.Raw(b"null")
    """Read only where the question is on written rules."""


class _Reply(Record, frozen=True):
    verdicts: list[_GivenVerdict]


def choices(
    answer: RawReply,
    rows: Sequence[BlindRow],
    question: Question,
    catalogue: OfferedNames | None = None,
    *,
    lenient: bool = True,
) -> list[Choice]:
    """One choice for each row, in the order of the rows.

    `lenient` accepts a leading `<think>` block, another letter case in a ticket, a name or an answer, and other
    spacing in a quote.
    """
    if answer.failure:
        raise Rejected(answer.failure.code)
    if answer.stop != WHOLE:
        raise Rejected(answer.stop if answer.stop.isidentifier() and len(answer.stop) < 40 else "not_finished")
    verdicts = _parse(without_thoughts(answer.text) if lenient else answer.text)
    tickets = OfferedNames([row.row for row in rows])
    given = {tickets.position(verdict.row, "unknown_row", any_case=lenient): verdict for verdict in verdicts}
    if len(given) < len(verdicts):
        raise Rejected("row_twice")
    if len(given) < len(rows):
        raise Rejected("row_missing")
    return [_choice(given[place], row, question, catalogue, lenient) for place, row in enumerate(rows)]


def without_thoughts(text: str) -> str:
    """What follows the `<think>` block that a reasoning model may put before its JSON."""
    end = None if text.lstrip().startswith(("{", "```")) else _END_OF_THOUGHTS.search(text)
    return text[end.end() :] if end else text


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A parser would keep the last of two answers to one key, and say nothing."""
    if len(fields := dict(pairs)) < len(pairs):
        raise Rejected("key_twice")
    return fields


def _parse(text: str) -> list[_GivenVerdict]:
    text = text.strip()
    if text.startswith("```") and text.endswith("```"):  # From a server that ignores the schema.
        text = text[3:-3].removeprefix("json")
    try:
        value = json.loads(text, object_pairs_hook=_without_repeated_keys)
    except (ValueError, RecursionError):
        raise Rejected("not_json") from None
    try:
        # Through bytes, since `json` lets lone surrogates pass that could never be stored or printed.
        return msgspec.json.decode(encode(value), type=_Reply).verdicts
    except (msgspec.DecodeError, UnicodeError, OverflowError, RecursionError):
        raise Rejected("wrong_shape") from None


def _choice(
    given: _GivenVerdict, row: BlindRow, question: Question, catalogue: OfferedNames | None, lenient: bool
) -> Choice:
    if question.answers and not question.per_rule:
        position = OfferedNames(question.answers).position(given.answer or "", "unknown_answer", any_case=lenient)
        answer = question.answers[position]
        if answer not in question.needs_quote:
            return Choice(answer, (), given.reason)
        choice = Choice(answer, (), given.reason, _passage(given.quote, row.work or "", any_spacing=lenient))
        if question.per_note and answer == NOT_FOLLOWED:
            note = "".join(row.note_texts or ())
            return choice._replace(note_quote=_passage(given.note_quote, note, any_spacing=True))
        return choice
    offered = catalogue or OfferedNames(row.notes or ())
    if question.per_rule:
        return _of_marks(_marks(given, row, offered, mark_answers(question)), given.reason)
    if given.relevant is None:
        raise Rejected("wrong_shape")
    if catalogue:
        needs = [catalogue.any_of(entry, "invented_note", any_case=lenient) for entry in given.relevant]
    else:
        needs = [(offered.position(name, "invented_note", any_case=lenient),) for name in given.relevant]
    return _of_needs(needs, given.reason)


def _marks(given: _GivenVerdict, row: BlindRow, rules: OfferedNames, answers: Sequence[str]) -> list[Mark]:
    try:
        given_marks = msgspec.json.decode(given.rules, type=list[_GivenMark])
    except (msgspec.DecodeError, RecursionError):
        raise Rejected("wrong_shape") from None
    marks: dict[int, Mark] = {}
    for mark in given_marks:
        position = rules.position(mark.name, "invented_rule", any_case=True)
        answer = answers[OfferedNames(answers).position(mark.answer, "unknown_answer", any_case=True)]
        passage = _passage(mark.quote, row.work or "", any_spacing=True)
        if marks.setdefault(position, Mark(position, answer, passage)).answer != answer:
            raise Rejected("rule_twice")
    return list(marks.values())


def _passage(quote: str, work: str, *, any_spacing: bool) -> str:
    """The quoted passage as the work or the note has it. Models often join quoted lines, or drop an indent."""
    words = quote.split()
    if words and quote in work:
        return quote
    if words and any_spacing and (start := " ".join(work.split()).find(joined := " ".join(words))) >= 0:
        # Where each character of the work stands, once each run of white space is one character.
        places = [match.start() for match in re.finditer(r"\S|(?<=\S)\s", work)]
        return work[places[start] : places[start + len(joined) - 1] + 1]
    raise Rejected("quote_not_found")


def _of_needs(needs: Iterable[tuple[int, ...]], reason: str, place: Callable[[int], int | None] = int) -> Choice:
    notes, equals = moved_needs(needs, place)
    return Choice(YES if notes else NO, notes, reason, equals=equals)


def _of_marks(marks: Collection[Mark], reason: str) -> Choice:
    ordered = tuple(sorted(marks))
    applied = tuple(mark.position for mark in ordered if mark.answer in (FOLLOWED, BROKEN))
    broken = [mark for mark in ordered if mark.answer == BROKEN]
    return Choice(rules_answer(applied, broken), applied, reason, marks=ordered)


def rules_answer(applied: Collection[object], broken: Collection[object]) -> str:
    """A row's own answer on written rules, from those that applied and those of them that were broken."""
    return BROKEN if broken else FOLLOWED if applied else NONE_APPLIED


def in_force_only(choice: Choice, question: Question, positions: Sequence[int | None]) -> Choice:
    """Set aside the catalogue's entries that were not in force, and give the rest their places in the row's notes."""
    if question.per_rule:
        marks = [mark._replace(position=at) for mark in choice.marks if (at := positions[mark.position]) is not None]
        return _of_marks(marks, choice.reason)
    return _of_needs(needs_of(choice.notes, choice.equals), choice.reason, positions.__getitem__)
