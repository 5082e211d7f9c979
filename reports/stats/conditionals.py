"""Open rates among the truly relevant and the truly irrelevant rows.

Opening a note is itself evidence of relevance, so the labels are stratified on verdict and outcome together.
"""

import math
from dataclasses import dataclass

import numpy as np

from reports.stats.contrasts import UNBOUNDED, Limits, contrast_variance, mover_ratio, ratio
from reports.stats.counts import Bools, Counts, Floats, Ints, divide, flags
from reports.stats.interval import LEVEL, NO_ROWS, STRATIFIED, UNLABELLED_STRATUM, Interval, undefined
from reports.stats.jackknife import Sums, freedom, student, total
from reports.stats.labelled import Labelled, Strata, central, combined, quotient
from reports.stats.rates import effective_size, logit_limits, logit_variance, rate, wilson

# Labels in the thinnest stratum before these rates are worth reporting. See docs/reference/statistics.md.
ENOUGH_LABELS = 10


def fewest_labels(x: Labelled, opened: Bools) -> int:
    """The labels in the thinnest stratum of verdict and outcome that still has unlabelled rows.

    Where every row is labelled no stratum is thin, and the answer is at least ENOUGH_LABELS.
    """
    stratum = _stratum(x, opened)
    if not len(stratum):
        return 0
    labels, unlabelled = (np.bincount(stratum[mask], minlength=4) for mask in (x.label >= 0, x.label < 0))
    return int(labels[unlabelled > 0].min()) if unlabelled.any() else max(len(stratum), ENOUGH_LABELS)


def corrected_conditionals(x: Labelled, opened: Bools, rng: np.random.Generator) -> tuple[Interval, Interval, Interval]:
    """The open rate among relevant rows, the same among irrelevant rows, and their ratio, by the person's standard."""
    stratum = _stratum(x, opened)
    strata = Strata.of(x, stratum, 4)
    if reason := _obstacle(x, strata):
        return undefined(reason), undefined(reason), undefined(reason)
    if np.all(x.label >= 0):
        a, b = (Counts.of(x.session, opened, x.label == label, x.sessions) for label in (1, 0))
        return rate(a), rate(b), ratio(a, b)
    yes, _ = strata.simulate(rng)
    no = strata.rows.sum(axis=0)[:, None] - yes
    sample = _Sample(x, stratum, strata)
    relevant = sample.share(x.label == 1, (x.label == 1) & opened, divide(yes[1] + yes[3], yes.sum(axis=0)))
    irrelevant = sample.share(x.label == 0, (x.label == 0) & opened, divide(no[1] + no[3], no.sum(axis=0)))
    if relevant is None or irrelevant is None:
        return _interval(sample, relevant), _interval(sample, irrelevant), undefined(NO_ROWS)
    return _interval(sample, relevant), _interval(sample, irrelevant), _ratio(sample, relevant, irrelevant)


def corrected_share(x: Labelled, opened: Bools, label_hit: Bools, rng: np.random.Generator) -> Interval:
    """The share of relevant rows in which a note that the person chose was opened.

    `label_hit` is read only on rows labelled relevant.
    """
    stratum = _stratum(x, opened)
    hit = flags(label_hit, len(stratum), "label_hit") & (x.label == 1)
    if np.any(hit & (stratum % 2 == 0)):
        raise ValueError("a row in which a chosen note was opened must itself count as opened")
    strata = Strata.of(x, stratum, 4)
    if reason := _obstacle(x, strata):
        return undefined(reason)
    if np.all(x.label >= 0):
        return rate(Counts.of(x.session, hit, x.label == 1, x.sessions))
    yes, hits = strata.simulate(rng, x.tally(hit, stratum, 4).sum(axis=0))
    sample = _Sample(x, stratum, strata)
    return _interval(sample, sample.share(x.label == 1, hit, divide(hits[1] + hits[3], yes.sum(axis=0))))


