"""Comparisons of delivery arms, and what became of the protocol's claims."""

from typing import Literal

from reports.results.estimate import Estimate, Look, Part

Ruling = Literal["supported", "refuted", "undecided"]
ArmFinding = Literal["reference", "better", "worse", "undecided"]
Doubt = Literal["unmeasured", "interval", "undecided_rows", "labels"]
"""Why an arm is undecided: there is no difference to give; its interval includes zero; it would include zero if the
rows without a decided answer went the other way; or the judge finds an effect that a person's labels do not bear out,
or are too few to check.
"""
Term = Literal["stated_late", "windows", "rules", "pass", "wording"]
"""Why a claim is not sealed: it was stated after its rows had verdicts or outcomes, or since then there was a change
to its windows, the rules of counting, the reported pass, the rater or their answers, or the question's wording."""


class Arm(Part, frozen=True, kw_only=True):
    """One way of delivering notes, over the sessions that were assigned to it."""

    name: str
    """The arm's name in the hook's settings."""
    sessions: int
    """The sessions in the comparison."""
    firings: int
    """Their firings."""
    added_tokens: float | None
    """For each firing, at four characters a token."""
    reached: Estimate
    """Relevant firings in which a relevant note's text was in front of the model. It only checks the delivery.
    Its id is `arm_seen`; or `arm_reached`, which counts only opens and the content arm, for snapshots of format 1."""
    applied: Estimate
    """Relevant firings in which the note was followed, by the judge's verdicts."""
    difference: Estimate | None
    """This arm less the reference, on which `finding` rests: corrected where labels allow. None for the reference."""
    finding: ArmFinding
    """How the arm compares with the reference."""
    doubt: Doubt | None = None
    """Why the finding is `undecided`."""
    applied_corrected: Estimate | None = None
    """`applied`, corrected by a person's labels on this arm's rows."""
    judged_difference: Estimate | None = None
    """The difference by the judge's verdicts alone, where `difference` is corrected."""
    worst_case: tuple[float, float] | None = None
    """The difference's limits with the undecided rows counted against the arm (low) and for it (high)."""
    first_firing: Estimate | None = None
    """The difference on each session's first relevant firing, which no earlier failure can have prompted."""


class BestArms(Part, frozen=True, kw_only=True):
    """The two arms with the highest rates."""

    best: str
    """The arm with the highest rate."""
    second: str
    """The next."""
    difference: Estimate
    """The first less the second, with an interval that allows for their having been picked from all the arms."""
    apart: bool
    """They can be told apart, by the same test as an arm's finding."""


class Experiment(Part, frozen=True, kw_only=True):
    """The sessions that one seed assigned among one list of arms."""

    seed: int
    """The seed of the assignment."""
    reference: str
    """The arm with which the others are compared."""
    arms: list[Arm]
    """The reference comes first."""
    misassigned: int
    """Sessions whose logged arm is not the one that the seed gives."""
    split_p: float | None
    """The p-value of so uneven a split of the sessions."""
    randomised: bool
    """Both checks of the assignment pass, so that a difference can be called an effect."""
    sessions_needed: int | None
    """Sessions with a counted firing that each arm needs, to detect ten points with 80% power at a planned look."""
    look: Look = "final"
    """Final once a sealed planned size is reached."""
    planned_sessions: int | None = None
    """The planned size, over all arms. Once a sealed one is reached, a change to the protocol leaves it as it was."""
    plan_sealed: bool = False
    """That size was stated before any of these rows had a verdict or an outcome."""
    later_sessions: int = 0
    """Sessions that were first frozen after the final look, which the comparison leaves out."""
    best: BestArms | None = None
    """None until two arms have a rate."""


class Finding(Part, frozen=True, kw_only=True):
    """What became of a claim."""

    estimate: str
    """The id that the claim names."""
    window: str
    """The window, or pair of windows, that it names."""
    direction: Literal["above", "below"]
    """The side of the threshold on which it puts the estimate."""
    threshold: float
    """On the estimate's own scale."""
    outcome: Ruling
    """Undecided where the interval includes the threshold, or the claim awaits labels."""
    sealed: bool
    """The claim and its terms have stood since before any of its rows had a verdict or an outcome."""
    could_fail: bool
    """Some outcome in sessions of these sizes would have refuted it."""
    tested: Estimate | None = None
    """What was held against the threshold: the corrected estimate if there is one, with the interval of `look`."""
    look: Look = "final"
    """Interim while its window can still gain rows: it has no last day, or no freeze has come after that day."""
    unsealed_by: list[Term] = []
    """Why it is not sealed."""
    awaits_labels: bool = False
    """Some of its rows have a person's labels, and too few to correct it. The judge alone then does not decide it."""
