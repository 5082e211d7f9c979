"""The prompts of a judged catalogue study, with the notes that each was judged to need."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from census.hooks.replay.linking import link
from census.hooks.replay.project import HookProject
from census.population.state import State
from frozen.errors import InputError
from frozen.passes import UNSURE
from joins.reminders.in_force import InForce
from joins.reminders.projects import is_within


class NotJudged(InputError):
    """The study holds no verdicts against which notes can be scored."""


class JudgedPrompt(NamedTuple):
    id: str
    session: str
    project: str
    text: str
    offered: frozenset[str]
    """The labels of the notes in force at this prompt. Whether it needed any other note is not known."""
    needed: frozenset[str]
    sensitive: bool = False


@dataclass(frozen=True)
class JudgedPrompts:
    prompts: list[JudgedPrompt]
    without_verdict: int
    """Prompts of the same projects that have no verdict, and so are left out."""
    labels: dict[str, set[str]]
    """For each project that is replayed, every note that was ever in force there."""
    judge: str
    screening: bool

    def links(self, paths: Sequence[str]) -> dict[str, dict[str, str]]:
        """For each project, the label of each of these notes that its catalogue has."""
        return {project: link(paths, labels) for project, labels in self.labels.items()}


def judged_prompts(state: State, project: HookProject, indexes: Sequence[Sequence[str]]) -> JudgedPrompts:
    """Those of the hook's project. `indexes` has the paths of each index that will be replayed."""
    population = state.population
    if not state.of_catalogue:
        raise NotJudged(
            "This study is of a hook's firings, so it cannot tell which notes the hook should have named. Make one "
            "of every prompt: census run --catalogue --transcripts claude --study catalogue-study"
        )
    if (reported := state.reported()) is None:
        raise NotJudged("This study has no verdicts yet. Run: census judge")

    @cache
    def offered(catalogue: InForce) -> frozenset[str]:
        return frozenset(note.label for note in catalogue.notes)

    rows = [(row, population.catalogues.of(row)) for row in population.counted if row.id in population.human]
    labels: dict[str, set[str]] = {}
    for catalogue in {catalogue for _, catalogue in rows}:
        labels.setdefault(catalogue.project, set()).update(offered(catalogue))
    known = {
        name: {label for paths in indexes for label in link(paths, held).values()} for name, held in labels.items()
    }
    ran_in = {catalogue.project for row, catalogue in rows if row.session in project.sessions}
    chosen = _projects({name: len(notes) for name, notes in known.items()}, project.folder, ran_in)
    rows = [(row, catalogue) for row, catalogue in rows if catalogue.project in chosen]
    prompts = []
    for row, catalogue in rows:
        verdict = reported.verdict(row.id, population.seals[row.id])
        if verdict and verdict.answer != UNSURE and verdict.notes is not None:
            needed = frozenset(catalogue.notes[position].label for position in verdict.notes)
            known_of_it = offered(catalogue), needed, row.id in population.sensitive
            prompts.append(JudgedPrompt(row.id, row.session, catalogue.project, row.prompt, *known_of_it))
    if not prompts:
        raise NotJudged(f"No prompt of {', '.join(sorted(chosen))} has a verdict yet. Run: census judge")
    judge = reported.definition
    return JudgedPrompts(
        prompts, len(rows) - len(prompts), {name: labels[name] for name in chosen}, judge.judge, judge.screening
    )


def _projects(notes_known: dict[str, int], folder: str, ran_in: Collection[str]) -> Collection[str]:
    """The hook's own project, in each folder where it has run. If the study lacks it, those that know most notes."""
    if not any(notes_known.values()):
        raise NotJudged(
            "The judge was offered none of this index's notes, so nothing can be scored. Name an index of the notes "
            "that the study knows, or add these to it: census run --notes PATH"
        )
    around = sorted((name for name, count in notes_known.items() if count and is_within(folder, name)), key=len)
    if own := {*around[-1:], *(name for name in ran_in if notes_known[name])}:
        return own
    most = max(notes_known.values())
    return sorted(name for name, count in notes_known.items() if count == most)
