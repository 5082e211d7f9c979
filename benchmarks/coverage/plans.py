"""The true power of `census plan`: each experiment has the size that one pilot study of its own gave."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.coverage.studies import SEED, Sessions, heading, line, scaled
from frozen.arms import ARMS
from frozen.passes import APPLIED, FOLLOWED
from reports.estimates.experiments import experiments
from reports.estimates.plan import plan
from tests.support.datasets import Synthetic

EFFECT, BASELINE, RELEVANT, ROWS_A_SESSION = 0.2, 0.35, 0.5, 5


@dataclass(frozen=True)
class Scenario:
    title: str
    pilot: int = 60
    correlation: float = 0.1
    arms: int = 2
    undecided: float = 0.0
    applied: bool = True
    """Whether the pilot was judged on `applied`."""
    corrected: bool = False
    """The judge is wrong on 15% of rows, and the experiment has the sessions and the labels to correct it."""


SCENARIOS = (
    Scenario("A pilot of 60 sessions"),
    Scenario("Of 20 sessions", pilot=20),
    Scenario("Correlation 0.3", correlation=0.3),
    Scenario("Four arms", arms=4),
    Scenario("5% undecided", undecided=0.05),
    Scenario("A pilot without `applied`, correlation 0.3", correlation=0.3, applied=False),
    Scenario("Corrected by the planned labels", corrected=True),
)


def _study(scenario: Scenario, count: int, rng: np.random.Generator, *, pilot: bool, labels: int = 0) -> Synthetic:
    sessions = Sessions.drawn(count, scenario.correlation, rng, ROWS_A_SESSION * count)
    arm, relevant = rng.integers(1 if pilot else scenario.arms, size=count)[sessions.of_row], sessions.outcome(RELEVANT)
    truth = np.where(arm == 1, sessions.outcome(BASELINE + EFFECT), sessions.outcome(BASELINE))
    judged, true = (
        np.where(relevant, np.where(followed, FOLLOWED, "not followed"), None)
        for followed in (sessions.judge(truth, 0.85) if labels else truth, truth)
    )
    judged[relevant & sessions.chance(scenario.undecided)] = "cannot tell"
    study = Synthetic(f"[experiment]\nsessions = {count}")
    names = None if pilot else np.array(ARMS)[arm]
    study.freeze(sessions.of_row, arm=names, arms=ARMS[: scenario.arms], opened=sessions.outcome(0.3)).judge(relevant)
    if scenario.applied or not pilot:
        study.judge(judged, APPLIED)
    if labels:
        study.label(study.draw(min(labels, relevant.sum()), rng, APPLIED), true, APPLIED)
    return study


def _planned_trial(scenario: Scenario, rng: np.random.Generator) -> tuple[int, bool]:
    pilot = _study(scenario, scenario.pilot, rng, pilot=True)
    times = {row.id: 0 for row in pilot.rows}
    sized = plan(pilot.dataset, times, EFFECT, scenario.arms, None)
    sessions, labels = (sized.corrected_sessions, sized.labels) if scenario.corrected else (sized.sessions, 0)
    experiment = next(experiments(_study(scenario, sessions, rng, pilot=False, labels=labels).measurer()))
    return sessions, next(arm for arm in experiment.arms if arm.name == ARMS[1]).finding == "better"


def table(effort: float) -> Iterator[str]:
    yield heading("Planning for 20 points", "Sessions: median (middle 80% of pilots)", "Effect found")
    for scenario in SCENARIOS:
        rng = np.random.default_rng([SEED, *scenario.title.encode()])
        sessions, found = zip(*(_planned_trial(scenario, rng) for _ in range(scaled(300, effort))), strict=True)
        low, median, high = (round(size) for size in np.quantile(sessions, [0.1, 0.5, 0.9]))
        yield line(scenario.title, f"{median:,} ({low:,}–{high:,})", f"{np.mean(found):.0%}")
