"""The size of an experiment, as `census plan` gives it."""

from typing import Literal

from reports.results.estimate import Part

PilotOutcome = Literal["applied", "opened", "none"]


class ExperimentPlan(Part, frozen=True, kw_only=True):
    """How many sessions and weeks it takes to find an effect on `applied`, going by an earlier study."""

    effect: float
    """The difference between two arms, as a share of their relevant firings."""
    arms: int
    """The number of arms, the reference included."""
    power: float
    """The chance of finding that effect at the one planned look."""
    sessions: int
    """Over all arms: the value for `[experiment] sessions`. It counts every session in which the hook fires."""
    weeks: float
    """How long they take at `sessions_per_week`."""
    sessions_per_week: float
    """The pace over `pace_days`."""
    pace_days: int
    """The last days of the study, up to eight weeks. Less than a week of rows counts as a whole week."""
    corrected_sessions: int
    """The sessions for the same power if a person's labels are to correct the judge."""
    corrected_weeks: float
    """How long those take."""
    labels: int
    """The labels on `applied` that this takes, over all arms."""
    disagreement: float
    """The share of rows on which the judge is taken to differ from a person."""
    disagreement_measured: bool
    """That share is the upper limit from this study's labels, and not an assumption."""
    undecided: float
    """The share of relevant firings that are taken to get no decided answer."""
    pilot_outcome: PilotOutcome
    """What showed how sessions differ. With any but `applied`, the plan takes the rate that is hardest to test."""
    pilot_sessions: int
    """The study's sessions that have a relevant firing."""
    catalogue: bool
    """The study has no hook's firings, so a hook is taken to fire on exactly the prompts that needed a note."""
    under_way: bool
    """The study already has an experiment, whose size can no longer be sealed."""
    screening: bool
    """Relevance is by the local judge."""
