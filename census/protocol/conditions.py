"""The language of `applies_when` and `export --where`: facts about a row, joined by and, or and not.

A fact can be unknown, and then so can the whole condition. `unknown(FACT)` asks whether it is.
"""

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from frozen.errors import InputError
from frozen.outcomes import Outcome
from frozen.passes import UNSURE, YES, Verdict

_MOST_NODES = 200
_Positions = tuple[int, ...] | None


class RowFacts(NamedTuple):
    """What is known of one row, or of one note in it. None is unknown."""

    human: bool
    machine: bool
    relevant: bool | None
    irrelevant: bool | None
    delivered: bool | None
    opened: bool | None
    relevant_opened: bool | None
    seen: bool | None = None
    relevant_seen: bool | None = None
    # The rest can select rows to look at, and cannot decide which rows a judge is asked about.
    named: bool | None = None
    """In a catalogue study, a hook named a note for this prompt."""
    undelivered: bool = False
    """Known not to have been delivered. Unlike `delivered`, it is never unknown."""
    holdout: bool = False
    withheld: bool = False
    """Marked as sensitive, and so left without a verdict by a remote judge."""
    applied: bool | None = None
    broken: bool | None = None
    """A written rule that was in force was broken in this turn."""


QUESTION_WORDS = RowFacts._fields[: RowFacts._fields.index("named")]
_FROM_OUTCOMES = {"delivered", "opened", "relevant_opened", "seen", "relevant_seen", "named", "undelivered"}


def facts_of(machine: bool, verdict: Verdict | None, outcome: Outcome | None, position: int | None = None) -> RowFacts:
    """With `position`, the facts are those of that one note of the row: whether it was relevant, opened or seen."""
    decided = None if verdict is None or verdict.answer == UNSURE else verdict
    traced = None if outcome is None or outcome.unknown else outcome
    return _facts(
        position,
        machine=machine,
        said_yes=decided.answer == YES if decided else None,
        delivered=outcome.delivered if outcome else None,
        chosen=decided.notes if decided else None,
        opened=traced.opened if traced else None,
        seen=traced.seen if traced else None,
        named=outcome.named if outcome else None,
    )


@lru_cache(maxsize=10_000)  # A million firings have only a few hundred distinct sets of facts.
def _facts(
    position: int | None,
    *,
    machine: bool,
    said_yes: bool | None,
    delivered: bool | None,
    chosen: _Positions,
    opened: _Positions,
    seen: _Positions,
    named: _Positions,
) -> RowFacts:
    def some_note_is(*groups: _Positions) -> bool | None:
        known = [set(group) for group in groups if group is not None]
        if len(known) < len(groups):
            return None
        common = set.intersection(*known)
        return bool(common) if position is None else position in common

    relevant = said_yes if position is None else some_note_is(chosen)
    return RowFacts(
        human=not machine,
        machine=machine,
        relevant=relevant,
        irrelevant=None if relevant is None else not relevant,
        delivered=delivered,
        opened=some_note_is(opened),
        relevant_opened=some_note_is(opened, chosen),
        seen=some_note_is(seen),
        relevant_seen=some_note_is(seen, chosen),
        named=some_note_is(named),
        undelivered=delivered is False,
    )


class Condition:
    def __init__(self, text: str, words: Sequence[str] = QUESTION_WORDS, source: str = "applies_when") -> None:
        """`words` are the facts that the text may use, and `source` is what an error calls the text."""
        try:
            self._tree = ast.parse(text.strip() or "human or machine", mode="eval").body
            names = _names(self._tree) if len(list(ast.walk(self._tree))) <= _MOST_NODES else None
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            names = None
        if names is None or not names.issubset(words):
            raise InputError(
                f"{source} is '{text[:100]}'. Join these words with and, or, not: {', '.join(words)}. "
                "unknown(WORD) holds where that fact is not known."
            )
        self.names: set[str] = names

    @property
    def needs_outcomes(self) -> bool:
        return not self.names.isdisjoint(_FROM_OUTCOMES)

    def holds(self, facts: RowFacts) -> bool | None:
        return _value(self._tree, facts)


def _names(node: ast.expr) -> set[str]:
    """The facts that an expression uses. Raises ValueError at anything outside the language."""
    match node:
        case ast.Name(id=name):
            return {name}
        case ast.UnaryOp(op=ast.Not(), operand=part) | ast.Call(func=ast.Name(id="unknown"), args=[part], keywords=[]):
            return _names(part)
        case ast.BoolOp(values=parts):
            return set().union(*map(_names, parts))
    raise ValueError(node)


def _value(node: ast.expr, facts: RowFacts) -> bool | None:
    if isinstance(node, ast.Call):
        return _value(node.args[0], facts) is None
    if isinstance(node, ast.UnaryOp):
        inner = _value(node.operand, facts)
        return None if inner is None else not inner
    if isinstance(node, ast.BoolOp):
        values, deciding = [_value(part, facts) for part in node.values], isinstance(node.op, ast.Or)
        return deciding if deciding in values else None if None in values else not deciding
    assert isinstance(node, ast.Name)
    value: bool | None = getattr(facts, node.id)
    return value
