"""Agreement between raters. A table has the first rater's classes as rows and the second's as columns."""

from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike

from reports.stats.counts import Floats, Ints, rated_rows, whole
from reports.stats.interval import DIRICHLET, LEVEL, NO_ROWS, ONE_CLASS, SESSION_DIRICHLET, Interval, undefined
from reports.stats.jackknife import TINY, freedom, student, total

DRAWS = 40_000
# Cells drawn at once, which bounds the memory that a table of many classes takes.
CHUNK = 1 << 20


def confusion(a: Ints, b: Ints, classes: int) -> Ints:
    """Count the rows for each pair of class codes, which run from 0 to `classes` - 1."""
    a, b = whole(a, "classes"), whole(b, "classes")
    if len(a) != len(b) or any(np.any((codes < 0) | (codes >= classes)) for codes in (a, b)):
        raise ValueError(f"both raters must give each row a class of at least 0 and under {classes}")
    return np.bincount(a * classes + b, minlength=classes * classes).reshape(classes, classes)


def cohen_kappa(table: ArrayLike) -> float | None:
    """Cohen's (1960) kappa. Cells may be weighted. None where the raters used one class between them."""
    cells = _used(_square(table))
    if len(cells) < 2:
        return None
    by_chance = np.outer(cells.sum(axis=1), cells.sum(axis=0)) / cells.sum()
    differing = ~np.eye(len(cells), dtype=bool)
    return float(1 - cells[differing].sum() / by_chance[differing].sum())


def kappa(table: ArrayLike, rng: np.random.Generator, draws: int = DRAWS) -> Interval:
    """Kappa with limits from Dirichlet draws of the table, which take the rows as independent.

    The prior adds one agreement and one disagreement, each spread over its cells. For two classes that is Jeffreys'
    half a cell; half a cell in a larger table would add mostly disagreements, and pull kappa toward chance.
    """
    cells = _used(_square(table))
    value = cohen_kappa(cells)
    if value is None:
        return undefined(ONE_CLASS if len(cells) else NO_ROWS)
    return Interval(value, *_dirichlet_limits(cells, value, rng, draws), DIRICHLET)


def session_kappa(session: Ints, a: Ints, b: Ints, rng: np.random.Generator, draws: int = DRAWS) -> Interval:
    """`kappa` for rows that cluster in sessions: the table is first shrunk to the independent rows that it is worth.

    With one row a session it gives the limits of `kappa`. With a rare class they are too narrow, so reports use
    `rare_classes.guarded_kappa`.
    """
    session, a, b = rated_rows(session, a, b)
    classes = np.union1d(a, b)
    a, b = np.searchsorted(classes, a), np.searchsorted(classes, b)
    cells = confusion(a, b, len(classes)).astype(np.float64)
    value = cohen_kappa(cells)
    if value is None:
        return undefined(ONE_CLASS if len(cells) else NO_ROWS)
    # Kappa's gradient gives each cell's pull on it (Fleiss, Cohen and Everitt 1969).
    pull = np.eye(len(cells)) - (1 - value) * (cells.sum(axis=0)[:, None] + cells.sum(axis=1)) / len(a)
    pull -= (pull * cells).sum() / len(a)
    effect = _design_effect(np.unique(session, return_inverse=True)[1], pull[a, b])
    return Interval(value, *_dirichlet_limits(cells / effect, value, rng, draws), SESSION_DIRICHLET)


def gwet_ac1(table: ArrayLike) -> float | None:
    """Gwet's (2008) AC1. Every class of the table counts as a possible answer, used or not."""
    cells = _square(table)
    if len(cells) < 2 or not cells.any():
        return None
    cells = cells / cells.sum()
    shares = (cells.sum(axis=0) + cells.sum(axis=1)) / 2
    chance = (shares * (1 - shares)).sum() / (len(cells) - 1)
    return float((np.trace(cells) - chance) / (1 - chance))


def mcnemar(table: ArrayLike) -> float | None:
    """The exact two-sided p that neither rater says yes more often. None unless the table is 2 by 2 and has rows."""
    cells = _square(table)
    if len(cells) != 2 or not cells.any():
        return None
    if np.any(cells != np.round(cells)):
        raise ValueError("an exact test needs whole counts, not weights")
    fewer, more = sorted((int(cells[0, 1]), int(cells[1, 0])))
    return 1.0 if fewer == more else min(1.0, 2 * float(scipy.special.bdtr(fewer, fewer + more, 0.5)))


