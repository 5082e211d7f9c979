"""A study's rows with their prompts, verdicts and outcomes, at any stage: all of them, or those behind a number."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property

from msgspec import Struct

from census.population.items import applicable
from census.population.rows import public_rows
from census.population.state import State
from census.steps.listings import breaches, rule_texts
from census.steps.shown import mark_shown
from frozen.dataset import Dataset, with_notes
from frozen.design import ALL
from frozen.errors import InputError
from frozen.firings import Firing
from frozen.outcomes import Outcome, Route, SetAside
from frozen.passes import APPLIED, NOT_FOLLOWED, RELEVANCE, RULES, UNSURE, YES, Pass, Verdict
from frozen.snapshots import snapshots
from frozen.times import iso
from joins.reminders.in_force import InForce
from judging.audit import read_explanations
from reports.selection import EVERY_NOTE, EVERY_NOTE_OPTION, RULE_WORDS, WORDS, Condition, Selection


class SeenNote(Struct, frozen=True, gc=False):
    """How and when one note's text came before the model."""

    note: str
    """The note's name."""
    route: Route
    """`read`, `shell`, `skill` and `mcp` are the agent's own calls; the others put the text there for it."""
    seconds: int
    """After the row's own time; below zero where the text was there already."""
    subagent: bool
    """It was a subagent that had the text."""


class BrokenRule(Struct, frozen=True, gc=False):
    """A written rule that was broken in a turn while it was in force."""

    name: str
    """The rule's name, as `census rules` lists it."""
    place: str
    """Its file and line."""
    text: str
    """Its words."""
    quote: str
    """The words in the agent's work that show the breach. Labels give none."""


class Departure(Struct, frozen=True, gc=False):
    """A needed note that the agent's work departed from, by the judge."""

    note: str
    """The note's name."""
    says: str
    """The note's sentence."""
    work: str
    """The words in the agent's work that show it."""
    reason: str
    """The judge's reason."""


class Exported(Struct, frozen=True, gc=False):
    """One firing, or in a catalogue study one human prompt. Whatever is unknown, or not yet computed, is None."""

    id: str
    """The row's id in this study."""
    source_id: str | None
    """The id that the log gave it."""
    session: str
    """The agent's session."""
    time: str
    """In UTC, as ISO 8601."""
    window: str | None
    """The protocol's window that holds it; `all` where there are none, and None outside every window."""
    prompt: str
    """The fullest text of the prompt that any snapshot holds."""
    notes: list[str]
    """The notes that the hook named, or that were in force. Rows with the same catalogue share one list."""
    machine: bool
    """No person typed the prompt."""
    delivered: bool | None
    """The hook's text reached the agent."""
    relevant: bool | None
    """The reported pass found a note relevant, or needed."""
    relevant_notes: list[str] | None
    """Which notes those were."""
    opened_notes: list[str] | None
    """The notes whose text a call of the agent's showed afterwards."""
    read_before: list[str] | None
    """The notes that the agent had opened earlier in the session."""
    prompt_cut: bool
    """The log kept only the beginning of the prompt."""
    arm: str | None
    """The experiment's arm for this session."""
    judged_in: str | None
    """The pass that gave the verdict."""
    screening: bool
    """The verdict is the local judge's, and is not fit to publish."""
    batch: int | None
    """The number of the request that gave the verdict."""
    place: int | None
    """The row's place in that request, from 1."""
    answers: dict[str, str]
    """For each further question, such as `applied`, the reported answer."""
    seen_notes: list[str] | None = None
    """The notes whose text was in front of the model: opened, already there, or put there."""
    reason: str | None = None
    """The judge's reason for its verdict. Labels have none."""
    sightings: list[SeenNote] | None = None
    """How and when each opened or seen note came before the model."""
    named_notes: list[str] | None = None
    """In a catalogue study, the notes that a hook named for this prompt."""
    sensitive: bool = False
    """The privacy rules keep this row from remote judges, and its text out of report.html."""
    broken_rules: list[BrokenRule] | None = None
    """In a turn that was judged against the written rules, those that it broke."""
    rules_reason: str | None = None
    """In such a turn, the judge's reason for its verdict on them."""
    missed_notes: list[str] | None = None
    """In a catalogue study, the needed notes that count as missed."""
    set_aside: dict[str, SetAside] | None = None
    """In a catalogue study, the needed notes that cannot have been missed, each with the reason."""
    unanswered: str | None = None
    """In a catalogue study, why the prompt got no answer, if it got none."""
    departures: list[Departure] = []
    """In a catalogue study with evidence, the needed notes that a judge found the work to depart from."""
    equal_notes: list[str] = []
    """In a catalogue study, the other notes that would have met one of its needs."""


