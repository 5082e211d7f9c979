"""Seeded choices for the synthetic examples."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Chance:
    """Only `random()` is used, since it alone gives the same numbers in every version of Python."""

    def __init__(self, seed: int) -> None:
        self.fraction = Random(seed).random

    def happens(self, probability: float) -> bool:
        return self.fraction() < probability

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self.fraction() * len(items))]
