"""Where the firings went, and which link loses most."""

from typing import Literal

from reports.results.estimate import Estimate, Part

Link = Literal["delivered", "relevant", "seen", "applied"]
End = Literal[
    "machine",
    "holdout",
    "undelivered",
    "withheld",
    "unjudged",
    "irrelevant",
    "outcome_unknown",
    "seen_unknown",
    "unseen",
    "applied_unknown",
    "not_applied",
    "applied",
]
"""Where a firing leaves the funnel: at the first of these that fits it. `seen_unknown` has a transcript, but its
snapshot cannot show what was seen, or its label does not say which note is relevant."""
Fault = Literal["irrelevant", "missed", "not_applied"]
"""A note is named and not relevant, relevant and never seen, or seen and not applied."""
Unranked = Literal["unjudged", "seen_unknown", "few_sessions", "no_loss"]
"""Why no link is named: there are no verdicts; what the model saw is not known; the lowest rate rests on too few
sessions; or no measured link loses a firing."""


class Step(Part, frozen=True, kw_only=True):
    """One link of a funnel. `entered` is `passed` plus `lost` plus all of `set_aside`."""

    link: Link
    """Which link this is."""
    entered: int
    """The firings that passed the link before, or the human prompts for the first link."""
    passed: int
    """The firings that go on to the next link."""
    lost: int
    """The firings that are known to have failed here."""
    lost_as: End
    """The end of those firings."""
    set_aside: dict[End, int]
    """The firings that leave here because the link is unknown for them, or does not apply."""
    assumed: int
    """Of `passed`, the firings whose delivery no transcript shows either way. They go on, as in every read rate."""
    rate: Estimate
    """`passed`, of `passed` and `lost`, by the judge's verdicts. It has no value where all of them are assumed."""


class Funnel(Part, frozen=True, kw_only=True):
    """Every firing of one window."""

    window: str
    """A window, or `all`."""
    firings: int
    """The sum of `ends`."""
    ends: dict[End, int]
    """The firings at each end."""
    steps: list[Step]
    """The links, in order. Machine prompts leave before the first. A catalogue study has no link of delivery."""


class Ranking(Part, frozen=True, kw_only=True):
    """How `Results.weakest_link` was chosen, or why it was not."""

    window: str
    """The period that was ranked."""
    links: dict[Link, Estimate]
    """The estimate on which each measured link was ranked, corrected where there is one. Others are unmeasured."""
    unranked: Unranked | None
    """None where a link is named."""
    rivals: list[Link]
    """The links whose intervals overlap the lowest one's, so that any of them may be the weakest."""
    sessions: int
    """The sessions behind the lowest rate."""
    sessions_wanted: int
    """With this many, a link is named even where it has rivals."""
