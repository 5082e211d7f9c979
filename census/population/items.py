"""Which rows a question is put to, and what there is to judge of each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from census.population.state import State
from census.population.union import Population
from census.protocol.conditions import AppliesWhen, facts_of
from frozen.catalogue import Note
from frozen.draws import DRAWS, Draw, read_draws, seeded_key
from frozen.firings import Evidence, Firing
from frozen.outcomes import Outcome
from frozen.passes import APPLIED, RELEVANCE, RULES, Definition, Pass, Question, Verdict, row_of
from frozen.records import digest, encode_lines
from frozen.store import Store
from joins.outcomes.evidence import without_reading
from joins.outcomes.rebuild import by_session
from joins.paths import matches
from judging.blind import Item
from judging.shuffle import drawn

MOST_MISSES = 300
"""How many missed needs `run` holds against the agent's work."""


def needed_items(population: Population, question: Question) -> Iterator[Item]:
    """Each answered row that had a note in force. A note known only from sensitive rows is offered for those alone."""
    catalogues, sensitive = population.catalogues, population.sensitive
    offered = catalogues.offered(row for row in population.firings if row.id not in sensitive)
    offered_locally = catalogues.offered(population.firings) if sensitive else {}
    for row in population.counted:
        if not row.notes:
            continue
        catalogue = (offered_locally if row.id in sensitive else offered)[catalogues.of(row).project]
        if question.prompts_alone:
            yield Item(row.id, population.prompt_seals[row.id], row.prompt, row.notes, catalogue=catalogue)
        elif (turn := population.turns[row.id]).answered:
            seal = population.seals[row.id]
            yield Item(row.id, seal, row.prompt, row.notes, catalogue=catalogue, before=turn.before, acts=turn.acts)


class _Load(NamedTuple):
    time: int
    """When the turn began in which the note was loaded."""
    name: str
    text: str


def _last_loaded(latest_first: Iterable[_Load], row: Firing, note: Note) -> str | None:
    for time, name, text in latest_first:
        is_it = name == note.name if note.kind == "skill" else any(matches(own, name) for own in note.names)
        if time <= row.time and is_it:
            return text
    return None


class FollowUps:
    """The items of the questions that come after `needed`, such as `applied`. They show only the needed notes."""

    def __init__(self, population: Population) -> None:
        self._population = population

    def item(self, row: Firing, question: Question, verdict: Verdict | None) -> Item | None:
        """None where the work, or the text of a needed note, is not known."""
        in_force = self._population.catalogues.of(row).notes
        notes = [in_force[position] for position in (verdict.notes if verdict else None) or ()]
        texts: list[str] = []
        if "note_texts" in question.sees:
            texts = [text for note in notes if (text := self._text(row, note))]
            if not notes or len(texts) < len(notes):
                return None
        work: str | None = ""
        if "work" in question.sees:
            evidence = self._population.evidence.get(row.id)
            work = without_reading(evidence) if evidence else None
        if work is None:
            return None
        seal = digest((*self._choice(row, verdict), texts, work), 12)
        return Item(row.id, seal, row.prompt, tuple(note.name for note in notes), tuple(texts), work)

    def on_each_note(self, row: Firing, verdict: Verdict, outcome: Outcome) -> tuple[Item, tuple[int, ...]] | None:
        """The row with each needed note that counts in the rates and whose text is known, and their positions."""
        in_force, evidence = self._population.catalogues.of(row).notes, self._population.evidence.get(row.id)
        latest = self._population.catalogues.latest
        counted = (at for at in verdict.notes or () if not outcome.why_set_aside(at))
        own = (at for at in counted if latest[in_force[at].label].owner != "client")
        texts = {at: text for at in own if (text := self._text(row, in_force[at], any_session=True))}
        if not (texts and evidence and (work := without_reading(evidence))):
            return None
        names = tuple(in_force[at].name for at in texts)
        seal = digest((row.session, row.time, row.prompt, names, list(texts.values()), work), 12)
        return Item(row.id, seal, row.prompt, names, tuple(texts.values()), work), tuple(texts)

    def _choice(self, row: Firing, verdict: Verdict | None) -> tuple[str, tuple[int, ...] | None]:
        """The prompt and its needed notes, in a form that stays when another note is left out of the catalogue."""
        population, chosen = self._population, verdict.notes if verdict else None
        if verdict and verdict.seal == population.prompt_seals[row.id]:
            return verdict.seal, chosen
        left_out = population.catalogues.of(row).left_out_at
        kept = [at for at in range(len(row.notes) + len(left_out)) if at not in left_out]
        return population.whole_seal(row), chosen and tuple(kept[at] for at in chosen)

    def _text(self, row: Firing, note: Note, *, any_session: bool = False) -> str | None:
        """As the session had last loaded it by the end of this turn, or else as the project's files have it.

        With `any_session`, failing that, as another session of the project last loaded it before this turn.
        """
        catalogues = self._population.catalogues
        text = _last_loaded(self._by_session.get(row.session, ()), row, note) or catalogues.supplied_text(row, note)
        if text or not any_session:
            return text
        return _last_loaded(self._by_project.get(catalogues.places[row.session].project, ()), row, note)

    @cached_property
    def _by_session(self) -> dict[str, list[_Load]]:
        evidence, places = self._population.evidence, self._population.catalogues.places
        loading = by_session(row for row in self._population.firings if row.id in evidence and evidence[row.id].loaded)
        return {
            session: [
                _Load(row.time, places[session].in_project(name), text)
                for row in sorted(rows, key=lambda row: -row.time)
                for name, text in evidence[row.id].loaded.items()
            ]
            for session, rows in loading.items()
        }

    @cached_property
    def _by_project(self) -> dict[str, list[_Load]]:
        """A session with a sensitive row lends nothing to the others."""
        population, loads = self._population, dict[str, list[_Load]]()
        withheld = {row.session for row in population.firings if row.id in population.sensitive}
        for session in self._by_session.keys() - withheld:
            loads.setdefault(population.catalogues.places[session].project, []).extend(self._by_session[session])
        return {project: sorted(own, reverse=True) for project, own in loads.items()}


