"""Delivery arms, compared as they were assigned."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec.structs import replace

from frozen.passes import APPLIED, FOLLOWED
from reports.estimates.estimator import Estimator
from reports.estimates.frame import Frame, Share, column
from reports.estimates.questions import answer_share, resting_on_relevance
from reports.results import Arm, Estimate, Experiment
from reports.stats.counts import Bools
from reports.stats.experiment import arm_differences, sessions_needed, split_p

UNLIKELY_SPLIT = 0.001
_CHARACTERS_PER_TOKEN = 4


def experiments(frame: Frame, estimator: Estimator) -> Iterator[Experiment]:
    """One for each seed and list of arms. Pooling two would compare arms that ran at different times."""
    settings = [row.assignment and (row.assignment.seed, row.assignment.arms) for row in frame.rows]
    for setting in sorted({one for one in settings if one and len(set(one[1])) > 1}):
        yield _experiment(frame, estimator, *setting, column(one == setting for one in settings))


def _experiment(frame: Frame, estimator: Estimator, seed: int, drawn: tuple[str, ...], rows: Bools) -> Experiment:
    names = sorted(set(drawn), key=lambda name: (name != "names", name != "holdout", name))
    members = {
        name: rows & column(row.assignment and row.assignment.arm == name for row in frame.rows) for name in names
    }
    source, relevant = frame.reported(APPLIED), frame.human & frame.judgement.yes
    followed = answer_share(frame, source, APPLIED, FOLLOWED)
    followed = Share(followed.hit, followed.counted, ~followed.counted).within(relevant)
    shares = {name: followed.within(members[name]) for name in names}
    counts = [estimator.count(share) for share in shares.values()]
    widened = dict(zip(names[1:], arm_differences(counts[1:], counts[0]), strict=True))
    sessions = [len(np.unique(frame.session[members[name]])) for name in names]
    misassigned = len(np.unique(frame.session[rows & column(row.misassigned for row in frame.rows)]))
    split = split_p(sessions, [drawn.count(name) for name in names])

    def arm(name: str, size: int) -> Arm:
        inside, difference = members[name], None
        if found := widened.get(name):
            label, sides = f"{name} - {names[0]}", (shares[name], shares[names[0]])
            difference = estimator.contrast("arm_applied", label, sides, "judged", source, ratio=False)
            difference = replace(difference, low=found.low, high=found.high, method=found.method)
        added = [
            row.assignment.added_characters
            for row, yes in zip(frame.rows, inside, strict=True)
            if yes and row.assignment
        ]
        reached = _reached(frame, name).within(inside & relevant)
        return Arm(
            name=name,
            sessions=size,
            firings=int(inside.sum()),
            added_tokens=sum(added) / len(added) / _CHARACTERS_PER_TOKEN if added else None,
            reached=estimator.rate("arm_reached", name, reached, "judged", frame.judgement.source),
            applied=resting_on_relevance(
                estimator.rate("arm_applied", name, shares[name], "judged", source), frame, source
            ),
            difference=difference and resting_on_relevance(difference, frame, source),
            finding=_finding(difference),
        )

    return Experiment(
        seed=seed,
        reference=names[0],
        arms=list(map(arm, names, sessions)),
        misassigned=misassigned,
        split_p=split,
        randomised=not misassigned and (split is None or split >= UNLIKELY_SPLIT),
        sessions_needed=sessions_needed(counts),
    )


def _reached(frame: Frame, arm: str) -> Share:
    """Whether a relevant note's text reached the context: by an open, or with the prompt in the content arm."""
    pairs = zip(frame.judgement.chosen, frame.outcomes, strict=True)
    hit = column(
        set(notes or ()).intersection(one.opened) or (arm == "content" and one.delivered) for notes, one in pairs
    )
    return Share(hit, frame.known, ~frame.known)


def _finding(difference: Estimate | None) -> Literal["reference", "better", "worse", "undecided"]:
    if difference is None:
        return "reference"
    if difference.low is None or difference.high is None:
        return "undecided"
    return "better" if difference.low > 0 else "worse" if difference.high < 0 else "undecided"
