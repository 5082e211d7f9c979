"""Which of a person's labels can correct a question's rates, and how many rows each of them stands for."""

from dataclasses import dataclass

import numpy as np

from frozen.draws import FEWEST_LABELS, MOST_SKIPPED, random_labels
from frozen.passes import RELEVANCE, Pass, met_by
from reports.estimates.tables import Judgement, Share, Tables, column
from reports.measures import HOOK
from reports.results import Obstacle
from reports.stats.counts import Bools, Counts, Floats, Ints
from reports.stats.interval import FEW_LABELS, NO_ROWS, UNLABELLED_DRAW
from reports.stats.pseudo_outcomes import Checked

FEWEST_IN_A_RATE = 10
"""The labels that one window, arm or group needs for a corrected rate of its own."""
MOST_UNSAMPLED = 0.10
"""Up to this share of a rate's rows may have come after the labelling. They are taken to be like the others."""
_SMALLEST_DRAW = 10


@dataclass(frozen=True, eq=False)
class CorrectingLabels:
    """One rater's labels on one question."""

    rater: Pass
    judgement: Judgement
    weight: Floats
    """The rows that each usable label stands for, and zero on every other row."""
    sampled: Bools
    """The rows of the draws in which something is labelled."""
    obstacle: Obstacle | None
    skipped: int
    unused: int
    unsaid: int
    """Usable labels that say yes without saying which note."""

    @property
    def rows(self) -> Bools:
        return self.weight > 0

    def shortfall(self, rows: Bools) -> str | None:
        """Why the labels cannot speak for these judged rows, as the name of a method, if they cannot."""
        if not rows.any():
            return NO_ROWS
        if np.count_nonzero(rows & ~self.sampled) > MOST_UNSAMPLED * np.count_nonzero(rows):
            return UNLABELLED_DRAW
        return FEW_LABELS if np.count_nonzero(rows & self.rows) < min(FEWEST_IN_A_RATE, rows.sum()) else None

    def checked(
        self, tables: Tables, judge: Judgement, shares: tuple[Share, Share], rows: Bools, possible: Bools
    ) -> Checked:
        """`shares` are by the judge and by the person. A counted row that the judge never answered stays as it is."""
        fixed = rows & ~judge.answered & shares[0].counted.astype(np.bool_)
        rows = (rows & judge.answered) | fixed
        judged, labelled, fixed = shares[0].by_row(rows), shares[1].by_row(rows), fixed[rows]
        labelled = Counts(np.where(fixed, judged.k, labelled.k), np.where(fixed, judged.n, labelled.n))
        weight, verdict = np.where(fixed, 1.0, self.weight[rows]), judge.answer[rows].astype(np.int64)
        return Checked(tables.session[rows], tables.sessions, judged, labelled, weight, verdict, possible[rows])


def correcting_labels(tables: Tables) -> dict[str, CorrectingLabels]:
    """For each question that a model judged and someone labelled, the first rater whose labels can serve.

    People come before labels known by construction. Raters are never merged, and the order is that in which they
    began, so that nobody can shop for one.
    """
    raters: dict[str, list[CorrectingLabels]] = {}
    for rater in sorted(tables.data.passes, key=lambda pass_: pass_.definition.by != "human"):
        if rater.definition.by != "model" and rater.verdicts:
            judge = tables.judgement_on(question := rater.definition.question.name)
            if judge.source and judge.source.definition.by == "model":
                raters.setdefault(question, []).append(_labels(tables, judge, rater))
    return {
        question: next((labels for labels in candidates if not labels.obstacle), candidates[0])
        for question, candidates in raters.items()
    }


