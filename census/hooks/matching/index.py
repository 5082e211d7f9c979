"""Which notes a prompt calls for. The live hook, `hook try` and `hook replay` all ask this one matcher."""

from __future__ import annotations

from bisect import bisect_left
from math import log

from census.hooks.data.folder import HookData
from census.hooks.matching.sources import NoteSource, locate, read_source
from census.hooks.matching.words import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

NAME_WEIGHT = 2
PROMPT_ENDS = 10_000
"""How many characters are matched at each end of a long prompt. The request is rarely in the middle of a paste."""


class WordIndex:
    """`postings` is sorted lines, each a word and its notes: twice the note's number, plus 1 if it is in its name.

    One string loads at once, and a dictionary of thousands of lists does not.
    """

    def __init__(self, notes: list[str], postings: str) -> None:
        self.notes = notes
        self._lines = postings.split("\n")
        self._weights: dict[str, list[tuple[int, float]]] = {}

    def match(self, prompt: str, most: int, min_score: float) -> dict[str, float]:
        """The best notes with their scores, the highest first."""
        scores: dict[int, float] = {}
        # Sorted, so that rounding cannot break a tie differently from one run to the next.
        for word in sorted(words(matched_part(prompt))):
            for note, weight in self.weights(word):
                scores[note] = scores.get(note, 0) + weight
        best = sorted((-score, self.notes[note]) for note, score in scores.items() if score >= min_score)
        return {note: -score for score, note in best[:most]}

    def weights(self, word: str) -> list[tuple[int, float]]:
        """What a word adds to each note that has it: 1 if only one does, less the more do, and double in a name."""
        if word in self._weights:
            return self._weights[word]
        at = bisect_left(self._lines, f"{word} ")
        if at == len(self._lines) or not self._lines[at].startswith(f"{word} "):
            return []
        holders = [int(holder) for holder in self._lines[at].split()[1:]]
        rarity = log(1 + len(self.notes) / len(holders)) / log(1 + len(self.notes))
        self._weights[word] = [(holder // 2, rarity * (NAME_WEIGHT if holder % 2 else 1)) for holder in holders]
        return self._weights[word]


def matched_part(prompt: str) -> str:
    return f"{prompt[:PROMPT_ENDS]} {prompt[-PROMPT_ENDS:]}" if len(prompt) > 2 * PROMPT_ENDS else prompt


def load(hook_data: HookData, sources: Sequence[str]) -> WordIndex:
    """Through the cache in the hooks' folder."""
    contents = _read(hook_data.project, sources)
    return WordIndex(*hook_data.cached("index", contents, lambda: _build(contents)))


def read(project: str, sources: Sequence[str]) -> WordIndex:
    """Writing nothing."""
    return WordIndex(*_build(_read(project, sources)))


def _read(project: str, sources: Sequence[str]) -> list[NoteSource]:
    return [read_source(locate(project, source)) for source in sources]


def _build(contents: list[NoteSource]) -> tuple[list[str], str]:
    from census.hooks.matching.building import build

    return build(contents)