class RowLookup:
    """Looks up what the study knows of a row, for `export` and for the report's page."""

    def __init__(self, state: State) -> None:
        self.population, self.outcomes = state.population, state.outcomes
        self._state, self._source = state, state.reported()
        self._labels: dict[InForce, list[str]] = {}

    @cached_property
    def _answers(self) -> dict[str, dict[str, str]]:
        """By row, and then by question."""
        state, answers = self._state, dict[str, dict[str, str]]()
        for question in dict.fromkeys(pass_.definition.question.name for pass_ in state.passes):
            if question != RELEVANCE and (source := state.reported(question)):
                for item in applicable(state, source.definition.question).items:
                    if verdict := source.verdict(item.id, item.seal):
                        answers.setdefault(item.id, {})[question] = verdict.answer
        return answers

    @cached_property
    def broken_rules(self) -> dict[str, list[BrokenRule]]:
        """For each turn that has a verdict on the written rules."""
        if not rule_texts(self._state):
            return {}
        judged = (row for row, answers in self._answers.items() if answers.get(RULES, UNSURE) != UNSURE)
        broken: dict[str, list[BrokenRule]] = {row: [] for row in judged}
        for breach in breaches(self._state):
            rule = self._state.written_rules.numbered[breach.rule]
            broken.setdefault(breach.row, []).append(BrokenRule(rule.name, rule.place, rule.about, breach.quote))
        return broken

    def notes(self, firing: Firing) -> list[str]:
        """As the report calls them. Rows with the same catalogue share one list."""
        if firing.prompt_event is None:
            return list(firing.notes)
        if (catalogue := self.population.catalogues.of(firing)) not in self._labels:
            self._labels[catalogue] = [note.label for note in catalogue.notes]
        return self._labels[catalogue]

    def verdict(self, firing: Firing) -> Verdict | None:
        """None also where a rater was unsure."""
        verdict = self._source.verdict(firing.id, self.population.seals[firing.id]) if self._source else None
        if verdict is None or verdict.answer == UNSURE:
            return None
        return verdict.as_met(outcome.seen) if (outcome := self.outcomes.get(firing.id)) else verdict

    def exported(self, firings: Sequence[Firing]) -> Iterator[Exported]:
        wanted = {firing.id for firing in firings}
        on_notes = self._reasons(self._source, wanted)
        on_rules = self._reasons(self._state.reported(RULES), wanted & self.broken_rules.keys())
        departures = self._departures(firings)
        return (
            self._row(firing, on_notes.get(firing.id), on_rules.get(firing.id), departures.get(firing.id, []))
            for firing in firings
        )

    def _departures(self, firings: Sequence[Firing]) -> dict[str, list[Departure]]:
        state, source = self._state, self._state.reported(APPLIED)
        if source is None or not source.definition.question.per_note or source.definition.imported or not state.joined:
            return {}
        asked, rows = applicable(state, source.definition.question), {firing.id: firing for firing in firings}
        said, departures = read_explanations(state.files, source.plan, rows), dict[str, list[Departure]]()
        for item in (item for item in asked.items if item.id in rows):
            for at, verdict in zip(asked.positions[item.id], source.on_each_note(item.id, item.seal), strict=False):
                if verdict.answer == NOT_FOLLOWED and (why := said.get(verdict.id)):
                    found = Departure(self.notes(rows[item.id])[at], why.note_quote, why.quote, why.reason)
                    departures.setdefault(item.id, []).append(found)
        return departures

    def _reasons(self, source: Pass | None, rows: set[str]) -> dict[str, str]:
        explanations = read_explanations(self._state.files, source.plan, rows) if source and rows else {}
        return {row: explanation.reason for row, explanation in explanations.items() if explanation.reason}

    def _row(
        self, firing: Firing, reason: str | None, rules_reason: str | None, departures: list[Departure]
    ) -> Exported:
        source, verdict, outcome = self._source, self.verdict(firing), self.outcomes.get(firing.id)
        traced, notes = outcome if outcome and not outcome.unknown else None, self.notes(firing)

        def names_at(positions: Sequence[int] | None) -> list[str] | None:
            return None if positions is None else [notes[at] for at in positions]

        sightings = [
            SeenNote(notes[sighting.note], sighting.route, sighting.seconds, sighting.subagent)
            for sighting in (traced.sightings if traced else ())
        ]
        equals = {at for group in verdict.equals for at in group}.difference(verdict.notes or ()) if verdict else ()
        missed, aside = None, None
        if firing.prompt_event and verdict and traced and traced.seen is not None and verdict.notes is not None:
            aside = {notes[at]: why for at in verdict.notes if (why := traced.why_set_aside(at))}
            unseen = (notes[at] for at in verdict.notes if at not in traced.seen and notes[at] not in aside)
            latest = self.population.catalogues.latest
            missed = [note for note in unseen if latest[note].owner != "client" and not traced.unanswered]
        return Exported(
            id=firing.id,
            source_id=firing.source_id,
            session=firing.session,
            time=iso(firing.time),
            window=self.population.windows[firing.id],
            prompt=firing.prompt,
            notes=notes,
            machine=self.population.is_machine(firing),
            delivered=outcome.delivered if outcome else None,
            relevant=verdict.answer == YES if verdict else None,
            relevant_notes=names_at(verdict.notes if verdict else None),
            opened_notes=names_at(traced.opened if traced else None),
            read_before=names_at(traced.read_before if traced else None),
            prompt_cut=firing.cut,
            arm=firing.assignment.arm if firing.assignment else None,
            judged_in=source.name if source and verdict else None,
            screening=bool(verdict and source and source.definition.screening),
            batch=(verdict.batch or None) if verdict else None,
            place=(verdict.place or None) if verdict else None,
            answers=self._answers.get(firing.id, {}),
            seen_notes=names_at(traced.seen if traced else None),
            reason=reason if verdict else None,
            sightings=sightings if traced else None,
            named_notes=names_at(outcome.named if outcome else None),
            sensitive=firing.id in self.population.sensitive,
            broken_rules=self.broken_rules.get(firing.id),
            rules_reason=rules_reason,
            missed_notes=missed,
            set_aside=aside,
            unanswered=outcome.unanswered if outcome else None,
            departures=departures,
            equal_notes=[notes[at] for at in sorted(equals)],
        )


