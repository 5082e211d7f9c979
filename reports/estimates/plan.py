"""Size an experiment on the sessions, the rates and the pace of a finished study."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from frozen.dataset import Dataset
from frozen.errors import InputError
from frozen.passes import APPLIED
from frozen.times import DAY
from reports.estimates.arms import assignments, followed_measure
from reports.estimates.frame import Frame, Share
from reports.estimates.labels import correcting_labels
from reports.results.plan import ExperimentPlan, PilotOutcome
from reports.stats.counts import Bools, Counts
from reports.stats.planning import FEWEST_SESSIONS, POWER, planned_labels, planned_sessions, surviving_effect
from reports.stats.rates import wilson

MOST_ARMS = 20
SMALLEST_EFFECT = 0.01
ASSUMED_DISAGREEMENT = 0.2
PACE_DAYS = 56


class _Pilot(NamedTuple):
    outcome: PilotOutcome
    arms: list[Counts]
    undecided: float = 0.0


def check_request(effect: float, arms: int, undecided: float | None) -> None:
    if not SMALLEST_EFFECT <= effect < 1:
        raise InputError(f"--effect is a share from {SMALLEST_EFFECT} to under 1. Write ten points as 0.1.")
    if not 2 <= arms <= MOST_ARMS:
        raise InputError(f"--arms must be from 2 to {MOST_ARMS}, the reference included.")
    if undecided is not None and not 0 <= undecided < 1:
        raise InputError("--undecided is a share from 0 to under 1. Write 5% as 0.05.")


def plan(data: Dataset, times: Mapping[str, int], effect: float, arms: int, undecided: float | None) -> ExperimentPlan:
    """`times` has each row's time in milliseconds, by its id. `undecided` replaces the study's own share."""
    check_request(effect, arms, undecided)
    frame = Frame(data)
    relevant = frame.human & frame.judgement.yes
    if (judge := frame.judgement.source) is None:
        raise InputError("A plan counts relevant firings, and no row has a verdict yet. Run: census judge")
    if (pilot_sessions := frame.sessions_in(relevant)) < FEWEST_SESSIONS:
        raise InputError(
            f"A plan takes {FEWEST_SESSIONS} sessions in which a note was relevant, and this study has "
            f"{pilot_sessions}. Freeze and judge more sessions first."
        )
    pilot = _pilot(frame, relevant)
    undecided = pilot.undecided if undecided is None else undecided
    _check_survival(effect, undecided)
    per_arm = planned_sessions(pilot.arms, effect, arms, undecided, stand_in=pilot.outcome != "applied")
    assert per_arm is not None
    # The protocol counts every session in which the hook fires, and only some of them have a relevant firing.
    firing = relevant if frame.catalogue else frame.every
    sessions = math.ceil(per_arm * arms * _decided_sessions(frame, firing, relevant) / pilot_sessions)
    per_week, days = _pace(frame, firing, times)
    measured = _disagreement(frame)
    disagreement = ASSUMED_DISAGREEMENT if measured is None else measured
    rows = 2 * per_arm * int(relevant.sum()) / pilot_sessions
    return ExperimentPlan(
        effect=effect,
        arms=arms,
        power=POWER,
        sessions=sessions,
        weeks=sessions / per_week,
        sessions_per_week=per_week,
        pace_days=days,
        corrected_sessions=2 * sessions,
        corrected_weeks=2 * sessions / per_week,
        labels=arms * planned_labels(rows, effect, arms, undecided, disagreement),
        disagreement=disagreement,
        disagreement_measured=measured is not None,
        undecided=undecided,
        pilot_outcome=pilot.outcome,
        pilot_sessions=pilot_sessions,
        catalogue=frame.catalogue,
        under_way=any(assignments(frame)),
        screening=judge.definition.screening,
    )


def _pilot(frame: Frame, relevant: Bools) -> _Pilot:
    """The outcome nearest to the experiment's that enough sessions have."""
    said = frame.judgement_on(APPLIED)
    followed = followed_measure(frame).share(said)
    experiments = list(assignments(frame))
    # Each arm is taken about its own rate, or an effect would pass for a difference between sessions.
    for parts in (*([list(experiments[-1].arms.values())] if experiments else ()), [frame.every]):
        counts = [frame.count(followed.within(rows)) for rows in parts]
        if sum(arm.clusters for arm in counts) >= FEWEST_SESSIONS:
            # Outside an experiment, many rows are never asked for want of a note's text, which the hook would keep.
            asked = relevant & (np.logical_or.reduce(parts) if len(parts) > 1 else said.answer > 0)
            return _Pilot("applied", counts, 1 - sum(arm.total for arm in counts) / int(asked.sum()))
    nothing = ~frame.every
    opened = frame.count(Share(frame.opened, relevant & frame.known, nothing))
    if opened.clusters >= FEWEST_SESSIONS:
        return _Pilot("opened", [opened])
    return _Pilot("none", [frame.count(Share(nothing, relevant, nothing))])


def _check_survival(effect: float, undecided: float) -> None:
    if surviving_effect(effect, undecided) < SMALLEST_EFFECT / 2:
        raise InputError(
            f"No experiment can show {100 * effect:g} points while {undecided:.0%} of relevant firings get no decided "
            "answer, since those firings alone could account for it. Plan for a larger --effect; or make the question "
            "`applied` easier to decide, and give the share that you then expect as --undecided."
        )


def _decided_sessions(frame: Frame, firing: Bools, relevant: Bools) -> int:
    """The sessions, leaving out those that may have a relevant firing among rows that were never judged."""
    unjudged = firing & frame.human & ~frame.judgement.answered & ~frame.withheld
    return frame.sessions_in(firing) - (frame.sessions_in(unjudged | relevant) - frame.sessions_in(relevant))


def _pace(frame: Frame, firing: Bools, times: Mapping[str, int]) -> tuple[float, int]:
    """Sessions that began each week, and the days over which that was measured."""
    time = np.fromiter((times[row.id] for row in frame.rows), np.int64)[firing]
    began = np.full(frame.sessions, time.max() + 1)
    np.minimum.at(began, frame.session[firing], time)
    began = began[began <= time.max()]
    days = min(max((began.max() - began.min()) // DAY + 1, 7), PACE_DAYS)
    return 7 * int(np.count_nonzero(began > began.max() - days * DAY)) / int(days), int(days)


def _disagreement(frame: Frame) -> float | None:
    """The upper 95% limit of the share of labelled rows on which the judge's answer on `applied` differs."""
    labels = correcting_labels(frame).get(APPLIED)
    if labels is None or labels.obstacle:
        return None
    followed = followed_measure(frame)
    judge, person = followed.share(frame.judgement_on(APPLIED)), followed.share(labels.judgement)
    return wilson(int(np.count_nonzero(labels.rows & (judge.hit != person.hit))), int(labels.rows.sum()))[1]
