"""An estimate: a rate, ratio or difference with its counts and its interval."""

from typing import Literal

from msgspec import Struct

Basis = Literal["counted", "judged", "corrected"]
LowAndHigh = tuple[float, float | None]
Look = Literal["interim", "final"]
"""An interim look has an interval that holds however often the report is rerun. A final one has the ordinary one."""
Remark = Literal["cut_alike", "uneven_cut", "one_class", "deterministic", "other_wording", "model_versions"]
"""What qualifies an estimate or an agreement. docs/reference/statistics.md explains each code."""

ENOUGH_SESSIONS = 15
"""The intervals' coverage is measured from this many sessions up. A rate from fewer is marked as small."""
FEWEST_SESSIONS = 5
"""No sentence, and no ranking of links, rests on a rate from fewer sessions."""


class Part(Struct, frozen=True, kw_only=True):
    """The base of every record in results.json. A field with a default may be absent from an older file."""


class Estimate(Part, frozen=True, kw_only=True):
    """A rate, a ratio of two rates, or a difference between two."""

    id: str
    """What is estimated, such as `relevant_seen`. An id never changes its meaning."""
    window: str
    """A window, `all`, a pair written `later - earlier`, the Monday of a week, or an arm."""
    k: int
    """The hits. In a corrected estimate, `k` and `n` count the labelled rows only."""
    n: int
    """The rows that were counted, or the pairs of a row and a note."""
    missing: int
    """Rows that belong in `n` but for an unknown verdict or outcome."""
    value: float | None
    """None where there is no estimate, and `method` then says why."""
    low: float | None
    """The lower limit of the 95% interval."""
    high: float | None
    """The upper limit. A ratio can lack one."""
    method: str
    """How the interval was made."""
    basis: Basis
    """Counted by code, resting on a judge's verdicts, or corrected by a person's labels."""
    intervals: dict[str, LowAndHigh | None]
    """The `wilson` and `bootstrap` intervals, for comparison with the default one."""
    scale: Literal["rate", "ratio", "difference"] = "rate"
    """A rate lies between 0 and 1, and a difference between -1 and 1."""
    sessions: int = 0
    """The sessions that hold the counted rows."""
    bounds: tuple[float, float] | None = None
    """The rate if every missing row were a no, and if every one were a yes."""
    against: tuple[int, int] | None = None
    """The k and n of the other side of a ratio or a difference."""
    rests_on: str | None = None
    """The name of the pass that gave the verdicts or the labels."""
    screening: bool = False
    """It rests on the local judge, and is not fit to publish."""
    remarks: list[Remark] = []
    """What qualifies the estimate, as codes."""


class Caveat(Part, frozen=True, kw_only=True):
    """Something that a reader must know before quoting a number. The report's limits put it into words."""

    code: str
    """Which caveat this is. No two in a report have the same code; after a colon comes its snapshot or question."""
    owed: bool = False
    """The study could still make it good."""
    numbers: dict[str, float] = {}
    """The counts and rates in it."""
    names: dict[str, list[str]] = {}
    """The passes, windows, keys and codes in it."""
