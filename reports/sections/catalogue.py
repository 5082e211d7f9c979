"""The section on skills, memory and linked files: which were needed, which were seen, and which to mend."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from frozen.catalogue import FLAW_MEANS, NOTE_KINDS, SKILL_PREFIX, Flaw
from frozen.design import ALL, CLIENT
from frozen.outcomes import SET_ASIDE_BECAUSE
from reports import measures
from reports import wording as words
from reports.charts import estimates_figure, weekly_figure
from reports.document import Fix, Sentence, Table
from reports.drawing import Figure
from reports.measures import NEEDED, NEEDED_NAMED, NEEDED_SEEN, of_kind
from reports.results import SESSIONS_TO_CALL_UNUSED, Estimate, NoteUse, Reminder
from reports.sections.section import Subject, count_of
from reports.selection import EVERY_NOTE, Linked, Selection, linked_count

_MOST_NAMED = 5
_OWNERS = {"project": "project", "user": "yours", "plugin": "plugin", "client": "built in", None: words.NONE}


class Catalogue(Subject):
    template, anchor, measure = "catalogue", "by-note", NEEDED_SEEN
    flaw_means, set_aside_because, enough_sessions = FLAW_MEANS, SET_ASIDE_BECAUSE, SESSIONS_TO_CALL_UNUSED

    def opening(self, count: int, condition: str) -> str:
        """A count of the whole study's prompts or needs, which on the page opens them."""
        return linked_count(count, Selection(condition, note=None if condition == "unanswered" else EVERY_NOTE))

    @cached_property
    def kinds(self) -> list[str]:
        """Those of `skill`, `memory` and `link` that the study has."""
        found = {use.kind for use in self.uses}
        return [kind for kind in NOTE_KINDS if kind in found]

    @cached_property
    def noun(self) -> str:
        """What the reader calls one entry of this catalogue, such as "skill or memory"."""
        return words.listed((words.KINDS[kind][0] for kind in self.kinds or NOTE_KINDS), "or")

    @property
    def plural(self) -> str:
        return words.listed(words.KINDS[kind][1] for kind in self.kinds or NOTE_KINDS)

    @property
    def notes(self) -> list[Reminder]:
        return self.results.notes_in(self.window)

    @property
    def is_judged(self) -> bool:
        return bool((needed := self.results.find(NEEDED, ALL)) and needed.n)

    @property
    def seen_by_kind(self) -> dict[str, Estimate]:
        rates = {words.KINDS[kind][1]: self.best(of_kind(NEEDED_SEEN, kind)) for kind in NOTE_KINDS}
        return {kinds: rate for kinds, rate in rates.items() if rate}

    @property
    def seen_by_client(self) -> dict[str, Estimate]:
        groups = (
            group for breakdown in self.results.breakdowns if breakdown.by == CLIENT for group in breakdown.groups
        )
        rates = {
            self.names.group(CLIENT, one.group): one.find(NEEDED_SEEN, self.window) for one in groups if one.group >= 0
        }
        return {client: rate for client in sorted(rates) if (rate := rates[client])}

    @cached_property
    def uses(self) -> list[NoteUse]:
        """Those of the notes that are not the client's own."""
        assert self.results.catalogue is not None
        return [use for use in self.results.catalogue.uses if use.owner != "client"]

    def with_flaw(self, flaw: Flaw) -> list[NoteUse]:
        return [use for use in self.uses if flaw in use.flaws]

    def short_name(self, number: int) -> str:
        """The shortest ending of its path that no other note has."""
        name = self.names.note(number)
        return next((ending for ending in _endings(name) if self._sharing[ending] == 1), name)

    @cached_property
    def _sharing(self) -> Counter[str]:
        return Counter(ending for name in self.names.notes for ending in _endings(name))

    def changes_to(self, number: int) -> list[str]:
        """A sentence on each fix or edit of the note, with what followed."""
        assert self.results.catalogue is not None
        return [self.say("followed", change) for change in self.results.catalogue.follow_ups if change.note == number]

    def some_names(self, uses: Sequence[NoteUse], before_a_file: str = "") -> str:
        more = [f"{len(uses) - _MOST_NAMED:,} more"] * (len(uses) > _MOST_NAMED)
        names = (before_a_file * (use.kind == "link") + self.short_name(use.note) for use in uses[:_MOST_NAMED])
        return words.listed([*names, *more])

    def fixes(self) -> list[Fix]:
        """Each missed note, and then each dead link that some prompt needed."""
        flaws = {use.note: use.flaws for use in self.uses}

        def fix(note: Reminder) -> Fix:
            name, miss = self.short_name(note.number), self.names.misses.get(self.names.note(note.number))
            known = replace(measures.rows_counted(note, "needed"), where="needed and not unknown(seen)")
            problem = self.say("problem", note, linked_count(note.seen + note.missed, known))
            command = "" if self.names.withheld else words.option("census fix", name)
            remedy = self.say("remedy", note, flaws.get(note.number, ()))
            example = self.items("example", miss) if miss else ()
            return Fix(self._name(note.number, name), problem, remedy, command, example)

        return list(map(fix, self._worst()))

    def _worst(self) -> list[Reminder]:
        """What has been removed since needs no fix."""
        dead, gone = {use.note for use in self.with_flaw("dead_link")}, {use.note for use in self.uses if use.removed}
        missed = [note for note in self.notes if note.missed and note.number not in gone]
        return [*missed, *(note for note in self.notes if note.number in dead and note.set_aside and not note.missed)]

    def to_fix(self) -> list[str]:
        missed = () if self.screening else (note.number for note in self._worst())
        return list(map(self.names.note, dict.fromkeys((*missed, *(use.note for use in self.uses if use.flaws)))))

    @property
    def _on_the_work(self) -> list[str]:
        """Release 1.1.0 asked of a row's notes together whether they were applied."""
        if self.results.find(measures.MISSED_DEPARTED, ALL):
            return [measures.MISSED_DEPARTED, measures.SEEN_DEPARTED]
        return [measures.APPLIED_SEEN, measures.APPLIED_UNSEEN]

    def figures(self) -> Iterator[Figure | None]:
        by_kind = [of_kind(NEEDED_SEEN, kind) for kind in NOTE_KINDS if len(self.kinds) > 1]
        yield estimates_figure(self.results, [NEEDED, NEEDED_SEEN, *by_kind, NEEDED_NAMED, *self._on_the_work])
        yield weekly_figure(self.results, [NEEDED, NEEDED_SEEN])

    def tables(self) -> Iterator[Table]:
        main = [NEEDED, NEEDED_SEEN, measures.SEEN_UNTYPED, measures.LOADED_UNNEEDED]
        rates = self._rates(*main, measures.BUILT_IN_SEEN, *self._on_the_work)
        yield self.rate_table("catalogue", rates if self.is_judged else [])
        yield self._needed()
        yield self._follow_ups()
        yield self._flaws()
        yield self.uses_table()
        yield self._unused()
        recall = [NEEDED_NAMED, measures.SEEN_IF_NAMED, measures.SEEN_IF_UNNAMED, measures.NAMING_DIFFERENCE]
        yield self.rate_table("catalogue-recall", self._rates(*recall))
        yield self._unnamed()
        yield self._typed()

    def _rates(self, *ids: str) -> list[Estimate]:
        """Each rate, then the same for each kind of note where there are several, and each with its correction."""
        kinds = [None, *(kind for kind in NOTE_KINDS if kind in self.kinds and len(self.kinds) > 1)]
        return self.with_corrections([of_kind(id, kind) for id in ids for kind in kinds])

    def _name(self, number: int, shown: str = "") -> str:
        """It leads to the note's own view."""
        return Linked(shown or self.names.note(number), measures.own_view("skill", number))

    def _by_note(
        self,
        name: str,
        columns: dict[str, str],
        chosen: Callable[[str], Iterable[Reminder]],
        cells: Callable[[Reminder], list[str]],
    ) -> Table:
        """A table with a line for each note that is chosen in each window. `columns` gives each one's alignment."""
        rows = [
            [window, self._name(note.number), words.KINDS[note.kind][0], *cells(note)]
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
            departed = (
                Sentence(count_of(note, "departed"), " of ", count_of(note, "checked")) if note.checked else words.NONE
            )
            return [*counts, *[departed] * checked, rate, count_of(note, "loaded_unneeded")]

        def needed(window: str) -> list[Reminder]:
            return [note for note in self.results.notes_in(window) if note.needed]

        checked = any(note.checked for note in self.results.reminders)
        columns = dict.fromkeys(("Needed", "Seen", "Missed", *["Work departed"] * checked), "r")
        columns |= {"Seen (95% interval)": "c", "Loaded, not needed": "r"}
        return self._by_note("notes-needed", columns, needed, cells)

    def _follow_ups(self) -> Table:
        assert self.results.catalogue is not None
        rows = [
            [
                self._name(change.note),
                f"{change.kind}{', undone' if change.undone else ''}",
                change.week,
                *map(words.fraction, (change.before, change.after)),
                words.with_interval(change.difference) if change.difference else "too few sessions",
            ]
            for change in self.results.catalogue.follow_ups
        ]
        columns = ("Name", "Change", "Week of", "Seen before", "Seen after", "Difference (95% interval)")
        return self.captioned(Table("notes-changed", columns, "pllrrc", rows, named=True))

    def _flaws(self) -> Table:
        rows = [[self._name(use.note), FLAW_MEANS[flaw]] for flaw in FLAW_MEANS for use in self.with_flaw(flaw)]
        return self.captioned(Table("notes-flawed", ("Name", "What is wrong"), "pp", rows, named=True))

    def uses_table(self) -> Table:
        """The client's own skills come last, and only those that were used."""
        assert self.results.catalogue is not None
        rows = [
            [
                self._name(use.note, self.short_name(use.note)),
                words.KINDS[use.kind][0],
                _OWNERS[use.owner],
                linked_count(use.loaded, Selection(measures.LOADED_TO_USE, note=use.note)),
                f"{use.other_loads:,}",
                f"{use.typed:,}",
                use.last_used or words.NONE,
                f"{use.tokens:,}",
            ]
            for use in sorted(self.results.catalogue.uses, key=lambda use: use.owner == "client")
            if use.used or use.owner != "client"
        ]
        columns = ("Name", "Kind", "Whose", "Loaded", "Other loads", "Typed", "Last used", "Tokens")
        return self.captioned(Table("notes-used", columns, "pllrrrlr", rows, named=True))

    def _unused(self) -> Table:
        unused = sorted((use for use in self.uses if use.deletable), key=lambda use: -use.tokens * use.sessions)
        rows = [
            [self._name(one.note), words.KINDS[one.kind][0], f"{one.tokens:,}", f"{one.sessions:,}"] for one in unused
        ]
        columns = ("Name", "Kind", "Tokens a session", "Sessions")
        return self.captioned(Table("notes-never-needed", columns, "plrr", rows, named=True))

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
                self._name(number),
                f"{commands.get(number, 0):,}",
                f"{met.get(number, 0):,}",
            ]
            for number in commands | met
        ]
        columns = ("Skill", "Slash commands", "Needed, and seen because it had been typed")
        shown = 3 if self.is_judged else 2
        rows = [row[:shown] for row in rows]
        return self.captioned(Table("skills-typed", columns[:shown], "prr"[:shown], rows, named=True))


def _endings(name: str) -> list[str]:
    """From a file with its own folder up to the whole path."""
    parts = [name] if name.startswith(SKILL_PREFIX) else name.split("/")
    return ["/".join(parts[-count:]) for count in range(2, len(parts))] + [name]
