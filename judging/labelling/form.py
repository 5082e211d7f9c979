"""What a rater is shown and what they may answer, on the page and on the sheet alike."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

from frozen import times
from frozen.catalogue import Described
from frozen.passes import NO, NONE_APPLIED, UNSURE, YES, Definition, Question
from frozen.records import Record
from judging.blind import BlindCatalogues, BlindRow, Item, blind, short_names
from judging.journal import GivenLabel
from judging.replies import rules_answer

FormKind = Literal["notes", "catalogue", "rules", "answers"]
"""What is chosen: some of a row's own notes, some notes of a catalogue, a mark for each rule, or one fixed answer."""


def kind_of(question: Question) -> FormKind:
    if question.per_rule:
        return "rules"
    if question.answers:
        return "answers"
    return "catalogue" if question.has_catalogue else "notes"


class Given(Record, frozen=True, forbid_unknown_fields=True):
    """An answer as the rater gave it. Its positions are among the names that the rater was offered."""

    answer: str
    notes: tuple[int, ...] = ()
    """The chosen notes, or the rules that applied."""
    broken: tuple[int, ...] = ()


class Worth(Record, frozen=True):
    """What a rater's answers so far are good for."""

    text: str
    warning: bool
    """Blank and unsure rows are keeping labels from being used."""
    most_unsure: int | None
    """How many of all the rows may be unsure before that happens. None where it cannot happen."""
    enough: bool = False
    """They can correct the judge as they stand."""


class Form(Record, frozen=True):
    """All that a rater sees. It is blind: nothing in it tells a verdict, an outcome, or what was in force."""

    question: Question
    rows: tuple[BlindRow, ...]
    catalogues: tuple[tuple[Described, ...], ...] = ()
    catalogue_of: tuple[int, ...] = ()
    """For each row, the position of its catalogue, where the question has any."""

    def fits(self, at: int, given: Given) -> bool:
        """Whether this is an answer that the row at this position can take."""
        kind = kind_of(self.question)
        if kind == "answers" or not given.notes:
            bare = {"answers": self.question.answers, "rules": (NONE_APPLIED,)}.get(kind, (NO,))
            return given.answer in (*bare, UNSURE) and not given.notes and not given.broken
        offered = self.catalogues[self.catalogue_of[at]] if self.catalogues else self.rows[at].notes or ()
        if given.notes != tuple(place for place in range(len(offered)) if place in given.notes):
            return False
        if kind != "rules":
            return given.answer == YES and not given.broken
        broken = tuple(place for place in given.notes if place in given.broken)
        return given.broken == broken and given.answer == rules_answer(given.notes, broken)


def form_for(items: Sequence[Item], definition: Definition) -> Form:
    rows = tuple(blind(item, definition).row for item in items)
    if not definition.question.has_catalogue:
        return Form(definition.question, rows)
    of_rows = list(map(BlindCatalogues().of, items))
    distinct = list(dict.fromkeys(of_rows))
    entries = tuple(catalogue.entries for catalogue in distinct)
    return Form(definition.question, rows, entries, tuple(map(distinct.index, of_rows)))


class Offer:
    """The names that a rater may choose from for one row, and the way between a choice and a stored label."""

    def __init__(self, item: Item, question: Question, catalogues: BlindCatalogues) -> None:
        self._item, self._kind = item, kind_of(question)
        self._catalogue = catalogues.of(item) if question.has_catalogue else None
        self.full_names = self._catalogue.full_names if self._catalogue else item.notes
        """As they are frozen."""
        self._in_notes = catalogues.in_force(item).positions if self._catalogue else range(len(item.notes))

    @cached_property
    def names(self) -> Sequence[str]:
        """As they are shown."""
        return [entry.name for entry in self._catalogue.entries] if self._catalogue else short_names(self.full_names)

    def label(self, given: Given) -> GivenLabel:
        """As for a judge, a choice that was not in force at this row is set aside, and the answer follows the rest."""
        notes, broken = (
            tuple(sorted(position for place in places if (position := self._in_notes[place]) is not None))
            for places in (given.notes, given.broken)
        )
        answer = given.answer
        if given.notes:
            answer = rules_answer(notes, broken) if self._kind == "rules" else YES if notes else NO
        set_aside = tuple(self.full_names[place] for place in given.notes if self._in_notes[place] is None)
        unsaid = self._kind != "answers" and answer == YES and not notes
        now, item = times.iso(times.now()), self._item
        return GivenLabel(
            now, item.id, item.seal, answer, None if unsaid else notes, broken=broken, set_aside=set_aside
        )

    def given(self, label: GivenLabel) -> Given:
        """With what was set aside, since leaving it out would tell the rater what was in force."""
        places = list(enumerate(zip(self.full_names, self._in_notes, strict=True)))
        notes = tuple(
            at for at, (name, position) in places if position in (label.notes or ()) or name in label.set_aside
        )
        broken = tuple(at for at, (_, position) in places if position in label.broken)
        return Given(YES if notes and label.answer == NO else label.answer, notes, broken)
