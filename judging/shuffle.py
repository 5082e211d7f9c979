"""The seeded order, which anyone can repeat in any language, and the samples that come from it."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from msgspec.structs import replace

from frozen.draws import Draw


def shuffled(ids: Iterable[str], seed: int, purpose: str) -> list[str]:
    """Sorted by the SHA-256 of `seed:purpose:row id`."""
    return sorted(ids, key=lambda row: sha256(f"{seed}:{purpose}:{row}".encode()).digest())


def sample(pool: Iterable[str], seed: int, size: int) -> tuple[str, ...]:
    """The first rows of an order, with no quotas. A longer sample begins with the shorter one."""
    return tuple(shuffled(pool, seed, "sample")[:size])


def drawn(draws: Sequence[Draw], question: str, eligible: Iterable[str], seed: int, size: int) -> list[Draw]:
    """The draws, extended to `size`, and a new one for rows that none was drawn from. No row is drawn for twice."""
    seen = {row for draw in draws if draw.question == question for row in draw.pool}
    extended = [
        replace(draw, sample=sample(draw.pool, draw.seed, size), sizes=(*draw.sizes, min(size, len(draw.pool))))
        if draw.question == question and len(draw.sample) < min(size, len(draw.pool))
        else draw
        for draw in draws
    ]
    if pool := tuple(sorted(set(eligible) - seen)):
        extended.append(Draw(question, seed, pool, sample(pool, seed, size), (min(size, len(pool)),)))
    return extended
