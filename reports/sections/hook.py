"""The section on a hook's firings: how many ended well, which link loses most, and which notes to mend."""

from collections.abc import Iterator, Sequence

from reports import measures
from reports import wording as words
from reports.charts import estimates_figure, weekly_figure
from reports.document import Fix, Table
from reports.drawing import Figure
from reports.measures import APPLIED_SEEN, APPLIED_UNSEEN, FIRED_SEEN, RATIO, RELEVANT_SEEN, RIGHT
from reports.results import Estimate, Reminder
from reports.sections.rows import export_command
from reports.sections.section import Subject, count_of
from reports.selection import Linked

_MAIN_RATES = (FIRED_SEEN, "delivered", "relevant", RELEVANT_SEEN, "irrelevant_seen", APPLIED_SEEN, APPLIED_UNSEEN)
_OPEN_RATES = (*measures.READ_ROWS, f"{RATIO}.{measures.SAME_TURN}", "applied", measures.APPLIED_UNREAD)
_FAULTS = {
    "missed": ("missed", "deliver its text"),
    "irrelevant": ("unneeded", "reword its line"),
    "not_applied": ("not_followed", "enforce it"),
}
"""For each fault of a note, the count that shows it and the remedy in short."""


class Hook(Subject):
    template, anchor, measure = "hook", "by-note", FIRED_SEEN

    def fixes(self) -> list[Fix]:
        return [
            Fix(
                self._name(note),
                self.say("problem", note),
                self.say("remedy", note),
                self._command(note, _FAULTS[note.fault][0]),
            )
            for note in self.results.notes_in(self.window)
            if note.fault
        ]

    def _name(self, note: Reminder) -> str:
        return Linked(self.names.note(note.number), measures.own_view(note.kind, note.number))

    def _command(self, note: Reminder, count: str) -> str:
        """No command applies a hook's remedies, so the one that lists the rows is the place to start."""
        return (
            "" if self.names.withheld else export_command(self.results, measures.rows_counted(note, count), self.names)
        )

    def figures(self) -> Iterator[Figure | None]:
        main = [FIRED_SEEN, "delivered", "relevant", RELEVANT_SEEN, RIGHT, APPLIED_SEEN]
        weekly = ["relevant", RELEVANT_SEEN]
        if not any(point.n for point in self.results.weekly if point.id == RELEVANT_SEEN):
            main, weekly = [*main, "opened"], ["relevant", "opened"]
        if any(point.k for point in self.results.weekly if point.id == "machine"):
            main, weekly = [*main, "machine"], [*weekly, "machine"]
        yield estimates_figure(self.results, main)
        yield weekly_figure(self.results, weekly)

    def tables(self) -> Iterator[Table]:
        yield self.rate_table("rates", self._in_measured_windows(_MAIN_RATES))
        yield self._notes()
        yield self.rate_table("control", self._in_measured_windows(_OPEN_RATES))
        yield self.rate_table("read-log", self.in_each_window(["logged_reads", "relevant_logged_reads"]))

    def _in_measured_windows(self, ids: Sequence[str]) -> list[Estimate]:
        estimates = self.with_corrections(ids)
        measured = {estimate.window for estimate in estimates if estimate.n}
        return [estimate for estimate in estimates if estimate.window in measured]

    def _notes(self) -> Table:
        def row(note: Reminder) -> list[str]:
            fates = [count_of(note, count) for count in ("missed", "seen", "opened")]
            if note.needed and not note.missed + note.seen:  # No transcript shows what became of it.
                fates = [words.NONE if count == "0" else count for count in fates]
            return [
                note.window,
                self._name(note),
                *(count_of(note, count) for count in ("prompts", "unneeded", "needed")),
                *fates,
                _FAULTS[note.fault][1] if note.fault and note.window == self.window else words.NONE,
            ]

        windows = sorted(self.windows, key=lambda window: window != self.window)
        rows = [row(note) for window in windows for note in self.results.notes_in(window)]
        columns = ("Note", "Named", "Not relevant", "Relevant", "Never seen", "Seen", "Opened", "Remedy")
        return self.captioned(Table("notes", columns, "prrrrrrl", rows, "Window", named=True))
