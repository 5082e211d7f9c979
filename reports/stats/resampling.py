"""Totals of sessions drawn with replacement, in bounded memory."""

import numpy as np

from reports.stats.counts import Floats, Ints

# Random numbers held at once: few enough to stay in the processor's cache.
CHUNK = 1 << 16
# Drawing how often a kind of session is picked costs about as much as picking this many one by one.
COMMON = 16


def resampled_totals(sums: Ints, rng: np.random.Generator, draws: int) -> Floats:
    """From `sums[column, session]` to `totals[column, draw]`, each draw picking as many sessions as there are.

    Sessions with equal sums are one kind. A multinomial gives the picks of each common kind and of all the rare ones
    together, which are then picked one by one. That is the ordinary bootstrap's distribution exactly.
    """
    if draws < 1:
        raise ValueError("a bootstrap needs at least one draw")
    sessions = sums.shape[1]
    # The kinds come back sorted, so the order of the sessions cannot change what a seed draws.
    kinds, copies = np.unique(sums, axis=1, return_counts=True)
    common = copies >= COMMON
    rare = np.repeat(kinds[:, ~common], copies[~common], axis=1)
    shares = np.append(copies[common], rare.shape[1]) / sessions
    words, places = _pack(rare, sessions)
    totals = np.empty((len(sums), draws))
    step = max(1, CHUNK // (len(shares) + rare.shape[1]))
    for start in range(0, draws, step):
        size = min(step, draws - start)
        # With no rare session their share is left out, or rounding could still hand it a pick.
        picks = rng.multinomial(sessions, shares if rare.size else shares[:-1], size)
        chunk = kinds[:, common] @ picks[:, : len(shares) - 1].T
        if rare.size:
            packed = _pick(words, picks[:, -1], rng)
            for column, (word, shift, bits) in enumerate(places):
                chunk[column] += (packed[word] >> shift) & ((1 << bits) - 1)
        totals[:, start : start + size] = chunk
    return totals


def _pack(sums: Ints, picks: int) -> tuple[Ints, list[tuple[int, int, int]]]:
    """Lay columns side by side in 63-bit words, so that one addition serves several. No total can overrun its bits."""
    words, places, used = [np.zeros(sums.shape[1], np.int64)], [], 0
    for column in sums:
        bits = (int(column.max(initial=0)) * picks).bit_length()
        if used + bits > 63:
            words.append(np.zeros(sums.shape[1], np.int64))
            used = 0
        words[-1] += column << used
        places.append((len(words) - 1, used, bits))
        used += bits
    return np.array(words), places


def _pick(words: Ints, picks: Ints, rng: np.random.Generator) -> Ints:
    """The sum of `picks[draw]` sessions for each draw."""
    chosen = rng.integers(words.shape[1], size=int(picks.sum()))
    totals = np.zeros((len(words), len(picks)), np.int64)
    # reduceat gives an empty run the next run's first element, so empty runs are kept from it.
    some = picks > 0
    if some.any():
        starts = (np.cumsum(picks) - picks)[some]
        for row, word in enumerate(words):
            totals[row, some] = np.add.reduceat(word.take(chosen), starts)
    return totals
