"""The results on written rules. A rule is its number in the study; its text is private."""

from typing import Literal

from reports.results.estimate import Estimate, Part

SESSIONS_A_SIDE = 5
"""The sessions in which a rule must have applied, with it and without it, for a change to be tested."""


class RuleChange(Part, frozen=True, kw_only=True):
    """A rule that applied both in turns when it was in force and in turns when it was not."""

    present: Estimate
    """How often it was followed in the compared turns that had it."""
    absent: Estimate
    """How often the work agreed with the rule while it was not in force."""
    difference: Estimate
    """With the rule less without it, by the judge's verdicts. It is an association."""
    corrected: Estimate | None
    """The same from a person's labels, where both sides have enough. The finding then rests on this."""
    finding: Literal["better", "worse", "undecided", "too_few"]
    """`better` and `worse` allow for the number of rules that were tested, and so need more than the 95% interval."""


class RuleResults(Part, frozen=True, kw_only=True):
    """The sample of turns. Each rule is among `Results.reminders`."""

    eligible: int
    """The turns from which the sample was drawn."""
    sampled: int
    """The turns of the sample."""
    judged: int
    """Those of them that have a verdict."""
    cut: int
    """The judged turns whose prompt or work was too long to be shown whole."""
    unknown_instructions: int
    """Turns that could not be drawn, since the instructions in force are not known."""
    without_work: int
    """Turns that could not be drawn, since no work of the agent's was frozen."""
    excluded: int
    """Rules that the protocol leaves out."""
    editing_sessions: int
    """Sessions of the sample that edited a rule, and so count for that rule on neither side."""
    tested: int
    """The rules whose change was tested."""
    descriptions: int = 0
    """The passages of today's files that ask for nothing, and so are no rules."""
    description_tokens: int = 0
    """An estimate of what they add to every session that loads them."""
