"""How long `re` can take over a pattern, and a quicker pattern for asking only whether it matches.

Both work on the tree that `re` itself parses, so they cannot read a pattern differently from it.
"""

from __future__ import annotations

import re
from itertools import groupby
from math import inf, prod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    Tree = Any
    Node = tuple[Any, Any]

_parser, _compiler = re._parser, re._compiler  # type: ignore[attr-defined]
_SINGLE = ("LITERAL", "NOT_LITERAL", "ANY", "IN", "AT", "FAILURE")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")


class Compiled:
    """`whether_only` says that only the truth of `regex.search` will be used, and not what it matched."""

    def __init__(self, source: str, flags: int, *, whether_only: bool) -> None:
        tree = _parser.parse(source, flags)
        # A group that is referred to later must keep all that it matched.
        if whether_only and not re.search(r"\\[1-9]|\(\?P=|\(\?\(", source):
            tree = _trimmed(_trimmed(tree, 0), -1)
        self._tree, self._flags = tree, flags
        self._steps: dict[int, float] = {}
        self._needle: re.Pattern[str] | None = None
        self.regex: re.Pattern[str] = _compiler.compile(tree, flags)

    def most_steps(self, length: int) -> float:
        """An upper bound on the backtracking in a search of a text of this length."""
        bits = length.bit_length()
        if bits not in self._steps:
            self._steps[bits] = 2**bits * _ways(self._tree, 2**bits)
        return self._steps[bits]

    def could_match(self, text: str) -> bool:
        """False if the text lacks the pattern's longest run of single characters, which every match holds."""
        if self._needle is None:
            runs = [list(run) for single, run in groupby(self._tree, lambda node: node[0].name in _SINGLE) if single]
            longest = max(runs, key=len) if runs else []
            self._needle = _compiler.compile(_like(self._tree, longest), self._flags)
        return self._needle.search(text) is not None


def _like(tree: Tree, nodes: Iterable[Node]) -> Tree:
    return _parser.SubPattern(tree.state, list(nodes))


def _trimmed(tree: Tree, end: int) -> Tree:
    """Cut the repeats at one end (0 or -1) to their fewest: a text holds `\\w+@.*` exactly when it holds `\\w@`."""
    nodes = list(tree)
    while nodes:
        kind, value = nodes[end]
        if kind.name in _REPEATS and value[0] <= 1:
            inner = list(value[2]) * value[0]
        elif kind.name == "SUBPATTERN" and not (value[1] or value[2]):
            inner = list(value[3])
        else:
            if kind.name in _REPEATS:
                nodes[end] = kind, (value[0], value[0], value[2])
            elif kind.name == "BRANCH":
                nodes[end] = kind, (value[0], [_trimmed(branch, end) for branch in value[1]])
            break
        nodes = nodes[:-1] + inner if end else inner + nodes[1:]
    return _like(tree, nodes)


def _ways(tree: Tree, length: int) -> float:
    """The most ways in which the engine can try these nodes, from one place in the text."""
    return prod(_node_ways(kind.name, value, length) for kind, value in tree)


def _node_ways(kind: str, value: Any, length: int) -> float:
    if kind in _SINGLE:
        return 1.0
    if kind in (*_REPEATS, "POSSESSIVE_REPEAT"):
        fewest, most, body = value
        times, ways = min(most, fewest + length), _ways(body, length)
        try:
            return float((times + 1) * ways**times)
        except OverflowError:
            return inf
    if kind == "BRANCH":
        return sum(_ways(branch, length) for branch in value[1])
    if kind in ("SUBPATTERN", "ASSERT", "ASSERT_NOT"):
        return _ways(value[-1], length)
    if kind == "ATOMIC_GROUP":
        return _ways(value, length)
    return float(length) if kind == "GROUPREF" else inf