def krippendorff_alpha(ratings: Sequence[Sequence[int | None]], level: str = "nominal") -> float | None:
    """Krippendorff's (2011) alpha from `ratings[rater][unit]`, None meaning not rated.

    The result is None where the units with two or more ratings hold fewer than two different values.
    """
    if level not in ("nominal", "ordinal", "interval", "ratio"):
        raise ValueError(f"the level must be nominal, ordinal, interval or ratio, not {level!r}")
    if len({len(rater) for rater in ratings}) > 1:
        raise ValueError("every rater needs an entry for every unit, None where it is not rated")
    if len(ratings) < 2:
        return None
    grid = np.array(ratings, dtype=np.float64)
    grid = grid[:, (~np.isnan(grid)).sum(axis=0) >= 2]
    rated = ~np.isnan(grid)
    values, codes = np.unique(grid[rated], return_inverse=True)
    if len(values) < 2:
        return None
    if level == "ratio" and values[0] < 0:
        raise ValueError("a ratio scale has no negative values")
    tallies = np.zeros((grid.shape[1], len(values)))
    np.add.at(tallies, (np.nonzero(rated)[1], codes), 1)
    margins, sizes = tallies.sum(axis=0), tallies.sum(axis=1)
    distance = _distances(values, margins, level)
    # Units are grouped by size so that pairs add up as whole numbers, the same in any order.
    pairs = sum(tallies[sizes == size].T @ tallies[sizes == size] / (size - 1) for size in np.unique(sizes))
    expected = (np.outer(margins, margins) * distance).sum() / (margins.sum() - 1)
    return float(1 - (pairs * distance).sum() / expected)


def _distances(values: Floats, margins: Floats, level: str) -> Floats:
    if level == "nominal":
        return np.ones((len(values), len(values))) - np.eye(len(values))
    places = np.cumsum(margins) - margins / 2 if level == "ordinal" else values
    gaps: Floats = places[:, None] - places
    if level == "ratio":
        gaps = np.divide(gaps, places[:, None] + places, out=np.zeros_like(gaps), where=gaps != 0)
    return gaps**2


def _design_effect(session: Ints, pull: Floats) -> float:
    """How many times the variance between sessions is that between rows, allowing for how few the sessions are."""
    order = np.argsort(pull)
    sizes = np.bincount(session).astype(np.float64)
    rows, by_session = len(pull), np.bincount(session[order], pull[order]).astype(np.float64)
    if len(sizes) == rows:
        return 1.0
    few = (student(freedom(sizes), LEVEL) / student(rows - 1, LEVEL)) ** 2
    if len(sizes) == 1 or np.abs(pull).max() <= TINY:
        return min(few, total(sizes**2) / rows)
    # The second factor is the jackknife's: a session is measured against the others, not against a mean that it set.
    seen = total(by_session**2 * ((rows - 1) / (rows - sizes)) ** 2) / total(pull**2)
    return max(1.0, seen * few)


def _dirichlet_limits(cells: Floats, value: float, rng: np.random.Generator, draws: int) -> tuple[float, float]:
    classes = len(cells)
    shape = cells + np.where(np.eye(classes, dtype=bool), 1 / classes, 1 / (classes * (classes - 1)))
    step = max(1, CHUNK // shape.size)
    sizes = (min(step, draws - start) for start in range(0, draws, step))
    kappas = np.concatenate([kappas_of(rng.standard_gamma(shape[:, :, None], (*shape.shape, size))) for size in sizes])
    low, high = np.quantile(kappas, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    # No draw is perfect, so with perfect agreement the limits have to be stretched to the value.
    return min(float(low), value), max(float(high), value)


def kappas_of(cells: Floats) -> Floats:
    """The kappa of each table in `cells[first rater, second rater, table]`."""
    first, second = cells.sum(axis=1), cells.sum(axis=0)
    rows, chance = first.sum(axis=0), (first * second).sum(axis=0)
    kappas: Floats = (rows * np.trace(cells) - chance) / (rows * rows - chance)
    return kappas


def _square(table: ArrayLike) -> Floats:
    cells = np.asarray(table, dtype=np.float64)
    if cells.size == 0:
        return np.zeros((0, 0))
    if cells.ndim != 2 or cells.shape[0] != cells.shape[1] or not np.all(np.isfinite(cells) & (cells >= 0)):
        raise ValueError("a table of agreement must be square, with finite counts of zero or more")
    return cells


def _used(cells: Floats) -> Floats:
    used = cells.sum(axis=0) + cells.sum(axis=1) > 0
    table: Floats = cells[used][:, used]
    return table
