"""A judge's own words on each row. They are private, so they are read from the journal and never stored beside it."""

from collections.abc import Container
from typing import NamedTuple

from frozen.passes import Plan, Verdict
from frozen.store import Files
from judging.engine.exchanges import Asked, PassState, read_exchanges
from judging.replies import Choice


class Explanation(NamedTuple):
    reason: str
    quote: str
    """The passage of the work that shows the answer, where the question needs one."""
    rule_quotes: dict[int, str]
    """On written rules: the passage for each rule that applied, by its position in the row's notes."""


class _ExplainedReplay(PassState):
    """A replay that also keeps the judge's words."""

    def __init__(self, plan: Plan, rows: Container[str] | None = None) -> None:
        super().__init__(plan)
        self.explanations: dict[str, Explanation] = {}
        self._rows = rows

    def accept(self, verdict: Verdict, choice: Choice) -> None:
        super().accept(verdict, choice)
        if self._rows is None or verdict.id in self._rows:
            rule_quotes = {mark.position: mark.quote for mark in choice.marks}
            self.explanations[verdict.id] = Explanation(choice.reason, choice.quote, rule_quotes)


def read_explanations(files: Files, plan: Plan, rows: Container[str] | None = None) -> dict[str, Explanation]:
    """By row id, for the verdicts that the pass holds; for those of `rows` alone, if given. Labels have none."""
    state = _ExplainedReplay(plan, rows)
    for record in read_exchanges(files, plan.name):
        state.feed(record)
        if rows is not None and isinstance(record, Asked) and not any(row in rows for row, _ in record.keys):
            # Its reply is then passed over unread.
            state.unanswered.pop(record.number)
    return state.explanations
