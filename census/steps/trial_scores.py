"""How well each variant of a trial agrees with the person, and where they part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from census.population.state import State
from census.steps.agree import Side, differ, side_of
from frozen.errors import Stopped
from frozen.passes import NO, YES, Definition, Pass
from judging.blind import Item
from judging.engine.exchanges import GivenLabel
from judging.engine.explanations import read_explanations
from reports.estimates.estimator import generator
from reports.stats.agreement import confusion, mcnemar
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rare_classes import guarded_kappa
from reports.stats.rates import rate


class Candidate(NamedTuple):
    pass_: Pass
    description: str


@dataclass(frozen=True)
class Variant:
    """One judge with one wording or threshold, against the person's labels."""

    name: str
    """The trial that holds its answers, or the pass that had them already."""
    description: str
    """Its judge, with any threshold, and its wording where that is not the present one."""
    agree: int
    """Rows on which it gives the person's answer."""
    agreement: Interval
    """Their share of the compared rows, with 95% limits that allow for rows from one session."""
    kappa: Interval
    """Cohen's kappa with the person."""
    same_choice: int | None
    """Rows on which it also chooses the same notes, or marks the same rules. None for a question with fixed answers."""
    gained: int
    """Rows on which it agrees with the person and the first variant does not.

    With a catalogue or written rules, that takes the same choice, and otherwise the same answer.
    """
    lost: int
    """Rows on which the first variant agrees with the person, in that sense, and this one does not."""
    p: float | None
    """McNemar's exact test of `gained` against `lost`, not adjusted for the number of variants. None for the first."""
    cost_per_thousand: float | None
    """Dollars for 1,000 rows, at the rate that it has cost so far. None where the price is not known."""


@dataclass(frozen=True)
class TrialRow:
    """A row on which some variant differs from the person."""

    id: str
    """As `census export` gives it."""
    prompt: str
    """As it is frozen."""
    person: Side
    """The person's label."""
    variants: list[Side]
    """In the order of `Tried.variants`, each with its reason."""


@dataclass(frozen=True)
class Tried:
    """The result of a trial."""

    question: str
    """The name of the question."""
    rater: str
    """Whose labels the variants are compared with."""
    by: str
    """`human`, or `construction` for a demo's labels."""
    rows: int
    """Rows that the person and every variant answered. Every figure is of these."""
    left_out: int
    """Labelled rows that some variant did not answer, as when they are withheld as sensitive."""
    variants: list[Variant]
    """The reported pass comes first, where there is one."""
    disagreements: list[TrialRow]
    """In the order in which the rows were labelled."""
    spent: float | None
    """Dollars that this call spent. None where the price is not known."""


def score(
    state: State,
    rater: Definition,
    labelled: Sequence[Item],
    labels: Mapping[str, GivenLabel],
    candidates: Sequence[Candidate],
    spent: float | None,
) -> Tried:
    question, seed = rater.question, state.protocol.seed
    candidates = [each for each in candidates if any(each.pass_.verdict(item.id, item.seal) for item in labelled)]
    items = [item for item in labelled if all(each.pass_.verdict(item.id, item.seal) for each in candidates)]
    if not candidates or not items:
        raise Stopped("No row was answered by every variant, so there is nothing to compare.")
    person = [side_of(item, labels[item.id], question, None) for item in items]
    sides = []
    for pass_, _ in candidates:
        words = read_explanations(state.files, pass_.plan, labels.keys())
        sides.append([side_of(item, pass_.verdicts[item.id], question, words.get(item.id)) for item in items])

    classes = list(dict.fromkeys((*(question.answers or (NO, YES)), *(x.answer for each in sides for x in each))))
    truth, *answers = (np.array([classes.index(side.answer) for side in each]) for each in (person, *sides))
    sessions = {firing.id: firing.session for firing in state.population.counted if firing.id in labels}
    session = np.unique([sessions[item.id] for item in items], return_inverse=True)[1]
    chooses = question.per_rule or not question.answers
    same_answer = [said == truth for said in answers]
    same_choice = [np.array([not differ(*pair) for pair in zip(own, person, strict=True)]) for own in sides]
    # The rates of a catalogue count notes or rules, so a yes with the wrong ones is no success.
    successes = same_choice if question.has_catalogue else same_answer
    variants = []
    for number, (candidate, said, right) in enumerate(zip(candidates, answers, same_answer, strict=True)):
        table = confusion(successes[0].astype(np.int64), successes[number].astype(np.int64), 2)
        variants.append(
            Variant(
                name=candidate.pass_.name,
                description=candidate.description,
                agree=int(right.sum()),
                agreement=rate(Counts.of(session, right, np.ones_like(right), len(session))),
                kappa=guarded_kappa(session, said, truth, generator(seed, "kappa")),
                same_choice=int(same_choice[number].sum()) if chooses else None,
                gained=int(table[0, 1]),
                lost=int(table[1, 0]),
                p=mcnemar(table) if number else None,
                cost_per_thousand=_cost_per_thousand(candidate.pass_),
            )
        )
    disagreements = [
        TrialRow(item.id, item.prompt, label, said_of_row)
        for item, label, *said_of_row in zip(items, person, *sides, strict=True)
        if any(differ(label, side) for side in said_of_row)
    ]
    left_out = len(labelled) - len(items)
    return Tried(question.name, rater.judge, rater.by, len(items), left_out, variants, disagreements, spent)


def _cost_per_thousand(pass_: Pass) -> float | None:
    if pass_.definition.screening:
        return 0
    costs = [usage.cost for usage in pass_.tally.models.values() if usage.cost is not None]
    return 1000 * sum(costs) / len(pass_.verdicts) if costs else None
