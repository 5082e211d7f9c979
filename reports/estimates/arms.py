"""The rows of each experiment by arm, the checks of the assignment, and each arm's own rates."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.passes import APPLIED, FOLLOWED
from reports.estimates.frame import Frame, Judgement, Share, column, overlap
from reports.estimates.measures import Measure, Measurer
from reports.estimates.questions import answer_measure
from reports.results import Arm, ArmFinding, Experiment
from reports.stats.counts import Bools
from reports.stats.experiment import split_p

UNLIKELY_SPLIT = 0.001
ARM_APPLIED = "arm_applied"
FINDINGS: dict[int, ArmFinding] = {1: "better", -1: "worse", 0: "undecided"}


@dataclass(frozen=True, eq=False)
class Assigned:
    """The rows that one seed assigned among one list of arms."""

    frame: Frame
    seed: int
    drawn: tuple[str, ...]
    """An arm that stands twice gets twice the sessions."""
    rows: Bools

    @cached_property
    def arms(self) -> dict[str, Bools]:
        """Each arm's rows. The reference comes first."""
        names = sorted(set(self.drawn), key=lambda name: (name != "names", name != "holdout", name))
        rows = self.frame.rows
        return {
            name: self.rows & column(row.assignment and row.assignment.arm == name for row in rows) for name in names
        }

    def experiment(self, arms: list[Arm], sessions_needed: int | None) -> Experiment:
        misassigned = self.frame.sessions_in(self.rows & column(row.misassigned for row in self.frame.rows))
        split = split_p([arm.sessions for arm in arms], [self.drawn.count(arm.name) for arm in arms])
        return Experiment(
            seed=self.seed,
            reference=arms[0].name,
            arms=arms,
            misassigned=misassigned,
            split_p=split,
            randomised=not misassigned and (split is None or split >= UNLIKELY_SPLIT),
            sessions_needed=sessions_needed,
        )


def assignments(frame: Frame) -> Iterator[Assigned]:
    """One for each seed and list of arms. Pooling two would compare arms that ran at different times."""
    settings = [row.assignment and (row.assignment.seed, row.assignment.arms) for row in frame.rows]
    for setting in sorted({setting for setting in settings if setting and len(set(setting[1])) > 1}):
        yield Assigned(frame, *setting, column(own == setting for own in settings))


def followed_measure(frame: Frame) -> Measure:
    """Followed, of relevant firings. Every one of them without a decided answer is missing."""
    relevant = frame.human & frame.judgement.yes
    answered = answer_measure(frame, ARM_APPLIED, APPLIED, FOLLOWED, relevant)

    def share(said: Judgement) -> Share:
        followed = answered.share(said)
        return Share(followed.hit, followed.counted, relevant & (followed.counted == 0))

    return Measure(ARM_APPLIED, share, APPLIED, among=relevant)


def reached_share(frame: Frame, arm: str) -> Share:
    """Whether a relevant note's text reached the context: by an open, or with the prompt in the content arm."""
    opened = overlap(frame.judgement.chosen, [outcome.opened for outcome in frame.outcomes], frame.opened)
    return Share(opened | (frame.arrived & (arm == "content")), frame.known, ~frame.known)


def uncompared_arm(measurer: Measurer, followed: Measure, name: str, rows: Bools) -> Arm:
    """An arm with its own rates, as the reference has them."""
    frame = measurer.frame
    assignments = (frame.rows[at].assignment for at in np.flatnonzero(rows))
    added = [assignment.added_characters for assignment in assignments if assignment]
    reached = reached_share(frame, name).within(rows & frame.human & frame.judgement.yes)
    return Arm(
        name=name,
        sessions=frame.sessions_in(rows),
        firings=int(rows.sum()),
        added_tokens=sum(added) / len(added) / CHARACTERS_PER_TOKEN if added else None,
        reached=measurer.estimator.rate("arm_reached", name, reached, "judged", frame.judgement.source),
        applied=measurer.judged(followed, name, rows),
        difference=None,
        finding="reference",
    )
