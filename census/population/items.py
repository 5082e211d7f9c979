"""Which rows a question is put to, and what there is to judge of each."""

from collections.abc import Sequence
from typing import NamedTuple

from census.population.state import State
from census.protocol.conditions import Condition, Facts
from frozen.draws import Draw, read_draws
from frozen.firings import Evidence, Firing
from frozen.outcomes import Outcome
from frozen.passes import RELEVANCE, UNSURE, YES, Definition, Pass, Question, Verdict
from frozen.records import digest
from judging.blind import Item


class Applicable(NamedTuple):
    items: list[Item]
    unaskable: set[str]
    """The question applies, or may, but a verdict, an outcome or the evidence is not known."""


def applicable(state: State, question: Question) -> Applicable:
    population = state.population
    seals = population.seals
    if question.name == RELEVANCE:
        return Applicable([Item(one.id, seals[one.id], one.prompt, one.notes) for one in population.counted], set())
    condition, judged = Condition(question.applies_when), state.reported()
    outcomes = state.outcomes if condition.needs_outcomes else {}
    found = Applicable([], set())
    for firing in population.counted:
        verdict = judged.verdict(firing.id, seals[firing.id]) if judged else None
        holds = condition.holds(_facts(population.is_machine(firing), verdict, outcomes.get(firing.id)))
        item = _item(firing, question, verdict, population.evidence.get(firing.id)) if holds else None
        if item is not None:
            found.items.append(item)
        elif holds is not False:
            found.unaskable.add(firing.id)
    return found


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


def _facts(machine: bool, verdict: Verdict | None, outcome: Outcome | None) -> Facts:
    relevant = None if verdict is None or verdict.answer == UNSURE else verdict.answer == YES
    opened = None if outcome is None or outcome.unknown else set(outcome.opened)
    chosen = None if verdict is None or relevant is None else verdict.notes
    return Facts(
        human=not machine,
        machine=machine,
        relevant=relevant,
        irrelevant=None if relevant is None else not relevant,
        delivered=outcome.delivered if outcome else None,
        opened=None if opened is None else bool(opened),
        relevant_opened=None if opened is None or chosen is None else bool(opened.intersection(chosen)),
    )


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
