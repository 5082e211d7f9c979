"""Synthetic experiments at their planned look, compared by the code that compares a report's arms."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.coverage.studies import SEED, Sessions, heading, holds, line, scaled
from frozen.arms import ARMS
from frozen.passes import APPLIED, FOLLOWED
from reports.estimates.experiments import experiments
from reports.results import Experiment
from reports.stats.counts import Bools
from tests.support.datasets import Synthetic

BASELINE = 0.4
ROWS_A_SESSION = 5


@dataclass(frozen=True)
class Scenario:
    """The first arm is the reference, and the second gets whatever is planted."""

    title: str
    sessions: int = 120
    arms: int = 2
    effect: float = 0.0
    lenient: bool = False
    """The judge says "followed" for 25% of failures and 95% of successes in one arm, and 5% and 75% in the other."""
    undecided: float = 0.0
    """The share of the reference's successes that come back as "cannot tell"."""
    labels: int = 0
    prompted: bool = False
    """Every failure on a session's first firing draws three more prompts, which succeed nine times in ten."""


NO_EFFECT = (
    Scenario("A perfect judge"),
    Scenario("The same, 15 sessions an arm", sessions=30),
    Scenario("The same, four arms", arms=4),
    Scenario("The judge is more lenient in one arm; 100 labels", lenient=True, labels=100),
    Scenario("The same, 300 labels", lenient=True, labels=300),
    Scenario("The same, 25 labels", lenient=True, labels=25),
    Scenario("40% of one arm's successes become “cannot tell”", undecided=0.4),
    Scenario("The same, 100 labels", undecided=0.4, labels=100),
)
EFFECTS = (
    Scenario("+20 points", effect=0.2),
    Scenario("+20 points, a lenient judge, 300 labels", effect=0.2, lenient=True, labels=300),
    Scenario("+20 points, and failures draw correcting prompts", effect=0.2, prompted=True),
)


def _answers(followed: Bools) -> np.ndarray:
    return np.where(followed, FOLLOWED, "not followed").astype(object)


def trial(scenario: Scenario, rng: np.random.Generator) -> Experiment:
    sessions = Sessions.drawn(scenario.sessions, 0.1, rng, ROWS_A_SESSION * scenario.sessions)
    session, arm_of_session = sessions.of_row, rng.integers(scenario.arms, size=scenario.sessions)
    treated = arm_of_session[session] == 1
    truth = np.where(treated, sessions.outcome(BASELINE + scenario.effect), sessions.outcome(BASELINE))
    judged = truth
    if scenario.lenient:
        judged = sessions.chance(0.05 + 0.7 * truth + 0.2 * treated)
    answers = _answers(judged)
    answers[truth & ~treated & sessions.chance(scenario.undecided)] = "cannot tell"
    if scenario.prompted:
        failed = np.flatnonzero(~truth[np.unique(session, return_index=True)[1]]).repeat(3)
        session, answers = np.append(session, failed), np.append(answers, _answers(rng.random(len(failed)) < 0.9))
    study = Synthetic(f"[experiment]\nsessions = {scenario.sessions}")
    study.freeze(session, arm=np.array(ARMS)[arm_of_session[session]], arms=ARMS[: scenario.arms])
    study.judge(True).judge(answers, APPLIED)
    if scenario.labels:
        study.label(study.draw(scenario.labels, rng, APPLIED), _answers(truth), APPLIED)
    return next(experiments(study.measurer()))


def _trials(scenario: Scenario, count: int) -> Iterator[Experiment]:
    rng = np.random.default_rng([SEED, *scenario.title.encode()])
    return (trial(scenario, rng) for _ in range(count))


def _judged_alone_excludes_zero(experiment: Experiment) -> bool:
    differences = (arm.judged_difference or arm.difference for arm in experiment.arms[1:])
    return any(difference.low is not None and not holds(difference, 0) for difference in differences)


def table(effort: float) -> Iterator[str]:
    yield heading("With no true effect", "The judged difference excludes zero", "An effect is claimed")
    for scenario in NO_EFFECT:
        trials = list(_trials(scenario, scaled(1500, effort)))
        claimed = np.mean([any(arm.finding in ("better", "worse") for arm in each.arms) for each in trials])
        yield line(scenario.title, f"{np.mean(list(map(_judged_alone_excludes_zero, trials))):.1%}", f"{claimed:.1%}")
    yield ""
    yield heading("Planted", "Mean difference", "Its coverage", "Found", "Mean on first firings", "Its coverage")
    for scenario in EFFECTS:
        arms = [experiment.arms[1] for experiment in _trials(scenario, scaled(500, effort))]
        pooled, first = (
            (
                f"{100 * np.mean([estimate.value for estimate in estimates]):+.1f}",
                f"{np.mean([holds(estimate, scenario.effect) for estimate in estimates]):.0%}",
            )
            for estimates in ([arm.difference for arm in arms], [arm.first_firing for arm in arms])
        )
        yield line(scenario.title, *pooled, f"{np.mean([arm.finding == 'better' for arm in arms]):.0%}", *first)
