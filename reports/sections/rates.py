"""The section on windows: the rows in each, what changed from one to the next, and the answers to further questions."""

from collections.abc import Iterator
from itertools import pairwise

from reports import measures
from reports import wording as words
from reports.document import Table
from reports.results import FEWEST_SESSIONS, Estimate
from reports.sections.section import Section

_COMPARED = {
    "machine": "the share of prompts that no person typed",
    "delivered": "delivery",
    "relevant": "relevance",
    measures.RELEVANT_SEEN: "relevant notes seen",
    measures.APPLIED_SEEN: "seen notes applied",
    measures.NEEDED: "the share of prompts that needed something",
    measures.NEEDED_SEEN: "the share of needs that the agent saw",
}
"""The rates whose changes are told in a sentence, and what the sentence calls them."""


def is_clear(change: Estimate) -> bool:
    return change.low is not None and change.high is not None and not change.low <= 0 <= change.high


class Rates(Section):
    template, anchor = "rates", "measures"

    def _rows_by_window(self) -> list[Estimate]:
        """Every study has a rate of machine prompts, whose `n` is all the rows of a window."""
        return self.in_each_window(["machine"])

    def _filled_windows(self) -> list[str]:
        return [
            rows.window for rows in self._rows_by_window() if rows.n and rows.window in self.results.setting.windows
        ]

    def every_change(self) -> list[str]:
        filled = self._filled_windows()
        pairs = measures.compared(self.results.setting.order[:-1])
        return [self._between(earlier, later) for earlier, later in pairs if earlier in filled and later in filled]

    def latest_change(self) -> list[str]:
        """Into the headline's window, and from it to a newer one that is still too small to take the headline."""
        filled, focus = self._filled_windows(), self.results.setting.focus
        at = filled.index(focus) if focus in filled else len(filled) - 1
        around = list(pairwise(filled[max(at - 1, 0) : at + 2]))
        return [self._between(*pair) for pair in measures.compared(self.results.setting.order[:-1]) if pair in around]

    def _between(self, earlier: str, later: str) -> str:
        def has_enough(id: str, window: str) -> bool:
            rate = self.results.find(id, window)
            return rate is not None and rate.sessions >= FEWEST_SESSIONS

        own = {measure.id for measure in (*self.kind.measures, *measures.FURTHER)}
        every = {id: self.results.best(id, measures.difference(later, earlier)) for id in _COMPARED if id in own}
        measured = {id: change for id, change in every.items() if change and change.value is not None}
        sure = {id: change for id, change in measured.items() if has_enough(id, earlier) and has_enough(id, later)}
        moved = {_COMPARED[id]: change for id, change in sure.items() if is_clear(change)}
        unclear = [id for id, change in sure.items() if not is_clear(change)]
        steady = [_COMPARED[id] for id in unclear if id != "machine" or len(sure) == 1]
        return self.say("between", earlier, later, measured, moved, steady)

    def tables(self) -> Iterator[Table]:
        yield self._windows()
        yield self._differences()
        for question, answers in self.results.setting.answers.items():
            estimates = self.in_each_window([measures.answer_id(question, answer) for answer in answers])
            asked = [estimate for estimate in estimates if estimate.n or estimate.missing]
            yield self.rate_table(f"question-{question}", asked, question, macro="table_question")

    def _windows(self) -> Table:
        """A catalogue study has no machine prompts, and so only the first four columns."""
        estimates, setting = self._rows_by_window(), self.results.setting
        rows = [
            [
                machine.window,
                setting.windows.get(machine.window) or words.NONE,
                f"{machine.n:,}",
                f"{machine.sessions:,}",
                f"{machine.k:,}",
                words.value(machine),
                words.marked_interval(machine),
            ]
            for machine in estimates
        ]
        noun, shown = f"{self.kind.row_noun.capitalize()}s", 4 if setting.catalogue else 7
        columns = ("Window", "Dates", noun, "Sessions", "Machine", "Share", "95% interval")
        table = Table("windows", columns[:shown], "pprrrrr"[:shown], [row[:shown] for row in rows])
        return self.captioned(table, estimates)

    def _differences(self) -> Table:
        differences = self.results.differences
        shown = [
            change
            for pair in dict.fromkeys(change.window for change in differences)
            for change in differences
            if change.window == pair
            and (change.value is not None or change.remarks)
            and not change.id.endswith(".turn")
        ]
        same_turn = [self.results.find(f"{change.id}.turn", change.window) for change in shown]
        rows = [
            [
                change.window,
                measures.label(change.id),
                words.value(change),
                words.marked_interval(change),
                words.with_interval(turn),
                words.basis(change),
            ]
            for change, turn in zip(shown, same_turn, strict=True)
        ]
        columns = ("Estimate", "Difference", "95% interval", "Same turn", "Basis")
        return self.captioned(Table("differences", columns, "prrcl", rows, "Windows"), shown, any(same_turn))
