"""Kappa's default interval, which allows for a class that so few sessions may have all but missed."""

import numpy as np

from reports.stats.agreement import CHUNK, DRAWS, kappas_of, session_kappa
from reports.stats.counts import Floats, Ints
from reports.stats.interval import DIRICHLET_AND_SESSIONS, LEVEL, Interval

# Each class gets one imagined session of average size in which both raters give it throughout, at this weight beside
# a real session's 1. The weight was chosen by simulation: 0.1 still covered 92% in one setting.
IMAGINED_WEIGHT = 0.25
_FEWER_DRAWS = 10


def guarded_kappa(session: Ints, a: Ints, b: Ints, rng: np.random.Generator, draws: int = DRAWS) -> Interval:
    """`session_kappa`, widened to hold the limits of a Bayesian bootstrap of the sessions (Rubin 1981).

    A rare class clusters in a few sessions. A study that has none of them sees only the raters' stray errors, and so a
    low kappa with little spread. No resampling of its own sessions can show what it missed; the imagined ones do.
    """
    narrow = session_kappa(session, a, b, rng, draws)
    if narrow.low is None or narrow.high is None:
        return narrow
    tables, weights = _session_tables(np.asarray(session), np.asarray(a), np.asarray(b))
    draws, step = max(1, draws // _FEWER_DRAWS), max(1, CHUNK // max(len(weights), tables[..., 0].size))
    sizes = (min(step, draws - start) for start in range(0, draws, step))
    kappas = [kappas_of(tables @ rng.standard_gamma(weights[:, None], (len(weights), size))) for size in sizes]
    low, high = np.quantile(np.concatenate(kappas), [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Interval(narrow.value, min(narrow.low, float(low)), max(narrow.high, float(high)), DIRICHLET_AND_SESSIONS)


def _session_tables(session: Ints, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Each distinct table of a session, as `[a, b, table]`, and how many sessions have it."""
    used, (names, session) = np.union1d(a, b), np.unique(session, return_inverse=True)
    classes = len(used)
    cell = (session * classes + np.searchsorted(used, a)) * classes + np.searchsorted(used, b)
    by_session = np.bincount(cell, minlength=len(names) * classes**2).reshape(len(names), -1)
    # The tables come back sorted, so the order of the sessions cannot change what a seed draws.
    tables, copies = np.unique(by_session, axis=0, return_counts=True)
    imagined = np.zeros((classes, classes, classes))
    imagined[np.diag_indices(classes, 3)] = len(a) / len(names)
    weights = np.append(copies, np.full(classes, IMAGINED_WEIGHT)).astype(np.float64)
    return np.concatenate((tables.T.reshape(classes, classes, -1), imagined), axis=2), weights
