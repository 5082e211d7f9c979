"""A study's rows with their prompts, verdicts and outcomes, at any stage: all of them, or those behind a number."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import cache, cached_property

from msgspec import Struct

from census.population.items import applicable
from census.population.state import State
from census.protocol.conditions import Condition, Facts, facts_of
from frozen.design import ALL
from frozen.errors import InputError
from frozen.firings import Firing
from frozen.outcomes import Route
from frozen.passes import APPLIED, BROKEN, FOLLOWED, RELEVANCE, RULES, UNSURE, YES, Verdict
from frozen.times import iso
from judging.engine.exchanges import replay


class SeenNote(Struct, frozen=True, gc=False):
    """How and when one note's text came before the model."""

    note: str
    """The note's name."""
    route: Route
    """`read`, `search`, `shell`, `skill` and `mcp` are the agent's own calls; the others put the text there for it."""
    seconds: int
    """After the row's own time; below zero where the text was there already."""
    subagent: bool
    """It was a subagent that had the text."""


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


def _names_at(firing: Firing, positions: Sequence[int] | None) -> list[str] | None:
    return None if positions is None else [firing.notes[at] for at in positions]


class RowReader:
    """Looks up what the study knows of a row. `export` and the report's page both select rows through it."""

    def __init__(self, state: State) -> None:
        self.population, self.outcomes = state.population, state.outcomes
        self._state, self._source = state, state.reported()
        self._catalogues: dict[int, list[str]] = {}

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
    def _applied_undecided(self) -> tuple[str | None, ...]:
        source = self._state.reported(APPLIED)
        return None, UNSURE, *(source.definition.question.undecided if source else ())

    def verdict(self, firing: Firing) -> Verdict | None:
        """None also where a rater was unsure."""
        verdict = self._source.verdict(firing.id, self.population.seals[firing.id]) if self._source else None
        return None if verdict is None or verdict.answer == UNSURE else verdict

    def facts(self, firing: Firing, position: int | None = None) -> Facts:
        """Of the row, or of its note at `position`."""
        verdict, answers = self.verdict(firing), self._answers.get(firing.id, {})
        remote = self._source is not None and self._source.definition.remote
        applied, rules = answers.get(APPLIED), answers.get(RULES, UNSURE)
        return facts_of(self.population.is_machine(firing), verdict, self.outcomes.get(firing.id), position)._replace(
            holdout=firing.assignment is not None and firing.assignment.arm == "holdout",
            withheld=verdict is None and remote and firing.id in self.population.sensitive,
            applied=None if applied in self._applied_undecided else applied == FOLLOWED,
            broken=None if rules == UNSURE else rules == BROKEN,
        )

    def exported(self, firings: Sequence[Firing]) -> Iterator[Exported]:
        reasons = replay(self._state.files, self._source.plan).reasons if self._source and firings else {}
        return (self._row(firing, reasons.get(firing.id)) for firing in firings)

    def _notes(self, firing: Firing) -> list[str]:
        if firing.prompt_event is None:
            return list(firing.notes)
        # The population holds one tuple for each distinct catalogue, for as long as this reader lives.
        if (key := id(firing.notes)) not in self._catalogues:
            self._catalogues[key] = list(firing.notes)
        return self._catalogues[key]

    def _row(self, firing: Firing, reason: str | None) -> Exported:
        source, verdict, outcome = self._source, self.verdict(firing), self.outcomes.get(firing.id)
        traced = outcome if outcome and not outcome.unknown else None
        sightings = [
            SeenNote(firing.notes[sighting.note], sighting.route, sighting.seconds, sighting.subagent)
            for sighting in (traced.sightings if traced else ())
        ]
        return Exported(
            id=firing.id,
            source_id=firing.source_id,
            session=firing.session,
            time=iso(firing.time),
            window=self.population.windows[firing.id],
            prompt=firing.prompt,
            notes=self._notes(firing),
            machine=self.population.is_machine(firing),
            delivered=outcome.delivered if outcome else None,
            relevant=verdict.answer == YES if verdict else None,
            relevant_notes=_names_at(firing, verdict.notes if verdict else None),
            opened_notes=_names_at(firing, traced.opened if traced else None),
            read_before=_names_at(firing, traced.read_before if traced else None),
            prompt_cut=firing.cut,
            arm=firing.assignment.arm if firing.assignment else None,
            judged_in=source.name if source and verdict else None,
            screening=bool(verdict and source and source.definition.screening),
            batch=(verdict.batch or None) if verdict else None,
            place=(verdict.place or None) if verdict else None,
            answers=self._answers.get(firing.id, {}),
            seen_notes=_names_at(firing, traced.seen if traced else None),
            reason=(reason or None) if verdict else None,
            sightings=sightings if traced else None,
            named_notes=_names_at(firing, outcome.named if outcome else None),
            sensitive=firing.id in self.population.sensitive,
        )


def _note_called(given: str, firings: Iterable[Firing]) -> str:
    """The note with this name, or else the only one whose name ends in it after a folder or `skill:`."""
    names = {name for notes in {id(firing.notes): firing.notes for firing in firings}.values() for name in notes}
    if given in names:
        return given
    matches = sorted(name for name in names if name.endswith((f"/{given}", f"\\{given}", f":{given}")))
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"Several notes are called '{given}'. Name one of: {', '.join(matches[:10])}.")
    nearest = get_close_matches(given[:200], sorted(names), cutoff=0)
    raise InputError(f"No row holds the note '{given[:200]}'. The nearest are: {', '.join(nearest) or 'none'}.")


def rows(state: State, where: str = "", *, note: str | None = None, window: str | None = None) -> Iterator[Exported]:
    """Oldest first. A row for which the condition is unknown is left out. With `note`, it is said of that note."""
    condition = Condition(where, Facts._fields, "--where")
    if window not in (None, *(windows := state.protocol.design.window_names)):
        raise InputError(f"There is no window called '{window}'. Use one of: {', '.join(windows)}.")
    if condition.needs_outcomes and not state.joined:
        raise InputError(f"'{where}' needs the outcomes, which are missing or out of date. Run: census join")
    reader, holds = RowReader(state), cache(condition.holds)
    firings = reader.population.firings if window is None else reader.population.counted
    if window not in (None, ALL):
        firings = [firing for firing in firings if reader.population.windows[firing.id] == window]
    if note is not None:
        name = _note_called(note, reader.population.firings)
        holding = (firing for firing in firings if name in firing.notes)
        firings = [firing for firing in holding if holds(reader.facts(firing, firing.notes.index(name)))]
    elif where:
        firings = [firing for firing in firings if holds(reader.facts(firing))]
    return reader.exported(sorted(firings, key=lambda firing: (firing.time, firing.id)))
