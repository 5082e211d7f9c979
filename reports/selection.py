"""Conditions on rows, and how a count in a table, a figure or a sentence names the rows behind it.

A condition joins facts with `and`, `or`, `not` and brackets. A fact can be unknown, and then so can the whole
condition. `unknown(FACT)` asks whether it is. Measures, `census export --where` and a question's `applies_when` are
all written in this language.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from frozen.design import ALL
from frozen.errors import InputError
from frozen.outcomes import SET_ASIDE_BECAUSE

_MOST_NODES = 200

WORDS_FROM_OUTCOMES = (
    "delivered",
    "undelivered",
    "opened",
    "seen",
    "named",
    "any_opened",
    "any_seen",
    "any_named",
    "relevant_opened",
    "relevant_seen",
    "typed",
    "shared",
    "edited",
    "logged_read",
    "unanswered",
    "set_aside",
    *SET_ASIDE_BECAUSE,
    "departed",
)
WORDS = (
    "human",
    "machine",
    "relevant",
    "irrelevant",
    "needed",
    "unneeded",
    *WORDS_FROM_OUTCOMES,
    "built_in",
    "built_in_needed",
    "skill",
    "memory",
    "link",
    "judged",
    "unsaid",
    "holdout",
    "withheld",
    "applied",
    "broken",
    "asked",
    "answer",
    "arm",
    "experiment",
)
"""The facts that `census export --where` takes. docs/reference/rows.md says what each means, and
`reports.estimates.tables` computes them. The last four take names, as in `answer('QUESTION', 'ANSWER')`."""
RULE_WORDS = ("in_force", "followed", "excused", "failed")
"""Facts of a turn and one written rule."""


class Condition:
    """A parsed condition. An empty one holds for every row."""

    def __init__(self, text: str, words: Iterable[str] = WORDS, source: str = "--where") -> None:
        """`words` are the facts that the text may use, and `source` is what an error calls the text."""
        words = list(words)
        try:
            self.tree = ast.parse(text.strip() or "human or machine", mode="eval").body
            names = set(_names(self.tree)) if len(list(ast.walk(self.tree))) <= _MOST_NODES else None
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
        return not self.names.isdisjoint(WORDS_FROM_OUTCOMES)


def _names(node: ast.expr) -> Iterator[str]:
    """The facts that an expression uses. Raises ValueError at anything outside the language."""
    match node:
        case ast.Name(id=name) if name not in ("asked", "answer", "arm", "experiment"):
            yield name
        case ast.UnaryOp(op=ast.Not(), operand=part) | ast.Call(func=ast.Name(id="unknown"), args=[part], keywords=[]):
            yield from _names(part)
        case ast.BoolOp(values=parts):
            for part in parts:
                yield from _names(part)
        case ast.Call(ast.Name(id="asked" | "arm" | "experiment" as name), [ast.Constant(value=str())], []):
            yield name
        case ast.Call(ast.Name(id="answer"), [ast.Constant(value=str()), ast.Constant(value=str())], []):
            yield "answer"
        case _:
            raise ValueError(node)


def all_of(*conditions: str) -> str:
    """The condition that all of these hold. Empty ones are left out."""
    parts = [f"({condition})" if " or " in condition else condition for condition in conditions if condition]
    return " and ".join(parts)


def negated(condition: str) -> str:
    if " and " in condition or " or " in condition:
        return f"not ({condition})"
    return condition.removeprefix("not ") if condition.startswith("not ") else f"not {condition}"


EVERY_NOTE = -1
"""In place of a note's number: the condition is said of each of a row's notes, and must hold for at least one."""
EVERY_NOTE_OPTION = "*"
"""The same, as a value of `--note`."""


@dataclass(frozen=True)
class Selection:
    """The rows that `census export` gives for these options."""

    where: str = ""
    """A condition on a row's facts, such as `human and relevant and not seen`."""
    window: str = ALL
    """`all` is every row that lies in some window."""
    note: int | None = None
    """Only the rows that hold this note, or `EVERY_NOTE`. The condition is then said of that note."""
    rule: int | None = None
    """Only the turns that broke this written rule, or `EVERY_NOTE` for any. Or the condition may have `RULE_WORDS`."""
    own_view: bool = False
    """The page also shows the text, the weeks and the fixes of that note or rule."""


class Linked(str):
    """Text that leads to rows in report.html, and is plain text in every other medium."""

    selection: Selection

    def __new__(cls, text: str, selection: Selection) -> Self:
        linked = super().__new__(cls, text)
        linked.selection = selection
        return linked


def linked_count(rows: int, selection: Selection) -> str:
    """A count as text. Zero leads nowhere."""
    return Linked(f"{rows:,}", selection) if rows else "0"
