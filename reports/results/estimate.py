"""An estimate: a rate, ratio or difference with its counts and its interval."""

from typing import Literal

from msgspec import Struct

Basis = Literal["counted", "judged", "corrected"]
Limits = tuple[float, float | None]


class Part(Struct, frozen=True, kw_only=True):
    """The base of every record in results.json."""


class Estimate(Part, frozen=True, kw_only=True):
    id: str
    window: str
    k: int
    n: int
    missing: int
    """Rows that belong in `n` but for an unknown verdict or outcome."""
    value: float | None
    low: float | None
    high: float | None
    method: str
    basis: Basis
    intervals: dict[str, Limits | None]
    scale: Literal["rate", "ratio", "difference"] = "rate"
    sessions: int = 0
    bounds: tuple[float, float] | None = None
    """The rate if every missing row were a no, and if every one were a yes."""
    against: tuple[int, int] | None = None
    """The k and n of the other side of a ratio or a difference."""
    rests_on: str | None = None
    screening: bool = False
    note: str = ""
