"""Finds the rows and the pairs for which a condition holds, in a study's two tables."""

import ast
from functools import cache, reduce
from operator import and_, or_

import polars as pl

from frozen.errors import InputError
from reports.measures import RULE_COUNTS
from reports.selection import EVERY_NOTE, RULE_WORDS, WORDS, Condition, Selection, all_of

_RULE_WORDS = (*RULE_WORDS, "rules_sampled", "rules_absent")


@cache
def _parsed(condition: str) -> tuple[pl.Expr, set[str]]:
    """A condition as an expression, with the columns that it uses. Polars' and, or and not keep what is unknown."""

    def translated(node: ast.expr) -> pl.Expr:
        match node:
            case ast.BoolOp(op=operator, values=parts):
                return reduce(or_ if isinstance(operator, ast.Or) else and_, map(translated, parts))
            case ast.UnaryOp(operand=part):
                return ~translated(part)
            case ast.Call(func=ast.Name(id="unknown"), args=[part]):
                return translated(part).is_null()
            case ast.Call(func=ast.Name(id="arm" | "experiment" as name), args=[ast.Constant(value=str(value))]):
                return pl.col(name).eq_missing(value)
            case ast.Call(args=[ast.Constant(value=str(question))]):
                return pl.col(f"asked {question}")
            case ast.Call(args=[ast.Constant(value=str(question)), ast.Constant(value=str(answer))]):
                return pl.col(f"answer {question}") == answer
        return pl.col(ast.unparse(node))

    expression = translated(Condition(condition, (*WORDS, *_RULE_WORDS)).tree)
    return expression, set(expression.meta.root_names())


class View:
    """The two tables under one set of verdicts."""

    def __init__(self, rows: pl.DataFrame, pairs: pl.DataFrame) -> None:
        self.rows, self.pairs = rows, pairs
        self._selected: dict[tuple[str, str | None], pl.DataFrame] = {}
        self._by_subject: dict[tuple[str, str], dict[tuple[object, ...], pl.DataFrame]] = {}

    def of_rows(self, condition: str) -> pl.Series:
        """For each row, whether the condition holds, or null where that is unknown."""
        return self.rows.select(self._expression(condition)).to_series()

    def of_pairs(self, condition: str) -> pl.Series:
        """The same for each pair. A word that says nothing of one note, such as `human`, is said of its row."""
        expression, of_the_row = self._expression(condition), _parsed(condition)[1].difference(self.pairs.columns)
        borrowed = (self.rows[word].gather(self.pairs["row"]) for word in of_the_row)
        return self.pairs.with_columns(*borrowed).select(expression).to_series()

    def pairs_where(self, condition: str) -> pl.DataFrame:
        return self.pairs.filter(self.of_pairs(condition))

    def selected(self, selection: Selection) -> pl.DataFrame:
        """What a selection names, in whichever window: each `row`, with the note or rule that it is `about`, if any.

        A row has a line for each of its notes or rules that meets the condition.
        """
        where, kind = selection.where, "note" if selection.rule is None else "rule"
        if (number := getattr(selection, kind)) is None:
            return self._remembered(where, None)
        if kind == "rule" and _parsed(where)[1].isdisjoint(RULE_WORDS):
            where = all_of(where, RULE_COUNTS["not_followed"])
        lines = self._remembered(where, kind)
        if number == EVERY_NOTE:
            return lines
        if (where, kind) not in self._by_subject:
            self._by_subject[where, kind] = lines.partition_by("about", as_dict=True)
        return self._by_subject[where, kind].get((number,), lines.clear())

    def _remembered(self, where: str, kind: str | None) -> pl.DataFrame:
        """A page asks for the same few conditions in every window, and of hundreds of notes."""
        if (where, kind) not in self._selected:
            self._selected[where, kind] = (
                self.pairs_where(where).select("row", about=pl.col(kind)).drop_nulls()
                if kind
                else self.rows.filter(self.of_rows(where)).select("row", about=pl.lit(None, pl.Int32))
            )
        return self._selected[where, kind]

    def _expression(self, condition: str) -> pl.Expr:
        expression, words = _parsed(condition)
        if lacking := words.difference(self.rows.columns, self.pairs.columns):
            raise InputError(f"No judge has answered a question called '{min(lacking).partition(' ')[2][:100]}'.")
        return expression