class Applicable(NamedTuple):
    items: list[Item]
    unaskable: set[str]
    """The question applies, or may, but a verdict, an outcome, the evidence or the catalogue is not known."""
    positions: Mapping[str, tuple[int, ...]] = {}
    """Where it is put to one note at a time: by row, the positions of those notes."""


def applicable(state: State, question: Question, *, every: bool = False) -> Applicable:
    """The departure question is put to a sample and to the rows that it was put to before, unless `every` is wanted."""
    if question.per_note:
        return _departures(state, question, every=every)
    if question.per_rule or question.of_passages:
        books = state.rulebooks
        unaskable = books.unknown_instructions | books.without_work if question.name == RULES else set()
        return Applicable(state.written_rules.items(question), unaskable)
    if question.name != RELEVANCE:
        return _follow_ups(state, question)
    population = state.population
    if state.of_catalogue:
        without_notes = {row.id for row in population.counted if not row.notes}
        return Applicable(list(needed_items(population, question)), without_notes)
    seals = population.seals
    return Applicable([Item(row.id, seals[row.id], row.prompt, row.notes) for row in population.counted], set())


def _departures(state: State, question: Question, *, every: bool) -> Applicable:
    population, outcomes, judged = state.population, state.outcomes, state.reported()
    follow_ups, unaskable = FollowUps(population), set[str]()
    items, positions, missed = dict[str, Item](), dict[str, tuple[int, ...]](), dict[str, int]()
    for row in population.counted:
        verdict, outcome = judged and judged.verdict(row.id, population.seals[row.id]), outcomes.get(row.id)
        if not (verdict and verdict.notes and outcome and outcome.seen is not None) or outcome.unanswered:
            continue
        if (found := follow_ups.on_each_note(row, verdict.as_met(outcome.seen), outcome)) is None:
            unaskable.add(row.id)
            continue
        items[row.id], positions[row.id] = found
        missed[row.id] = sum(at not in outcome.seen for at in positions[row.id])
    earlier = (pass_ for pass_ in state.passes if pass_.definition.question.per_note)
    chosen = {row_of(id) for pass_ in earlier for id in pass_.verdicts}
    chosen |= _balanced(missed, positions, state.protocol.seed)
    every = every or question.name in state.protocol.design.questions
    return Applicable([item for item in items.values() if every or item.id in chosen], unaskable, positions)