@dataclass(frozen=True, eq=False)
class _Share:
    """A corrected share, with each row's pull on it: as expected for its cell, and how far its label departs."""

    expected: Sums
    draws: Floats
    # By session, from every row taken at its cell's mean.
    pull: Floats
    # By labelled row.
    residual: Floats


@dataclass(frozen=True, eq=False)
class _Sample:
    x: Labelled
    stratum: Ints
    strata: Strata

    def share(self, counted: Bools, hit: Bools, draws: Floats) -> _Share | None:
        x, labelled = self.x, self.x.label >= 0
        hits, counts = (self.strata.means(x.tally(mask, self.stratum, 4).sum(axis=0)) for mask in (hit, counted))
        rows = x.tally(np.ones_like(labelled), self.stratum, 4)
        k, n = ((rows * means).sum(axis=(1, 2)) for means in (hits, counts))
        if not n.any():
            return None
        expected = Sums(k, n, total(n))
        value = expected.value
        residual = hit - value * counted - (hits - value * counts)[x.draw, self.stratum]
        # Dividing by the other sessions' rows is what makes the jackknife heed a large session.
        others = np.maximum(total(n) - n, 0.0)
        return _Share(expected, draws, quotient(k - value * n, others), quotient(residual, others[x.session])[labelled])

    def hidden_variance(self, pull: Floats, residual: Floats) -> float:
        """The variance between sessions that is lost by taking every row at its cell's mean.

        Labelled rows show it, weighted up to all the rows: each on its own, and in pairs within a session.
        """
        x, labelled = self.x, self.x.label >= 0
        weight = quotient(self.strata.rows, self.strata.labels)[x.draw, self.stratum][labelled]
        weighted = weight * residual
        order = np.argsort(weighted)
        by_session = np.bincount(x.session[labelled][order], weighted[order], minlength=x.sessions)
        pairs = total(np.square(by_session, dtype=np.float64)) - total(weighted**2) + 2 * total(pull * by_session)
        return max(0.0, total(weighted * residual) + pairs)


def _interval(sample: _Sample, share: _Share | None) -> Interval:
    if share is None:
        return undefined(NO_ROWS)
    value, spread = share.expected.value, logit_variance(share.expected)
    if spread is None:
        size = effective_size(share.expected)
        sessions = wilson(value * size, size)
    else:
        spread += sample.hidden_variance(share.pull, share.residual) / (value * (1 - value)) ** 2
        sessions = logit_limits(value, spread, freedom(share.expected.n))
    return Interval(value, *combined(value, central(share.draws, value), sessions), STRATIFIED)


def _ratio(sample: _Sample, a: _Share, b: _Share) -> Interval:
    spread = contrast_variance(a.expected, b.expected, np.log)
    if spread is None:
        return mover_ratio(Limits.of(_interval(sample, a)), Limits.of(_interval(sample, b)))
    top, bottom = a.expected.value, b.expected.value
    hidden = sample.hidden_variance(a.pull / top - b.pull / bottom, a.residual / top - b.residual / bottom)
    value, reach = top / bottom, student(spread[1], LEVEL) * math.sqrt(spread[0] + hidden)
    # The two shares err in opposite directions when a label does, so the ratio is taken draw by draw.
    low, high = central(divide(a.draws, b.draws), value)
    down = math.hypot(math.log(value / low), reach) if low else math.inf
    up = math.hypot(math.log(high / value), reach)
    return Interval(value, value * math.exp(-down), value * math.exp(up) if up < UNBOUNDED else None, STRATIFIED)


def _stratum(x: Labelled, opened: Bools) -> Ints:
    """Strata 1 and 3 are the opened ones."""
    return 2 * x.judged.astype(np.int64) + flags(opened, len(x.label), "opened")


def _obstacle(x: Labelled, strata: Strata) -> str | None:
    unseen = (strata.rows.sum(axis=0) > 0) & (strata.labels.sum(axis=0) == 0)
    return x.obstacle() or (UNLABELLED_STRATUM if unseen.any() else None)
