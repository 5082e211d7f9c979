"""How a step tells of its progress. The API is silent unless it is given a listener."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Listener:
    def note(self, text: str) -> None:
        """Something that the user should know."""

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with each amount of work done."""
        yield lambda done: None
