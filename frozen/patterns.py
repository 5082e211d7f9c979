"""Regular expressions that users write, in the protocol and in hooks.toml. Each gets an answer or a refusal at once.

They mean what they mean to Python's `re`, which gives every answer. A search that is sure to be short runs here, and
any other runs in a worker that is stopped at a deadline. The prompt hook loads this module, so it imports little.
"""

from __future__ import annotations

import re
from time import thread_time
from unicodedata import normalize

from frozen.backtracking import Compiled
from frozen.errors import InputError
from frozen.pattern_worker import answer, answer_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

SECONDS = 1.0
"""The most processor time that one search may take."""
SECONDS_A_CHARACTER = 1e-5
"""What a pattern may take on average, so that many searches which are each just in time do not add up to a hang."""
_STEPS_HERE = 2**25
"""A search that cannot take more steps than this, about a tenth of a second, needs no worker."""
_STEPS_A_CHARACTER = 1000
"""A search that cannot take more steps than this for each character is not even timed."""


class SlowPattern(InputError):
    """A pattern backtracked for too long, so whether it matches is not known."""


class UserPattern:
    """Make one for a whole run of texts, since it keeps account of its time. `where` starts its error messages.

    How an accent is stored is ignored: macOS keeps one apart from its letter.
    """

    def __init__(self, source: str, where: str, flags: int = 0) -> None:
        self._source, self._where, self._flags = normalize("NFC", source), where, int(flags)
        self._compiled: dict[str, Compiled] = {}
        self._seconds_left = SECONDS

    def search(self, text: str) -> bool:
        """Whether it matches anywhere in the text."""
        return bool(self._ask("search", text))

    def fullmatch(self, text: str) -> bool:
        """Whether it matches the whole text."""
        return bool(self._ask("fullmatch", text))

    def findall(self, text: str) -> list[str]:
        """The first group of each match, or the whole match if the pattern has no group."""
        return list(self._ask("findall", text) or ())

    def _ask(self, method: str, text: str) -> Any:
        if (compiled := self._compiled.get(method)) is None:
            compiled = self._compiled[method] = Compiled(self._source, self._flags, whether_only=method == "search")
        text = normalize("NFC", text)
        steps = compiled.most_steps(len(text))
        if steps <= _STEPS_HERE and steps <= _STEPS_A_CHARACTER * len(text):
            return answer(compiled, method, text)
        if not compiled.could_match(text):
            return None
        if self._seconds_left <= 0:
            raise self._refusal(text)
        allowed = min(SECONDS, self._seconds_left + SECONDS_A_CHARACTER * max(len(text), 100))
        if steps <= _STEPS_HERE:
            start = thread_time()
            result, taken = answer(compiled, method, text), thread_time() - start
        elif reply := answer_within(allowed, self._source, self._flags, method, text):
            result, taken = reply
        else:
            self._seconds_left = 0
            raise self._refusal(text)
        self._seconds_left = allowed - taken
        return result

    def _refusal(self, text: str) -> SlowPattern:
        return SlowPattern(
            f"{self._where}: the pattern '{self._source}' backtracks too much, and was stopped on a text of "
            f"{len(text):,} characters. Simplify it: put no repeat inside a repeat, and write .{{0,200}} for .*"
        )


def matcher(patterns: Iterable[str], where: str = "a pattern") -> Callable[[str], bool]:
    """A test of whether any of the patterns is found in a text, ignoring case. The test can raise `SlowPattern`."""
    searches = [UserPattern(pattern, where, re.IGNORECASE).search for pattern in patterns]
    return lambda text: any(search(text) for search in searches)


def check_pattern(pattern: str, where: str) -> None:
    if "\b" in pattern:
        raise InputError(f"{where}: in double quotes \\b is a backspace. Put the pattern in 'single quotes'.")
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(
            f"{where}: {pattern!r} is not a regular expression ({error}). For any text, write .* and not *."
        ) from None
