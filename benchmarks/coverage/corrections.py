"""The coverage of corrected estimates on synthetic judges, made by the code that makes a report's."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.coverage import studies
from benchmarks.coverage.studies import COVERAGE_HEADING, ROWS, SAMPLE, Cases, Sessions, heading, holds, line, scaled
from frozen.design import ALL
from reports.estimates.estimator import Measurer
from reports.measures import CONTROL, NEEDED_SEEN, RELEVANT_SEEN, RIGHT, measure
from reports.results import Estimate
from reports.stats.conditionals import fewest_labels
from reports.stats.counts import Bools
from reports.stats.labelled import Labelled
from tests.support.datasets import Synthetic

RELEVANCE = (0.68, 0.26)
OPENED_IF_RELEVANT, OPENED_IF_NOT = 0.3, 0.05
BANDS = ((10, "10 or more"), (5, "5–9"), (1, "1–4"), (0, "0"))


class Rated:
    """A study's measurer and all its rows."""

    def __init__(self, study: Synthetic) -> None:
        self.measurer: Measurer = study.measurer()
        self.every = self.measurer.tables.every

    def corrected(self, name: str) -> Estimate:
        return self.measurer.corrected(measure(name), ALL, self.every)


def opens(sessions: Sessions, relevant: Bools, if_relevant: float = OPENED_IF_RELEVANT) -> Bools:
    return np.where(relevant, sessions.outcome(if_relevant), sessions.outcome(OPENED_IF_NOT))


def labelled(sessions: Sessions, truth: Bools, judged: Bools, opened: Bools, labels: int) -> Synthetic:
    study = Synthetic().freeze(sessions.of_row, opened=opened).judge(judged)
    return study.label(study.draw(labels, sessions.rng), truth)


def one_draw(sessions: Sessions, share: float) -> Cases:
    truth = sessions.outcome(share)
    opened = opens(sessions, truth)
    judges = {
        "judge right 85% of the time": sessions.judge(truth, 0.85),
        "right 98%, so that labels often all agree": sessions.judge(truth, 0.98),
        "errors clustered": truth == sessions.outcome(0.85),
    }
    for name, judged in judges.items():
        rated = Rated(labelled(sessions, truth, judged, opened, SAMPLE))
        yield f"Relevant, {name}", rated.corrected("relevant"), share
        yield f"Seen of relevant, {name}", rated.corrected(RELEVANT_SEEN), OPENED_IF_RELEVANT


def two_draws(sessions: Sessions, share: float) -> Cases:
    """Two halves that are frozen and sampled apart, with 60 labels and 30. Opens rise by 20 points between them."""
    truth, rng = sessions.outcome(share), sessions.rng
    late = sessions.of_row > np.clip(sessions.of_row[ROWS // 2], 2, sessions.count - 4)
    if min(late.sum(), (~late).sum()) < SAMPLE:
        return
    opened = np.where(late, opens(sessions, truth, OPENED_IF_RELEVANT + 0.2), opens(sessions, truth))
    study = Synthetic()
    for rows, labels in ((~late, SAMPLE), (late, SAMPLE // 2)):
        sample = study.freeze(sessions.of_row[rows], opened=opened[rows]).draw(labels, rng)
    rated = Rated(study.judge(sessions.judge(truth, 0.85)).label(sample, truth))
    yield "Relevant, draws of 60 and 30", rated.corrected("relevant"), share
    seen = measure(RELEVANT_SEEN)
    yield (
        "Difference in seen between them",
        rated.measurer.corrected_contrast("", ALL, (seen, late), (seen, ~late)),
        0.2,
    )


def catalogue(sessions: Sessions, share: float) -> Cases:
    """A rate over pairs of a prompt and a note: each of two notes is needed, judged and seen by itself."""
    needed = [sessions.outcome(share / 2) for _ in range(2)]
    judged, seen = [sessions.judge(own, 0.9) for own in needed], [opens(sessions, own, 0.5) for own in needed]
    study = Synthetic(catalogue=True).freeze(sessions.of_row, seen=_positions(seen)).judge(_positions(judged))
    measurer = study.label(study.draw(SAMPLE, sessions.rng), _positions(needed)).measurer()
    yield (
        "Seen of needed notes, in a catalogue",
        measurer.corrected(measure(NEEDED_SEEN), ALL, measurer.tables.every),
        0.5,
    )


def _positions(by_note: list[Bools]) -> list[tuple[int, ...]]:
    return [(0,) * first + (1,) * second for first, second in zip(*(own.tolist() for own in by_note), strict=True)]


def table(effort: float) -> Iterator[str]:
    yield COVERAGE_HEADING
    for scenario in (one_draw, two_draws, catalogue):
        yield from studies.coverage_rows(scenario, RELEVANCE, scaled(300, effort))


def _ratio(sessions: Sessions, share: float, labels: int) -> Cases:
    truth = sessions.outcome(share)
    opened, judged = opens(sessions, truth), sessions.judge(truth, 0.85)
    rated = Rated(labelled(sessions, truth, judged, opened, labels))
    label = np.where(rated.measurer.labels_on("relevance").rows, truth, -1)
    thinnest = fewest_labels(Labelled(sessions.of_row, np.zeros(ROWS, int), judged, label), opened)
    sides = ((measure(name), rated.every) for name in (RIGHT, CONTROL))
    band = next(name for least, name in BANDS if thinnest >= least)
    yield band, rated.measurer.corrected_contrast("", ALL, *sides, ratio=True), OPENED_IF_RELEVANT / OPENED_IF_NOT


def ratio_table(effort: float) -> Iterator[str]:
    """The corrected ratio by the labels in its thinnest stratum, which is why a report asks for ten."""
    bands: dict[str, list[tuple[Estimate, float]]] = defaultdict(list)
    for labels, correlation in product((60, 120, 200, 300), studies.CORRELATIONS):
        scenario = partial(_ratio, labels=labels)
        for band, estimate, truth in studies.simulate(scenario, 120, correlation, RELEVANCE[0], scaled(200, effort)):
            bands[band].append((estimate, truth))
    yield heading("Labels in the thinnest stratum", "Studies", "Coverage", "No value")
    for band in (name for _, name in reversed(BANDS) if name in bands):
        covered = np.mean([holds(*case) for case in bands[band]])
        valueless = np.mean([estimate.value is None for estimate, _ in bands[band]])
        yield line(band, f"{len(bands[band]):,}", f"{covered:.0%}", f"{valueless:.0%}")