def _balanced(missed: Mapping[str, int], notes: Mapping[str, Sequence[int]], seed: int) -> set[str]:
    """In a seeded order: rows with a miss until they hold `MOST_MISSES`, and then others until as many were seen."""
    order = sorted(missed, key=lambda row: (not missed[row], seeded_key(row, seed, APPLIED)))
    chosen, misses, seen = set[str](), 0, 0
    for row in order:
        if misses < MOST_MISSES if missed[row] else seen < misses:
            chosen.add(row)
            misses, seen = misses + missed[row], seen + len(notes[row]) - missed[row]
    return chosen


def _follow_ups(state: State, question: Question) -> Applicable:
    population, condition, judged = state.population, AppliesWhen(question.applies_when), state.reported()
    outcomes = state.outcomes if condition.needs_outcomes or state.of_catalogue else {}
    of_catalogue = FollowUps(population)
    result = Applicable([], set())
    for row in population.counted:
        verdict = judged.verdict(row.id, population.seals[row.id]) if judged else None
        if (outcome := outcomes.get(row.id)) and verdict:
            verdict = verdict.as_met(outcome.seen)
        holds = condition.holds(facts_of(population.is_machine(row), verdict, outcome))
        if not holds:
            item = None
        elif row.prompt_event is not None:
            item = of_catalogue.item(row, question, verdict)
        else:
            item = _item(row, question, verdict, population.evidence.get(row.id))
        if item is not None:
            result.items.append(item)
        elif holds is not False:
            result.unaskable.add(row.id)
    return result


def draws_for(state: State, question: str, items: Sequence[Item], size: int | None = None) -> list[Draw]:
    """The draws as they will stand once these rows are sampled. Machine prompts are never drawn.

    `size` extends the sample to that many rows in all.
    """
    eligible = (item.id for item in items if item.id in state.population.human)
    name, protocol = state.question(question).name, state.protocol
    return drawn(read_draws(state.files), name, eligible, protocol.seed, protocol.judge.sample, size)


def record_draws(store: Store, draws: Sequence[Draw]) -> None:
    if draws != read_draws(store):
        store.commit("sample", files={DRAWS: encode_lines(draws)})


def in_sample(state: State, question: str, items: Sequence[Item]) -> list[Item]:
    return sampled(read_draws(state.files), question, items)


def sampled(draws: Sequence[Draw], question: str, items: Sequence[Item]) -> list[Item]:
    chosen = {row for draw in draws if draw.question == question for row in draw.sample}
    return [item for item in items if item.id in chosen]


def wanted_by(state: State, definition: Definition) -> list[Item]:
    """The rows that make a pass a finished one. Labels need not cover machine prompts, which enter no judged rate."""
    population, items = state.population, applicable(state, definition.question).items
    if definition.repeats:
        items = in_sample(state, definition.question.name, items)
    if definition.imported:
        return [item for item in items if item.id in population.human]
    return [item for item in items if not definition.remote or item.id not in population.sensitive]


def _item(firing: Firing, question: Question, verdict: Verdict | None, evidence: Evidence | None) -> Item | None:
    positions = list(range(len(firing.notes)))
    texts: list[str] = []
    if "note_texts" in question.sees:
        # Work is held against the notes that were judged relevant, and never against the rest.
        positions = list(verdict.notes or positions) if verdict else positions
        known = evidence.note_texts if evidence else ()
        texts = [text for at, text in enumerate(known) if at in positions and text]
        if len(texts) < len(positions):
            return None
    work = (evidence.work if evidence else None) if "work" in question.sees else ""
    if work is None:
        return None
    notes = tuple(firing.notes[at] for at in positions)
    seal = digest((firing.session, firing.time, firing.prompt, notes, texts, work), 12)
    return Item(firing.id, seal, firing.prompt, notes, tuple(texts), work)


def left_unfinished(state: State, passes: Sequence[Pass]) -> Pass | None:
    """The newest of these passes, if it lacks verdicts; but not one that a wrong key or model stopped at once."""
    if not passes:
        return None
    newest = passes[-1]
    codes = {code for usage in newest.tally.models.values() for code in usage.rejections}
    if not newest.verdicts and codes & {"http_401", "http_403", "http_404", "login"} and len(passes) > 1:
        return None
    return None if all(newest.verdict(item.id, item.seal) for item in wanted_by(state, newest.definition)) else newest
