"""`applies_when`: a few facts joined by and, or and not. A fact can be unknown, and then so can the answer."""

import ast
from typing import NamedTuple

from frozen.errors import InputError


class Facts(NamedTuple):
    human: bool
    machine: bool
    relevant: bool | None
    irrelevant: bool | None
    delivered: bool | None
    opened: bool | None
    relevant_opened: bool | None


class Condition:
    def __init__(self, text: str) -> None:
        try:
            self._tree = ast.parse(text.strip() or "human or machine", mode="eval").body
            nodes = list(ast.walk(self._tree))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            nodes = [ast.Pass()]
        self.names = {node.id for node in nodes if isinstance(node, ast.Name)}
        allowed = ast.BoolOp | ast.boolop | ast.UnaryOp | ast.Not | ast.Name | ast.Load
        if len(nodes) > 200 or not all(isinstance(node, allowed) for node in nodes) or self.names - set(Facts._fields):
            raise InputError(
                f"applies_when is '{text[:100]}'. Join these words with and, or, not: {', '.join(Facts._fields)}."
            )

    @property
    def needs_outcomes(self) -> bool:
        return bool(self.names & {"delivered", "opened", "relevant_opened"})

    def holds(self, facts: Facts) -> bool | None:
        return _value(self._tree, facts)


def _value(node: ast.expr, facts: Facts) -> bool | None:
    if isinstance(node, ast.UnaryOp):
        inner = _value(node.operand, facts)
        return None if inner is None else not inner
    if isinstance(node, ast.BoolOp):
        values, deciding = [_value(part, facts) for part in node.values], isinstance(node.op, ast.Or)
        return deciding if deciding in values else None if None in values else not deciding
    assert isinstance(node, ast.Name)
    value: bool | None = getattr(facts, node.id)
    return value
