"""The seeded order, which anyone can repeat in any language, and the samples that come from it."""

import heapq
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import takewhile

from msgspec.structs import replace

from frozen.draws import Draw, seeded_key, trial_rows


def shuffled(ids: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Sorted by the SHA-256 of `seed:purpose:row id`."""
    return sorted(ids, key=lambda row: seeded_key(row, seed, purpose))


def sample(pool: Iterable[str], seed: int, size: int) -> tuple[str, ...]:
    """The first rows of an order, with no quotas. A longer sample begins with the shorter one."""
    return tuple(heapq.nsmallest(size, pool, key=lambda row: seeded_key(row, seed, "sample")))


def drawn(
    draws: Sequence[Draw], question: str, eligible: Iterable[str], seed: int, size: int, total: int | None = None
) -> list[Draw]:
    """The draws once every eligible row is in a pool, and the sample has at least `total` rows, by default `size`.

    Rows that are in no closed draw's pool make up the open draw. As the first draw it has `size` rows. As a later one
    it takes the same share of its pool as the closed draws took of theirs, but no more than `size` rows.
    """
    closed = [draw for draw in draws if draw.question == question and not draw.open]
    was_open = next((draw for draw in draws if draw.question == question and draw.open), None)
    own, for_trials = list(closed), trial_rows(draws, question)
    if pool := tuple(sorted(set(eligible).difference(*(draw.pool for draw in closed)))):
        start = was_open or Draw(question, seed, (), (), (), open=True)
        rows = max(len(start.sample), _open_size(len(pool), closed, min(size, total or size)))
        own.append(_sampled(replace(start, pool=pool), rows, for_trials))
    elif was_open:
        own.append(was_open)
    own = _extended(own, total or size, for_trials)
    if was_open:
        displaced = {*was_open.displaced, *was_open.sample}.difference(own[-1].sample)
        own[-1] = replace(own[-1], displaced=tuple(sorted(displaced)))
    updated = iter(own)
    return [*(next(updated) if draw.question == question else draw for draw in draws), *updated]


def _open_size(pool: int, closed: Sequence[Draw], size: int) -> int:
    if not closed:
        return size
    share = sum(len(draw.sample) for draw in closed) / sum(len(draw.pool) for draw in closed)
    return min(size, max(1, round(share * pool)))  # At least one, so that every row has a chance.


def _within_reach(draw: Draw, size: int, for_trials: Set[str]) -> tuple[str, ...]:
    """The first rows of the draw's order, stopping short of any row that a trial has."""
    return tuple(takewhile(lambda row: row not in for_trials, sample(draw.pool, draw.seed, size)))


def _sampled(draw: Draw, size: int, for_trials: Set[str]) -> Draw:
    rows = _within_reach(draw, size, for_trials)
    return replace(draw, sample=rows, sizes=(len(rows),) if draw.open else (*draw.sizes, len(rows)))


def _extended(draws: Sequence[Draw], size: int, for_trials: Set[str]) -> list[Draw]:
    """Each further row goes to the draw that has the smallest share of its pool."""
    sizes = [len(draw.sample) for draw in draws]
    if (lacking := size - sum(sizes)) <= 0:
        return list(draws)
    offers = [
        ((taken + 0.5) / len(draw.pool), number)
        for number, draw in enumerate(draws)
        for taken in range(len(draw.sample), len(_within_reach(draw, size, for_trials)))
    ]
    for _, number in heapq.nsmallest(lacking, offers):
        sizes[number] += 1
    return [
        _sampled(draw, new, for_trials) if new > len(draw.sample) else draw
        for draw, new in zip(draws, sizes, strict=True)
    ]


def handed_out(draws: Sequence[Draw], question: str) -> list[Draw]:
    """The draws once a rater has had the question's sample: none is open, so no row can leave it."""
    return [replace(draw, open=False) if draw.question == question else draw for draw in draws]


def with_trial_rows(draws: Sequence[Draw], question: str, eligible: Set[str], size: int) -> list[Draw]:
    """The draws once `size` eligible rows are set aside for trials, or as many as there are outside the samples.

    They are the last rows of the order whose first rows are the sample. So they are a random draw too, and the sample
    is the very one that it would have been with no trial.
    """
    held = trial_rows(draws, question)
    taken = held.union(*(draw.sample for draw in draws))
    free = [
        (seeded_key(row, draw.seed, "sample"), row, number)
        for number, draw in enumerate(draws)
        if draw.question == question
        for row in draw.pool
        if row in eligible and row not in taken
    ]
    added = heapq.nlargest(max(0, size - len(held & eligible)), free)
    return [
        replace(draw, trial=(*draw.trial, *(row for _, row, owner in added if owner == number)))
        for number, draw in enumerate(draws)
    ]


def faults(draws: Sequence[Draw], frozen: Set[str]) -> Iterator[str]:
    """Each way in which stored draws are not ones that this module could have made from the frozen rows."""
    pooled: dict[str, set[str]] = {}
    for number, draw in enumerate(draws, 1):
        pool, earlier = set(draw.pool), pooled.setdefault(draw.question, set())
        if len(pool) < len(draw.pool) or not frozen >= pool | {*draw.displaced, *draw.trial} or pool & earlier:
            yield f"draw {number} has a false pool"
        earlier |= pool
        if draw.sample != sample(draw.pool, draw.seed, len(draw.sample)):
            yield f"draw {number} is not the seeded sample of its pool"
        if list(draw.sizes) != sorted(set(draw.sizes)) or draw.sizes[-1:] != (len(draw.sample),):
            yield f"draw {number} states sizes that its sample never had"
        if not trial_rows(draws, draw.question).isdisjoint(draw.sample):
            yield f"draw {number} has a row that a trial has too"