def _note_called(given: str, names: Sequence[str]) -> str:
    """The note with this name, or else the only one whose name ends in it after a folder or `skill:`."""
    if given in names:
        return given
    matches = sorted(name for name in names if name.endswith((f"/{given}", f"\\{given}", f":{given}")))
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"Several notes are called '{given}'. Name one of: {', '.join(matches[:10])}.")
    nearest = get_close_matches(given[:200], sorted(names), cutoff=0)
    raise InputError(f"No row holds the note '{given[:200]}'. The nearest are: {', '.join(nearest) or 'none'}.")


def _rules_called(given: str, state: State) -> list[int]:
    """The numbers of the written rules with this name, or at this file and line."""
    if not rule_texts(state):
        raise InputError("No written rule has been judged. Run: census judge --question rules")
    if given == EVERY_NOTE_OPTION:
        return [EVERY_NOTE]
    if not (
        numbers := [at for at, rule in enumerate(state.written_rules.numbered) if given in (rule.name, rule.place)]
    ):
        raise InputError(f"There is no written rule called '{given[:200]}'. To list them: census rules")
    return numbers


def _meeting(state: State, reader: RowLookup, where: str, note: str | None, rule: str | None) -> list[Firing]:
    """The rows for which the condition holds, by the very tables on which the report counts."""
    from reports.estimates.tables import Tables

    numbers = [] if rule is None else _rules_called(rule, state)
    stored, names, rules = public_rows(state)
    number = (
        None if note is None else EVERY_NOTE if note == EVERY_NOTE_OPTION else names.index(_note_called(note, names))
    )
    outcomes = reader.outcomes or {row.id: Outcome(row.id, unknown="no_transcript") for row in stored}
    files, design = state.files, state.protocol.design
    data = Dataset(design, files.entries, snapshots(files), with_notes(stored), outcomes, state.passes, [], rules)
    view = Tables(data, outside_too=True, every_pair_of=number).view()
    if rule is None:
        chosen = set(view.selected(Selection(where, note=number))["row"])
    else:
        chosen = {at for one in numbers for at in view.selected(Selection(where * (note is None), rule=one))["row"]}
        chosen &= chosen if note is None else set(view.selected(Selection(where, note=number))["row"])
    return [reader.population.firings[at] for at in sorted(chosen)]


def rows(
    state: State, where: str = "", *, note: str | None = None, window: str | None = None, rule: str | None = None
) -> Iterator[Exported]:
    """Oldest first. A row for which the condition is unknown is left out. With `note`, it is said of that note.

    With `rule`, they are the turns that broke it, unless the condition has words that speak of a rule.
    """
    condition = Condition(where, WORDS if rule is None else (*WORDS, *RULE_WORDS))
    if window not in (None, *(windows := state.protocol.design.window_names)):
        raise InputError(f"There is no window called '{window}'. Use one of: {', '.join(windows)}.")
    if condition.needs_outcomes and not state.joined:
        raise InputError(f"'{where}' needs the outcomes, which are missing or out of date. Run: census join")
    reader = RowLookup(state)
    is_all = not where and note is None and rule is None
    firings = reader.population.firings if is_all else _meeting(state, reader, where, note, rule)
    if window is not None:
        firings = [firing for firing in firings if reader.population.windows[firing.id] is not None]
    if window not in (None, ALL):
        firings = [firing for firing in firings if reader.population.windows[firing.id] == window]
    if state.passes:
        everything = len(firings) == len(reader.population.firings)
        mark_shown(state, "export", None if everything else (firing.id for firing in firings))
    return reader.exported(sorted(firings, key=lambda firing: (firing.time, firing.id)))
