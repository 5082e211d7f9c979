"""Delivery arms, compared as they were assigned."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from math import comb

import numpy as np
from msgspec.structs import replace

from frozen.design import design_in
from frozen.passes import APPLIED
from reports.estimates.arm_comparer import ArmComparer
from reports.estimates.arms import ARM_APPLIED, FINDINGS, Assigned, assignments, followed_measure, uncompared_arm
from reports.estimates.frame import Frame
from reports.estimates.hook_rates import relevant_note_share
from reports.estimates.measures import Measure, Measurer
from reports.estimates.sealing import protocols_since_known
from reports.results import Arm, BestArms, Experiment
from reports.stats.counts import Bools
from reports.stats.looks import StudyProgress, level_at
from reports.stats.planning import planned_sessions

PLANNED_EFFECT = 0.10


def experiments(measurer: Measurer) -> Iterator[Experiment]:
    frame = measurer.frame
    for whole in assignments(frame):
        stage, planned, rows = _look(frame, whole.rows)
        assigned = dataclasses.replace(whole, rows=rows)
        yield replace(
            _compared(measurer, assigned, stage),
            look="final" if stage == "final" else "interim",
            planned_sessions=planned,
            plan_sealed=stage != "endless",
            later_sessions=frame.sessions_in(whole.rows) - frame.sessions_in(assigned.rows),
        )


def _look(frame: Frame, rows: Bools) -> tuple[StudyProgress, int | None, Bools]:
    """Where the experiment stands, its planned size, and the rows to compare.

    The final look has the rows of the first freeze that reached the sealed size. Later rows and a later size are
    ignored, or every report after that freeze would be one more look.
    """
    entries, protocols = frame.data.entries, protocols_since_known(frame, rows)
    sealed = design_in(protocols[0]).planned_sessions
    changes = (entries.index(entry) for entry in protocols if design_in(entry).planned_sessions != sealed)
    changed_at = next(changes, len(entries))
    for freeze in np.unique(frame.frozen_at[rows]) if sealed else ():
        so_far: Bools = rows & (frame.frozen_at <= freeze)
        if sealed and freeze < changed_at and frame.sessions_in(so_far) >= sealed:
            return "final", sealed, so_far
    standing = sealed and changed_at == len(entries)
    return "before_the_end" if standing else "endless", frame.design.planned_sessions, rows


def _compared(measurer: Measurer, assigned: Assigned, stage: StudyProgress) -> Experiment:
    frame, followed, members = measurer.frame, followed_measure(measurer.frame), assigned.arms
    level = partial(level_at, stage, frame.sessions_in(assigned.rows))
    reference, *others = (
        _with_seen(measurer, uncompared_arm(measurer, followed, name, rows), rows) for name, rows in members.items()
    )
    against_reference = level(sum(1 for arm in others if arm.applied.n))
    pooled = ArmComparer(measurer, followed, members)
    first = _first_relevant(frame, assigned.rows)
    first_only = ArmComparer(
        measurer,
        dataclasses.replace(followed, id=f"{ARM_APPLIED}.first", correct=pooled.corrects_every_arm),
        {name: rows & first for name, rows in members.items()},
    )

    def against(arm: Arm) -> Arm:
        decision = pooled.decide(arm.name, reference.name, against_reference)
        return replace(
            arm,
            difference=decision.difference,
            finding=FINDINGS[decision.effect],
            doubt=decision.doubt,
            judged_difference=decision.judged_difference,
            worst_case=decision.worst_case,
            first_firing=first_only.decide(arm.name, reference.name, against_reference).difference,
        )

    arms = [reference, *map(against, others)]
    if measurer.corrects(followed):
        arms = [
            replace(arm, applied_corrected=measurer.corrected(followed, arm.name, members[arm.name])) for arm in arms
        ]
    experiment = assigned.experiment(arms, _sessions_needed(measurer, followed, members))
    rates = {arm.name: (arm.applied_corrected if pooled.corrects_every_arm else None) or arm.applied for arm in arms}
    ranked = sorted(
        (name for name in rates if rates[name].value is not None), key=lambda name: -(rates[name].value or 0)
    )
    if len(ranked) < 2:
        return experiment
    # The two were picked by their results, so the risk is shared among every pair that they could have been.
    decision = pooled.decide(ranked[0], ranked[1], level(comb(len(ranked), 2)))
    best = BestArms(best=ranked[0], second=ranked[1], difference=decision.difference, apart=bool(decision.effect))
    return replace(experiment, best=best)


def _with_seen(measurer: Measurer, arm: Arm, rows: Bools) -> Arm:
    """A note that is still in view from an earlier turn has reached the model too, where the snapshots show that."""
    frame, said = measurer.frame, measurer.frame.judgement
    if not (rows & frame.seen_known).any():
        return arm
    seen = relevant_note_share(said, frame.seen_notes, frame.seen_known, rows & frame.human & said.yes)
    return replace(arm, reached=measurer.estimator.rate("arm_seen", arm.name, seen, "judged", said.source))


def _first_relevant(frame: Frame, rows: Bools) -> Bools:
    """Each session's first relevant firing. A failure can draw a correcting prompt, and so add later ones."""
    candidates = np.flatnonzero(rows & frame.human & frame.judgement.yes)
    in_order = candidates[np.argsort([frame.rows[at].place for at in candidates], kind="stable")]
    first = np.zeros(len(rows), np.bool_)
    first[in_order[np.unique(frame.session[in_order], return_index=True)[1]]] = True
    return first


def _sessions_needed(measurer: Measurer, followed: Measure, members: dict[str, Bools]) -> int | None:
    frame = measurer.frame
    shares = [measurer.share(followed, frame.judgement_on(APPLIED)).within(rows) for rows in members.values()]
    counts, undecided = list(map(frame.count, shares)), sum(int(share.missing.sum()) for share in shares)
    rows = undecided + sum(arm.total for arm in counts)
    return planned_sessions(counts, PLANNED_EFFECT, len(members), undecided / rows) if rows else None
