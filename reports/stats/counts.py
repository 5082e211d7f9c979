"""Hits and rows for each session: the one definition of a cluster."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Counts:
    """`k[g]` hits among the `n[g]` counted rows of session g. A session with no counted row is no cluster."""

    k: Ints
    n: Ints

    def __post_init__(self) -> None:
        k, n = whole(self.k, "hits"), whole(self.n, "rows")
        if k.shape != n.shape or np.any(k < 0) or np.any(k > n):
            raise ValueError("each session needs a count of rows, and a count of hits between zero and that")
        object.__setattr__(self, "k", k)
        object.__setattr__(self, "n", n)

    @classmethod
    def of(cls, session: Ints, hit: Bools, counted: Bools, sessions: int) -> Self:
        """Sum rows into sessions numbered from 0 to `sessions` - 1. A hit on a row that is not counted is ignored."""
        session = whole(session, "session numbers")
        hit, counted = flags(hit, len(session), "hit"), flags(counted, len(session), "counted")
        if np.any(session < 0) or np.any(session >= sessions):
            raise ValueError(f"session numbers must be at least 0 and under {sessions}")
        return cls(
            np.bincount(session[hit & counted], minlength=sessions), np.bincount(session[counted], minlength=sessions)
        )

    @property
    def hits(self) -> int:
        return int(self.k.sum())

    @property
    def total(self) -> int:
        return int(self.n.sum())

    @property
    def clusters(self) -> int:
        return int(np.count_nonzero(self.n))


def whole(values: Ints, name: str) -> NDArray[np.int64]:
    """A flat array of 64-bit integers. Floats are refused, since a cast would round them in silence."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iub"):
        raise ValueError(f"{name} must be a flat array of integers")
    return array.astype(np.int64, copy=False)


def flags(values: Bools, rows: int, name: str) -> Bools:
    """One boolean a row. Other types are refused, since a cast would read -1 or NaN, meaning unknown, as yes."""
    array = np.asarray(values)
    if array.shape != (rows,) or (rows and array.dtype.kind != "b"):
        raise ValueError(f"{name} must hold one boolean for each of the {rows} rows")
    return array.astype(np.bool_, copy=False)


def rated_rows(session: Ints, a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
    session, a, b = whole(session, "session numbers"), whole(a, "classes"), whole(b, "classes")
    if not len(session) == len(a) == len(b) or np.any(a < 0) or np.any(b < 0):
        raise ValueError("each row needs a session, and a class of 0 or more from both raters")
    return session, a, b


def check_aligned(a: Counts, b: Counts) -> None:
    if len(a.n) != len(b.n):
        raise ValueError("both counts must list the same sessions, with n = 0 where one has no rows")


def divide(top: Floats, bottom: Floats) -> Floats:
    """In simulated draws, 0/0 and x/0 are outcomes and no fault."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return top / bottom
