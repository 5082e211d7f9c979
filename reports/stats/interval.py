"""An estimate with its limits, and the names of the methods that give them."""

from dataclasses import dataclass

LEVEL = 0.95

# These names are stored in results. A changed method takes a new name.
JACKKNIFE = "session jackknife"
EFFECTIVE_WILSON = "effective Wilson"
MOVER = "MOVER"
DIRICHLET = "Dirichlet"
SESSION_DIRICHLET = "session Dirichlet"
DIRICHLET_AND_SESSIONS = "session Dirichlet and Bayesian bootstrap"
STRATIFIED = "stratified Jeffreys"
PERSON_ONLY = "person only"
PSEUDO_OUTCOMES = "pseudo-outcome jackknife"

NO_ROWS = "no rows"
NO_EVENTS = "no events"
ONE_CLASS = "one class"
FEW_LABELS = "few labels"
UNLABELLED_DRAW = "unlabelled draw"
UNLABELLED_STRATUM = "unlabelled stratum"


@dataclass(frozen=True)
class Interval:
    """A value and its limits, 95% unless asked otherwise. Where there is no value, `method` says why.

    A ratio may have a lower limit and no value (its divisor is zero), or a value and no upper limit.
    """

    value: float | None
    """The estimate."""
    low: float | None
    """The lower limit."""
    high: float | None
    """The upper limit."""
    method: str
    """How the limits were made, or why there are none."""


def undefined(reason: str) -> Interval:
    return Interval(None, None, None, reason)
