"""Which note of a study's catalogue each note of an index is.

The two may spell its path differently: the index may be a copy, and the transcripts may be from another machine.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import takewhile
from unicodedata import normalize

from census.hooks.matching.sources import skill_name
from frozen.catalogue import SKILL_PREFIX

_SAYS_NOTHING = ("readme.md", "index.md", "skill.md", "agents.md", "claude.md")
"""Files of these names are told apart only by their folders."""


def link(paths: Collection[str], labels: Collection[str]) -> dict[str, str]:
    """For each path of one index, its label in one project's catalogue. A path that could be either of two has none."""
    likeliest = _likeliest(paths, labels)
    files = {path: label for path, label in likeliest.items() if not label.startswith(SKILL_PREFIX)}
    namesakes = _namesakes(files, paths, labels)
    return {path: label for path, label in likeliest.items() if path not in namesakes}


def moved_folders(linked: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each folder of the index that was taken for another folder of the study, with that folder."""
    files = ((path, label) for path, label in linked if not label.startswith(SKILL_PREFIX))
    return sorted({_roots(*pair) for pair in files if _shared(*pair) < len(_segments(pair[1]))})


def _likeliest(paths: Iterable[str], labels: Iterable[str]) -> dict[str, str]:
    """The pairs of a path and a label in which each is more like the other than like any third."""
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


def _namesakes(files: Mapping[str, str], paths: Iterable[str], labels: Iterable[str]) -> set[str]:
    """The paths that share only a file name with their label, where nothing shows one folder to be the other's copy."""
    by_folders: dict[tuple[str, str], list[str]] = {}
    shown_by_subfolders = set()
    for path, label in files.items():
        if _shared(path, label) == 1 < len(_segments(label)):
            by_folders.setdefault(_roots(path, label), []).append(path)
        else:
            shown_by_subfolders.add(_roots(path, label))
    in_index, in_study = Counter(map(_folder, paths)), Counter(map(_folder, labels))
    held_in_place = {_folder(label) for path, label in files.items() if _segments(path) == _segments(label)}

    def is_copy(ours: str, theirs: str, alike: int) -> bool:
        if (ours, theirs) in shown_by_subfolders:
            return True
        mostly_alike = 2 * alike > in_index[ours] or (alike > 1 and 2 * alike > in_study[theirs])
        return mostly_alike and (alike > 1 or theirs not in held_in_place)

    return {path for folders, alike in by_folders.items() if not is_copy(*folders, len(alike)) for path in alike}


def _likeness(path: str, label: str) -> int:
    """How many segments they share at their ends, or 0 where that is too few to say that they are one note."""
    if label.startswith(SKILL_PREFIX):
        plugin = _segments(label.removeprefix(SKILL_PREFIX).rpartition(":")[0])[0]
        return 2 if not plugin else 3 if plugin in _segments(path) else 0
    other, shared = _segments(label), _shared(path, label)
    return 0 if shared == 1 < len(other) and other[-1] in _SAYS_NOTHING else shared


def _shared(path: str, label: str) -> int:
    from_the_end = zip(_segments(path)[::-1], _segments(label)[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], from_the_end)))


def _roots(path: str, label: str) -> tuple[str, str]:
    """What is left of each without the end that they share."""
    shared = _shared(path, label)
    return "/".join(path.split("/")[:-shared]), "/".join(label.split("/")[:-shared])


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _segments(path: str) -> list[str]:
    return normalize("NFC", path).casefold().split("/")
