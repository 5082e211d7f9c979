"""The section on skills, memory and linked files: which were needed, which were seen, and which to mend."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from frozen.catalogue import NOTE_KINDS, SKILL_PREFIX
from reports import measures
from reports import wording as words
from reports.charts import estimates_figure, weekly_figure
from reports.document import Fix, Table
from reports.drawing import Figure
from reports.measures import NEEDED, NEEDED_NAMED, NEEDED_SEEN, of_kind
from reports.results import Estimate, Reminder, corrected_id
from reports.sections.section import Subject, count_of
from reports.selection import Linked, Selection


class Catalogue(Subject):
    template, anchor, measure = "catalogue", "by-note", NEEDED_SEEN

    @cached_property
    def kinds(self) -> list[str]:
        """Those of `skill`, `memory` and `link` that the study has."""
        found = {note.kind for note in self.results.reminders}
        return [kind for kind in NOTE_KINDS if kind in found]

    @cached_property
    def noun(self) -> str:
        """What the reader calls one entry of this catalogue, such as "skill or memory"."""
        return words.listed((words.KINDS[kind][0] for kind in self.kinds or NOTE_KINDS), "or")

    @property
    def notes(self) -> list[Reminder]:
        return self.results.notes_in(self.window)

    @property
    def seen_by_kind(self) -> dict[str, Estimate]:
        rates = {words.KINDS[kind][1]: self.best(of_kind(NEEDED_SEEN, kind)) for kind in NOTE_KINDS}
        return {kinds: rate for kinds, rate in rates.items() if rate}

    def never_needed(self, window: str) -> list[Reminder]:
        """The dearest first, by what each has cost over all the sessions that listed it."""
        unneeded = (note for note in self.results.notes_in(window) if not note.needed)
        return sorted(unneeded, key=lambda note: (-note.tokens * note.sessions, note.number))

    def tokens_a_session(self, notes: Iterable[Reminder]) -> int:
        assert self.results.catalogue is not None
        return round(sum(note.tokens * note.sessions for note in notes) / self.results.catalogue.sessions[self.window])

    def fixes(self) -> list[Fix]:
        """Each missed note, under the shortest ending of its path that no other note has."""
        sharing = Counter(ending for name in self.names.notes for ending in _endings(name))

        def fix(note: Reminder) -> Fix:
            name = self.names.note(note.number)
            subject = next((ending for ending in _endings(name) if sharing[ending] == 1), name)
            problem = Linked(self.say("problem", note), measures.rows_counted(note, "missed"))
            return Fix(subject, problem, self.say("remedy", note))

        return [fix(note) for note in self.notes if note.missed]

    def figures(self) -> Iterator[Figure | None]:
        by_kind = [of_kind(NEEDED_SEEN, kind) for kind in NOTE_KINDS if len(self.kinds) > 1]
        yield estimates_figure(self.results, [NEEDED, NEEDED_SEEN, *by_kind, NEEDED_NAMED, measures.APPLIED_SEEN])
        yield weekly_figure(self.results, [NEEDED, NEEDED_SEEN])

    def tables(self) -> Iterator[Table]:
        main = [NEEDED, NEEDED_SEEN, measures.SEEN_UNTYPED, measures.LOADED_UNNEEDED]
        yield self.rate_table("catalogue", self._rates(*main, measures.APPLIED_SEEN, measures.APPLIED_UNSEEN))
        yield self._needed()
        yield self._never_needed()
        recall = [NEEDED_NAMED, measures.SEEN_IF_NAMED, measures.SEEN_IF_UNNAMED, measures.NAMING_DIFFERENCE]
        yield self.rate_table("catalogue-recall", self._rates(*recall))
        yield self._unnamed()
        yield self._typed()

    def _rates(self, *ids: str) -> list[Estimate]:
        """Each rate, then the same for each kind of note where there are several, and each with its correction."""
        kinds = [None, *(kind for kind in NOTE_KINDS if kind in self.kinds and len(self.kinds) > 1)]
        judged = [of_kind(id, kind) for id in ids for kind in kinds]
        estimates = self.in_each_window([variant for id in judged for variant in (id, corrected_id(id))])
        return [estimate for estimate in estimates if estimate.id in judged or estimate.value is not None]

    def _name(self, note: Reminder) -> str:
        """It leads to the rows that needed or loaded the note, if there are any."""
        either = " or ".join(measures.rows_counted(note, count).where for count in ("needed", "loaded"))
        name = self.names.note(note.number)
        return Linked(name, Selection(either, note.window, note.number)) if note.needed or note.loaded else name

    def _by_note(
        self,
        name: str,
        columns: dict[str, str],
        chosen: Callable[[str], Iterable[Reminder]],
        cells: Callable[[Reminder], list[str]],
    ) -> Table:
        """A table with a line for each note that is chosen in each window. `columns` gives each one's alignment."""
        rows = [
            [window, self._name(note), words.KINDS[note.kind][0], *cells(note)]
            for window in self.windows
            for note in chosen(window)
        ]
        table = Table(name, ("Name", "Kind", *columns), "pl" + "".join(columns.values()), rows, "Window", named=True)
        return self.captioned(table, self.in_each_window([NEEDED]))

    def _needed(self) -> Table:
        def cells(note: Reminder) -> list[str]:
            known = note.seen + note.missed
            rate = f"{words.percent(note.seen / known)}% ({words.limits(note.seen_interval)})" if known else words.NONE
            counts = [count_of(note, count) for count in ("needed", "seen", "missed")]
            return [*counts, rate, count_of(note, "loaded_unneeded")]

        def needed(window: str) -> list[Reminder]:
            return [note for note in self.results.notes_in(window) if note.needed]

        columns = {"Needed": "r", "Seen": "r", "Missed": "r", "Seen (95% interval)": "c", "Loaded, not needed": "r"}
        return self._by_note("notes-needed", columns, needed, cells)

    def _never_needed(self) -> Table:
        def cells(note: Reminder) -> list[str]:
            return [f"{note.prompts:,}", count_of(note, "loaded"), f"{note.tokens:,}", f"{note.sessions:,}"]

        columns = dict.fromkeys(("Prompts in force", "Loaded", "Tokens a session", "Sessions"), "r")
        return self._by_note("notes-never-needed", columns, self.never_needed, cells)

    def _unnamed(self) -> Table:
        def most_unnamed(window: str) -> list[Reminder]:
            unnamed = (note for note in self.results.notes_in(window) if note.unnamed)
            return sorted(unnamed, key=lambda note: -note.unnamed)

        def cells(note: Reminder) -> list[str]:
            return [count_of(note, "named"), count_of(note, "unnamed")]

        columns = {"Needed and named": "r", "Needed and not named": "r"}
        return self._by_note("notes-unnamed", columns, most_unnamed, cells)

    def _typed(self) -> Table:
        """In Codex a typed skill is a word of an ordinary prompt, so it can meet a need and be no slash command."""
        commands = {skill.note: skill.times for skill in self.results.catalogue.typed} if self.results.catalogue else {}
        notes = {note.number: note for note in self.results.notes_in(self.results.setting.order[-1])}
        met = {number: note.seen_typed for number, note in notes.items() if note.seen_typed}
        rows = [
            [
                self._name(notes[number]) if number in notes else self.names.note(number),
                f"{commands.get(number, 0):,}",
                f"{met.get(number, 0):,}",
            ]
            for number in commands | met
        ]
        columns = ("Skill", "Slash commands", "Needed, and seen because it had been typed")
        return self.captioned(Table("skills-typed", columns, "prr", rows, named=True))


def _endings(name: str) -> list[str]:
    """From a file with its own folder up to the whole path."""
    parts = [name] if name.startswith(SKILL_PREFIX) else name.split("/")
    return ["/".join(parts[-count:]) for count in range(2, len(parts))] + [name]
