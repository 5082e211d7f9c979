"""The population without its text, as the report and a bundle take it."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import cache
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from census.population.changes import note_changes
from census.population.items import applicable
from census.population.state import State
from frozen.arms import assign
from frozen.catalogue import CHARACTERS_PER_TOKEN, Note, NoteFacts
from frozen.dataset import Row
from frozen.firings import Firing
from frozen.fixes import read_fixes
from frozen.passes import APPLIED, RELEVANCE
from frozen.rules import RuleStudy
from frozen.times import MINUTE, from_millis
from joins.outcomes.rebuild import by_session
from joins.reminders.in_force import InForce

_QUARTER_HOUR = 15 * MINUTE
"""UTC offsets are multiples of 15 minutes, so the week is cached by quarter-hour."""


class PublicRows(NamedTuple):
    rows: list[Row]
    note_names: list[str]
    """By number. These stay private, and are looked up only when a table is rendered."""
    written_rules: RuleStudy | None


def public_rows(state: State) -> PublicRows:
    population, zone = state.population, state.protocol.zone
    asked = {pass_.definition.question.name: pass_.definition.question for pass_ in state.passes}
    asked |= {name: reported.definition.question for name in asked if (reported := state.reported(name))}
    questions = {
        name: applicable(state, question)
        for name, question in asked.items()
        if name != RELEVANCE and not question.of_passages
    }
    sees_turns = any("acts" in pass_.definition.question.sees for pass_ in state.passes)
    seals = {RELEVANCE: population.seals if sees_turns else population.prompt_seals}
    seals |= {name: {item.id: item.seal for item in rows.items} for name, rows in questions.items()}
    places = _places(firing for firing in population.firings if firing.assignment)
    sessions: dict[str, int] = {}
    for firing in population.firings:
        sessions.setdefault(firing.session, len(sessions))
    notes = _CatalogueNumbers(state, sessions) if state.of_catalogue else _NoteNumbers()

    @cache
    def monday(quarter_hour: int) -> str:
        day = from_millis(quarter_hour * _QUARTER_HOUR).astimezone(zone).date()
        return (day - timedelta(days=day.weekday())).isoformat()

    def without_notes(firing: Firing) -> Row:
        return Row(
            firing.id,
            sessions[firing.session],
            (),
            monday(firing.time // _QUARTER_HOUR),
            population.windows[firing.id],
            machine=population.is_machine(firing),
            cut=firing.cut,
            sensitive=firing.id in population.sensitive,
            rebuilt=firing.rebuilt_from is not None,
            lookalike=firing.id in population.lookalikes,
            assignment=firing.assignment,
            misassigned=_misassigned(firing),
            seals={name: by_row[firing.id] for name, by_row in seals.items() if firing.id in by_row},
            unaskable=tuple(name for name, rows in questions.items() if firing.id in rows.unaskable),
            groups=state.groups.of(firing),
            place=places.get(firing.id, 0),
            asked_notes=questions[APPLIED].positions.get(firing.id, ()) if firing.id in seals.get(APPLIED, ()) else (),
        )

    rows = [notes.add_to(without_notes(firing), firing) for firing in population.firings]
    if rows and isinstance(notes, _CatalogueNumbers):
        rows[-1] = replace(rows[-1], new_notes=(*rows[-1].new_notes, *notes.never_offered()))
    on_rules = any(question.per_rule for question in asked.values())
    return PublicRows(rows, list(notes.numbers), state.written_rules.public if on_rules else None)


def _misassigned(firing: Firing) -> bool:
    given = firing.assignment
    return given is not None and (not given.arms or given.arm != assign(given.seed, firing.session, given.arms))


def _places(firings: Iterable[Firing]) -> dict[str, int]:
    return {
        firing.id: place
        for session in by_session(firings).values()
        for place, firing in enumerate(sorted(session, key=lambda firing: (firing.time, firing.id)))
    }


class _NoteNumbers:
    """Numbers the notes in the order in which the rows first hold them."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}

    def of(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(self.numbers.setdefault(name, len(self.numbers)) for name in names)

    def add_to(self, row: Row, firing: Firing) -> Row:
        return replace(row, notes=self.of(firing.notes))


class _CatalogueNumbers(_NoteNumbers):
    """Numbers the catalogues too, so that each catalogue and each note's facts are written once."""

    def __init__(self, state: State, sessions: Mapping[str, int]) -> None:
        super().__init__()
        population = state.population
        self._catalogues, self._zone = population.catalogues, state.protocol.zone
        self._changes = note_changes(population, read_fixes(state.files), sessions, self._zone)
        self._latest = self._catalogues.latest
        self._opened_in: dict[str, set[int]] = {}
        """By label, when each turn began whose row has the note as opened."""
        outcomes = state.outcomes
        for row in (row for row in population.counted if row.id in outcomes):
            began, notes = self._catalogues.turn_began.get(row.time, row.time), self._catalogues.of(row).notes
            for at in outcomes[row.id].opened:
                self._opened_in.setdefault(notes[at].label, set()).add(began)
        self._by_notes: dict[tuple[int, ...], int] = {}
        self._by_catalogue: dict[InForce, int] = {}

    def add_to(self, row: Row, firing: Firing) -> Row:
        catalogue = self._catalogues.of(firing)
        if catalogue not in self._by_catalogue:
            new = [self._latest[note.label] for note in catalogue.notes if note.label not in self.numbers]
            notes = self.of(note.label for note in catalogue.notes)
            if notes not in self._by_notes:
                row = replace(row, notes=notes, new_notes=tuple(map(self._facts, new)))
            self._by_catalogue[catalogue] = self._by_notes.setdefault(notes, len(self._by_notes))
        number = self._by_catalogue[catalogue]
        return replace(row, catalogue=number, unknown=catalogue.unknown, supplied=catalogue.supplied)

    def never_offered(self) -> list[NoteFacts]:
        """The notes that no row holds, since a flaw always kept them from the agent. They take the last numbers."""
        notes = [note for label, note in self._latest.items() if label not in self.numbers and note.flaws]
        self.of(note.label for note in notes)
        return [replace(self._facts(note), offered=False, tokens=0) for note in notes]

    def _facts(self, note: Note) -> NoteFacts:
        typed, loads = self._catalogues.typed.get(note.label, []), self._catalogues.loads.get(note.label, set())
        in_prompts = self._catalogues.typed_in_prompts.get(note.label, [])
        last = max([*typed, *in_prompts, *loads], default=None)
        return NoteFacts(
            note.kind,
            ceil(note.characters / CHARACTERS_PER_TOKEN),
            len(typed),
            note.owner,
            note.flaws,
            in_passing=note.in_passing,
            changes=self._changes.get(note.label, ()),
            current=note.label in self._catalogues.current,
            other_loads=len(loads - self._opened_in.get(note.label, set())),
            typed_in_prompts=len(in_prompts),
            last_used="" if last is None else from_millis(last).astimezone(self._zone).date().isoformat(),
        )
