"""A question's `applies_when`: the condition that decides which rows a judge is asked about.

It is evaluated row by row, before there is any report, and takes fewer words than `census export --where`.
"""

import ast
from functools import lru_cache
from typing import NamedTuple

from frozen.outcomes import Outcome
from frozen.passes import UNSURE, YES, Verdict
from reports.selection import Condition

_Positions = tuple[int, ...] | None


class RowFacts(NamedTuple):
    """What is known of one row. None is unknown. Here `opened` and `seen` speak of any of the row's notes."""

    human: bool
    machine: bool
    relevant: bool | None
    irrelevant: bool | None
    delivered: bool | None
    opened: bool | None
    relevant_opened: bool | None
    seen: bool | None = None
    relevant_seen: bool | None = None


def facts_of(machine: bool, verdict: Verdict | None, outcome: Outcome | None) -> RowFacts:
    decided = None if verdict is None or verdict.answer == UNSURE else verdict
    traced = None if outcome is None or outcome.unknown else outcome
    return _facts(
        machine=machine,
        relevant=decided.answer == YES if decided else None,
        delivered=outcome.delivered if outcome else None,
        chosen=decided.notes if decided else None,
        opened=traced.opened if traced else None,
        seen=traced.seen if traced else None,
    )


@lru_cache(maxsize=10_000)  # A million firings have only a few hundred distinct sets of facts.
def _facts(
    *,
    machine: bool,
    relevant: bool | None,
    delivered: bool | None,
    chosen: _Positions,
    opened: _Positions,
    seen: _Positions,
) -> RowFacts:
    def some_note_is(*groups: _Positions) -> bool | None:
        known = [set(group) for group in groups if group is not None]
        return bool(set.intersection(*known)) if len(known) == len(groups) else None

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
    )


class AppliesWhen(Condition):
    def __init__(self, text: str) -> None:
        super().__init__(text, RowFacts._fields, "applies_when")

    def holds(self, facts: RowFacts) -> bool | None:
        return _value(self.tree, facts)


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
