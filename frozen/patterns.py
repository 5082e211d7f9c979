"""Regular expressions that users write, in the protocol and in hooks.toml. Each gets an answer or a refusal at once.

The `regex` library runs them, because it can stop a search at a deadline and Python's `re` cannot. Importing it takes
as long as starting Python, and the hook runs on every prompt, so it is imported only for a text that might match.
"""

from __future__ import annotations

import re
from functools import cached_property
from time import thread_time
from unicodedata import normalize

from frozen.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from regex import Pattern

    Answer = TypeVar("Answer")

SECONDS = 1.0
"""The longest that one search may take."""
SECONDS_A_CHARACTER = 1e-5
"""What a pattern may take on average, so that many searches which are each just in time do not add up to a hang."""

_PLAIN_START = r"(?:\^|\\b)?((?:[-/ _a-zA-Z0-9]|\\\.)+)(?![?*{])"
_ESCAPE_OR_PLAIN_BRACE = r"(\\[NpP]\{|\\.)|\{(?!\d*,?\d*\})"


class SlowPattern(InputError):
    """A pattern backtracked for too long, so whether it matches is not known."""


class UserPattern:
    """Make one for a whole run of texts, since it keeps account of its time. `where` starts its error messages.

    How an accent is stored is ignored: macOS keeps one apart from its letter.
    """

    def __init__(self, source: str, where: str, flags: int = 0) -> None:
        self._source, self._where, self._flags = source, where, flags
        self._openings = _openings(normalize("NFC", source))
        self._seconds_left = SECONDS

    def search(self, text: str) -> bool:
        """Whether it matches anywhere in the text."""
        return self._might_match(text) and self._in_time(self._compiled.search, text) is not None

    def fullmatch(self, text: str) -> bool:
        """Whether it matches the whole text."""
        return self._might_match(text) and self._in_time(self._compiled.fullmatch, text) is not None

    def findall(self, text: str) -> list[str]:
        """The first group of each match, or the whole match if the pattern has no group."""
        found = self._in_time(self._compiled.findall, text)
        return [groups[0] for groups in found] if self._compiled.groups > 1 else found

    @cached_property
    def _compiled(self) -> Pattern[str]:
        return _compile(self._source, self._where, self._flags)

    def _might_match(self, text: str) -> bool:
        # Where case is ignored, the Turkish dotted and dotless i both match an i.
        folded = normalize("NFC", text).replace("İ", "i").replace("ı", "i").casefold()
        return any(opening in folded for opening in self._openings)

    def _in_time(self, search: Callable[..., Answer], text: str) -> Answer:
        if self._seconds_left <= 0:
            raise self._refusal(text)
        start = thread_time()
        try:
            answer = search(normalize("NFC", text), timeout=SECONDS)
        except (TimeoutError, MemoryError):
            self._seconds_left = 0
            raise self._refusal(text) from None
        earned = SECONDS_A_CHARACTER * max(len(text), 100)
        self._seconds_left = min(SECONDS, self._seconds_left + earned) - (thread_time() - start)
        return answer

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
    """Raise `InputError` if the pattern is no regular expression, or was spoilt by TOML's double quotes."""
    if "\b" in pattern:
        raise InputError(f"{where}: in double quotes \\b is a backspace. Put the pattern in 'single quotes'.")
    _compile(pattern, where)


def _openings(pattern: str) -> list[str]:
    """Plain texts, in lower case, one of which starts every match. An empty one means that nothing is known."""
    pattern = pattern.removeprefix("(?i)")
    if "(?" in pattern or ("|" in pattern and any(mark in pattern for mark in ("(", "[", "\\|"))):
        return [""]
    starts = (re.match(_PLAIN_START, choice) for choice in pattern.split("|"))
    return [start[1].replace("\\", "").lower() if start else "" for start in starts]


def _compile(source: str, where: str, flags: int = 0) -> Pattern[str]:
    import regex

    pattern = normalize("NFC", source)
    if "{" in pattern:
        # To `regex`, the braces in f"{e}" ask for a fuzzy match. To Python, and to the writer, they are plain text.
        pattern = re.sub(_ESCAPE_OR_PLAIN_BRACE, lambda match: match[1] or r"\{", pattern)
    try:
        return regex.compile(pattern, int(flags))
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{where}: {source!r} is not a regular expression ({error}). For any text, write .* and not *."
        ) from None