def _labels(tables: Tables, judge: Judgement, rater: Pass) -> CorrectingLabels:
    question, person = rater.definition.question, tables.judgement_of(rater)
    population = tables.human & judge.answered
    labelled = population & person.answered
    if labelled.any() and np.array_equal(labelled, population):
        usable, skipped, weight, sampled = labelled, 0, labelled.astype(np.float64), population
    else:
        drawn = {row for draw in tables.data.draws for row in draw.sample}
        asked = {row.id for row in tables.stored if row.id in drawn and not row.machine and question.name in row.seals}
        answers = {verdict.id: verdict.answer for verdict in person.verdicts if verdict}
        random = random_labels(tables.data.draws, question.name, asked, answers)
        usable, skipped = population & column(row.id in random.rows for row in tables.stored), random.skipped
        draw, whole = _merged_draws(tables, question.name), _labelled_whole(tables, population, labelled)
        if (whole & labelled & ~usable).any():
            draw, usable = np.where(whole, draw.max() + 1, draw), usable | (whole & labelled)
        weight, sampled = _weights(draw, population, usable)
    obstacle: Obstacle | None = None
    if judge.source and judge.source.definition.question != question:
        obstacle = "other_wording"
    elif usable.sum() < min(FEWEST_LABELS, population.sum()) or not usable.any():
        obstacle = _why_so_few(tables, question.name, labelled, skipped)
    unsaid = usable & person.yes & ~person.says_which
    if question.name == RELEVANCE:
        _allow_equals(tables, judge, person)
        _fill_in_notes(tables, judge, person, unsaid)
    unused = int(np.count_nonzero(labelled & ~usable))
    return CorrectingLabels(rater, person, weight, sampled, obstacle, skipped, unused, int(unsaid.sum()))


def _labelled_whole(tables: Tables, population: Bools, labelled: Bools) -> Bools:
    """The rows of the first freezes, for as long as the rater left out few enough of each. They need no sample."""
    rows, labels = (np.bincount(tables.frozen_at, part) for part in (population, labelled))
    first_gap = np.flatnonzero(rows - labels > MOST_SKIPPED * rows).min(initial=len(rows))
    whole: Bools = population & (tables.frozen_at < first_gap)
    return whole


def _why_so_few(tables: Tables, question: str, labelled: Bools, skipped: int) -> Obstacle:
    drawn = {row for draw in tables.data.draws if draw.question == question for row in draw.sample}
    inside = sum(tables.stored[at].id in drawn for at in np.flatnonzero(labelled))
    if labelled.sum() > 2 * inside:
        return "not_sampled"
    return "skipped" if inside + skipped >= FEWEST_LABELS else "too_few"


def _allow_equals(tables: Tables, judge: Judgement, person: Judgement) -> None:
    """A rater chooses one note for a need. Those that the judge holds equal to it meet that need too."""
    for at, (verdict, chosen) in enumerate(zip(judge.verdicts, person.chosen, strict=True)):
        if verdict and verdict.equals and chosen:
            needs = ((note, *next((group for group in verdict.equals if note in group), ())) for note in chosen)
            person.chosen[at] = met_by(needs, tables.outcomes[at].seen or ())


def _fill_in_notes(tables: Tables, judge: Judgement, person: Judgement, unsaid: Bools) -> None:
    """A bare yes takes the judge's choice of notes, or failing that every note that the hook named.

    Leaving such rows out would drop only relevant ones, and mostly those with several notes.
    """
    for at in np.flatnonzero(unsaid).tolist():
        named = range(len(tables.stored[at].notes)) if tables.kind is HOOK else None
        person.chosen[at] = judge.chosen[at] or named


def _merged_draws(tables: Tables, question: str) -> Ints:
    """Each row's draw, or -1. Small draws in a row count as one, since any of them may lack a label by chance."""
    numbers: dict[str, int] = {}
    number, drawn = 0, 0
    for draw in (draw for draw in tables.data.draws if draw.question == question):
        if drawn >= _SMALLEST_DRAW or (drawn and len(draw.sample) >= _SMALLEST_DRAW):
            number, drawn = number + 1, 0
        numbers |= dict.fromkeys(draw.pool, number)
        drawn += len(draw.sample)
    return np.fromiter((numbers.get(row.id, -1) for row in tables.stored), np.int64)


def _weights(draw: Ints, population: Bools, usable: Bools) -> tuple[Floats, Bools]:
    rows, labels = (np.bincount(draw + 1, part)[draw + 1] for part in (population, usable))
    return np.where(usable, rows / np.maximum(labels, 1), 0.0), labels > 0
