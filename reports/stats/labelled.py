"""A judge's verdicts with a person's labels on a sample of them, and what the labels say about each stratum."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from reports.stats.counts import Bools, Floats, Ints, flags, whole
from reports.stats.interval import LEVEL, NO_ROWS, UNLABELLED_DRAW

DRAWS = 10_000


@dataclass(frozen=True, eq=False)
class Labelled:
    """One element for each judged row. `label` is 1 or 0, or -1 where no person labelled the row.

    The labelled rows of each `draw` must be a random sample of that draw's rows. Sampling fractions may differ.
    """

    session: Ints
    draw: Ints
    judged: Bools
    label: NDArray[np.int8]

    def __post_init__(self) -> None:
        session, draw, label = whole(self.session, "sessions"), whole(self.draw, "draws"), whole(self.label, "labels")
        if not len(session) == len(draw) == len(label) or np.any(np.abs(label) > 1):
            raise ValueError("each row needs a session, a draw and a label of 1, 0 or -1")
        object.__setattr__(self, "session", np.unique(session, return_inverse=True)[1])
        object.__setattr__(self, "draw", np.unique(draw, return_inverse=True)[1])
        object.__setattr__(self, "judged", flags(self.judged, len(label), "judged"))
        object.__setattr__(self, "label", label.astype(np.int8))

    @property
    def sessions(self) -> int:
        return int(self.session.max(initial=-1)) + 1

    @property
    def draws(self) -> int:
        return int(self.draw.max(initial=-1)) + 1

    def obstacle(self) -> str | None:
        """Why the labels cannot speak for these rows, if they cannot."""
        if not len(self.label):
            return NO_ROWS
        return None if np.bincount(self.draw[self.label >= 0], minlength=self.draws).all() else UNLABELLED_DRAW

    def tally(self, chosen: Bools, stratum: Ints, strata: int) -> Floats:
        """How many chosen rows there are, as `[session, draw, stratum]`. Whole numbers add up alike in any order."""
        cell = (self.session * self.draws + self.draw) * strata + stratum
        counts = np.bincount(cell[chosen], minlength=self.sessions * self.draws * strata)
        return counts.reshape(self.sessions, self.draws, strata).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Strata:
    """Counts as `[draw, stratum]`: all the rows, the labelled ones, and those labelled yes."""

    rows: Floats
    labels: Floats
    yes: Floats

    @classmethod
    def of(cls, x: Labelled, stratum: Ints, strata: int) -> Self:
        masks = (np.ones(len(x.label), np.bool_), x.label >= 0, x.label == 1)
        return cls(*(x.tally(mask, stratum, strata).sum(axis=0) for mask in masks))

    def means(self, hits: Floats) -> Floats:
        """Each cell's rate among its labels. A cell with none takes its stratum's rate over the other draws."""
        own = quotient(hits, self.labels)
        pooled = quotient((own * self.rows).sum(axis=0), (self.rows * (self.labels > 0)).sum(axis=0))
        return np.where(self.labels > 0, own, pooled)

    def pooled(self, hits: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """For each stratum, the hits and labels of the simple random sample that would say as much about `rows`.

        Pooling the draws gives a stratum one prior. A prior for each draw would outweigh several small samples.
        """
        weights = quotient(rows, self.labels)
        scale = quotient((weights * self.labels).sum(axis=0), (weights**2 * self.labels).sum(axis=0))
        return scale * (weights * hits).sum(axis=0), scale * (weights * self.labels).sum(axis=0)

    def simulate(self, rng: np.random.Generator, hits: Floats | None = None) -> tuple[Floats, Floats]:
        """Draws, as `[stratum, draw]`, of the rows that a person would label yes, and of the hits among those.

        The second is all zeros unless `hits` counts them among the labels.
        Labelled rows count as they stand, and the rest at a Jeffreys Beta rate. Rows in a cell with no label get
        the prior alone, since another draw's labels need not hold for them.
        """
        split = hits is not None
        hits = np.zeros_like(self.yes) if hits is None else hits
        unlabelled = self.rows - self.labels
        yes, labels = self.pooled(self.yes, unlabelled)
        hit, _ = self.pooled(hits, unlabelled)
        all_yes, all_hits = (np.repeat(known.sum(axis=0)[:, None], DRAWS, axis=1) for known in (self.yes, hits))
        for stratum, sampled in enumerate(self.labels.T > 0):
            for cells, seen in ((sampled, 1), (~sampled, 0)):
                if rows := int(unlabelled[cells, stratum].sum()):
                    drawn = _predict(rows, seen * yes[stratum], seen * labels[stratum], rng)
                    all_yes[stratum] += drawn
                    if split:
                        all_hits[stratum] += _predict(drawn, seen * hit[stratum], seen * yes[stratum], rng)
        return all_yes, all_hits


def quotient(top: Floats, bottom: Floats) -> Floats:
    """Zero where the divisor is."""
    result: Floats = np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=bottom > 0)
    return result


def central(draws: Floats, value: float) -> tuple[float, float]:
    """The central limits of the draws, stretched to hold the value. Draws of 0/0 are dropped."""
    defined = draws[~np.isnan(draws)]
    if not len(defined):
        return value, value
    low, high = np.quantile(defined, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="inverted_cdf")
    return min(float(low), value), max(float(high), value)


def combined(value: float, labelling: tuple[float, float], sessions: tuple[float, float]) -> tuple[float, float]:
    """Square and add two independent errors on each side of a rate, which keeps the skew of both."""
    return (
        max(0.0, value - float(np.hypot(value - labelling[0], value - sessions[0]))),
        min(1.0, value + float(np.hypot(labelling[1] - value, sessions[1] - value))),
    )


def _predict(rows: int | Ints, hits: float, labels: float, rng: np.random.Generator) -> Ints:
    return rng.binomial(rows, rng.beta(hits + 0.5, labels - hits + 0.5, DRAWS))
