"""Which note of a study's catalogue each note of an index is.

The two may spell its path differently: the index may be a copy, and the transcripts may be from another machine.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from unicodedata import normalize

from census.hooks.matching.sources import skill_name
from frozen.catalogue import SKILL_PREFIX

_SAYS_NOTHING = ("readme.md", "index.md", "skill.md", "agents.md", "claude.md")
"""Files of these names are told apart only by their folders."""


def link(paths: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """For each path of one index, its label in one project's catalogue. A path that could be either of two has none."""
    by_last: dict[str, list[str]] = {}
    for label in labels:
        last = SKILL_PREFIX + label.rpartition(":")[2] if label.startswith(SKILL_PREFIX) else label
        by_last.setdefault(_segments(last)[-1], []).append(label)
    pairs = [
        (likeness, path, label)
        for path in paths
        for last in (_segments(path)[-1], _segments(SKILL_PREFIX + skill_name(path))[-1])
        for label in by_last.get(last, ())
        if (likeness := _likeness(path, label))
    ]
    best: dict[tuple[str, str], int] = {}
    for likeness, path, label in pairs:
        for side in (("path", path), ("label", label)):
            best[side] = max(best.get(side, 0), likeness)
    mutual = [
        (path, label) for likeness, path, label in pairs if best["path", path] == best["label", label] == likeness
    ]
    for_path, for_label = Counter(path for path, _ in mutual), Counter(label for _, label in mutual)
    return {path: label for path, label in mutual if for_path[path] == for_label[label] == 1}


def _likeness(path: str, label: str) -> int:
    """How many segments they share at their ends, or 0 where that is too few to say that they are one note."""
    segments = _segments(path)
    if label.startswith(SKILL_PREFIX):
        plugin = _segments(label.removeprefix(SKILL_PREFIX).rpartition(":")[0])[0]
        return 2 if not plugin else 3 if plugin in segments else 0
    other = _segments(label)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(segments[::-1], other[::-1], strict=False))))
    return 0 if shared == 1 < len(other) and other[-1] in _SAYS_NOTHING else shared


def _segments(path: str) -> list[str]:
    return normalize("NFC", path).casefold().split("/")
