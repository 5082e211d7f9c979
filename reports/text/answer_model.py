"""What the first screen of the page and the terminal say, for any kind of study."""

from collections.abc import Sequence
from dataclasses import dataclass

from reports.results import Estimate


@dataclass(frozen=True)
class Fix:
    """One entry of the ranked list of what to mend."""

    subject: str
    """A note's name, or a written rule's text."""
    problem: str
    """A phrase with the counts, such as "needed 12 times, seen in 3". Make it `Linked` to lead to those rows."""
    remedy: str
    command: str = ""
    """A `census` command that helps with the remedy, without --study."""


@dataclass(frozen=True)
class Answer:
    measured: str
    """What was measured, in a sentence or two."""
    headline: str
    """The answer in one sentence. Where there is none yet, it says so."""
    estimate: Estimate | None = None
    """The rate that the headline gives."""
    details: Sequence[str] = ()
    """Further findings, a sentence each."""
    fixes: Sequence[Fix] = ()
    """Worst first."""
    period: str = ""
    """The rows that the headline and the fixes are of, such as "the window 'after'"."""
