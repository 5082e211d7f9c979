"""Size an experiment on the sessions, the rates and the pace of a finished study."""

import math
from collections.abc import Mapping

import numpy as np

from frozen.dataset import Dataset
from frozen.errors import InputError
from frozen.passes import APPLIED
from frozen.times import DAY
from reports.estimates.experiments import assignments
from reports.estimates.labels import correcting_labels
from reports.estimates.tables import Share, Tables, column
from reports.measures import ARM_APPLIED, CATALOGUE
from reports.results import ExperimentPlan, PilotOutcome
from reports.stats.counts import Bools, Counts
from reports.stats.planning import POWER, SMALLEST_PILOT, planned_labels, planned_sessions, surviving_effect
from reports.stats.rates import wilson

MOST_ARMS = 20
SMALLEST_EFFECT = 0.01
ASSUMED_DISAGREEMENT = 0.2
PACE_DAYS = 56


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
    tables = Tables(data)
    relevant = tables.human & tables.judgement.yes
    if (judge := tables.judgement.source) is None:
        raise InputError("A plan counts relevant firings, and no row has a verdict yet. Run: census judge")
    if (pilot_sessions := tables.sessions_in(relevant)) < SMALLEST_PILOT:
        raise InputError(
            f"A plan takes {SMALLEST_PILOT} sessions in which a note was relevant, and this study has "
            f"{pilot_sessions}. Freeze and judge more sessions first."
        )
    outcome, pilot = _pilot(tables, relevant)
    undecided = _undecided(tables, relevant) if undecided is None else undecided
    _check_survival(effect, undecided)
    per_arm = planned_sessions(pilot, effect, arms, undecided, stand_in=outcome != "applied")
    assert per_arm is not None
    # The protocol counts every session in which the hook fires, and only some of them have a relevant firing.
    catalogue = tables.kind is CATALOGUE
    firing = relevant if catalogue else tables.every
    sessions = math.ceil(per_arm * arms * _judged_sessions(tables, firing, relevant) / pilot_sessions)
    per_week, days = _pace(tables, firing, times)
    measured = _disagreement(tables)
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
        pilot_outcome=outcome,
        pilot_sessions=pilot_sessions,
        catalogue=catalogue,
        under_way=any(assignments(tables)),
        screening=judge.definition.screening,
    )


def _pilot(tables: Tables, relevant: Bools) -> tuple[PilotOutcome, list[Counts]]:
    """The outcome nearest to the experiment's that enough sessions have, by arm and session."""
    followed, nothing = tables.share(ARM_APPLIED), ~tables.every
    # Each arm is taken about its own rate, or an effect would pass for a difference between sessions.
    arms = [rows for experiment in assignments(tables) for rows in experiment.arms.values()]
    candidates: list[tuple[PilotOutcome, list[Share]]] = [
        ("applied", [followed.within(rows) for rows in arms]),
        ("applied", [followed]),
        ("opened", [Share(tables.where("any_opened"), tables.traced, nothing).within(relevant)]),
    ]
    for outcome, shares in candidates:
        counts = list(map(tables.count, shares))
        if sum(arm.clusters for arm in counts) >= SMALLEST_PILOT:
            return outcome, counts
    return "none", [tables.count(Share(nothing, relevant, nothing))]


def _undecided(tables: Tables, relevant: Bools) -> float:
    """The share of relevant firings with no decided answer on `applied`, once any has an answer.

    Outside an experiment, the rows that were never asked are left out: most lack a note's text, which the hook keeps.
    """
    said = tables.judgement_on(APPLIED)
    answered = relevant & (said.answer > 0)
    in_experiments = relevant & column(row.assignment and len(set(row.assignment.arms)) > 1 for row in tables.stored)
    rows = in_experiments if (in_experiments & answered).any() else answered
    return float(tables.share(ARM_APPLIED).missing[rows].mean()) if rows.any() else 0.0


def _check_survival(effect: float, undecided: float) -> None:
    if surviving_effect(effect, undecided) < SMALLEST_EFFECT / 2:
        raise InputError(
            f"No experiment can show {100 * effect:g} points while {undecided:.0%} of relevant firings get no decided "
            "answer, since those firings alone could account for it. Plan for a larger --effect; or make the question "
            "`applied` easier to decide, and give the share that you then expect as --undecided."
        )


def _judged_sessions(tables: Tables, firing: Bools, relevant: Bools) -> int:
    """The sessions, leaving out those that may have a relevant firing among rows that were never judged."""
    unjudged = firing & tables.where("human and not judged and not withheld")
    return tables.sessions_in(firing) - (tables.sessions_in(unjudged | relevant) - tables.sessions_in(relevant))


def _pace(tables: Tables, firing: Bools, times: Mapping[str, int]) -> tuple[float, int]:
    """Sessions that began each week, and the days over which that was measured."""
    time = np.fromiter((times[row.id] for row in tables.stored), np.int64)[firing]
    began = np.full(tables.sessions, time.max() + 1)
    np.minimum.at(began, tables.session[firing], time)
    began = began[began <= time.max()]
    days = min(max((began.max() - began.min()) // DAY + 1, 7), PACE_DAYS)
    return 7 * int(np.count_nonzero(began > began.max() - days * DAY)) / int(days), int(days)


def _disagreement(tables: Tables) -> float | None:
    """The upper 95% limit of the share of labelled rows on which the judge's answer on `applied` differs."""
    labels = correcting_labels(tables).get(APPLIED)
    if labels is None or labels.obstacle:
        return None
    judge, person = tables.share(ARM_APPLIED), tables.share(ARM_APPLIED, labels.judgement)
    return wilson(int(np.count_nonzero(labels.rows & (judge.hit != person.hit))), int(labels.rows.sum()))[1]
