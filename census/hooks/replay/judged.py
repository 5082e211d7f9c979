"""Which of a study's judged prompts are the hook's project's, and which note of the study each note of its index is.

The two may spell a path differently: the index may be a copy, and the transcripts may be from another machine.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import NamedTuple
from unicodedata import normalize

from census.hooks.folder import ACTIVITY, HookData
from census.hooks.matching import skill_name
from census.hooks.records import read_log
from census.population.state import State
from census.scoring import JudgedPrompt
from frozen.catalogue import SKILL_PREFIX
from frozen.errors import InputError
from frozen.hook_data import FIRINGS
from frozen.passes import UNSURE
from joins.paths import normalise
from joins.reminders.in_force import InForce
from joins.reminders.projects import is_within


class HookProject(NamedTuple):
    folder: str
    """Normalised, as the folders of transcripts are."""
    sessions: Collection[str]
    """Those in which the hook has run. They are the project's even if it was in another folder then."""


def hook_project(hook_data: HookData) -> HookProject:
    sessions = {row.session for name in (FIRINGS, ACTIVITY) for row in read_log(hook_data, name).rows}
    return HookProject(normalise(hook_data.project), sessions)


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
        names = (
            [name for _, name in _skill_readings(label)] if label.startswith(SKILL_PREFIX) else _segments(label)[-1:]
        )
        for name in names:
            by_last.setdefault(_as_folder(name), []).append(label)
    pairs = [
        (likeness, path, label)
        for path in paths
        for last in {_as_folder(_segments(path)[-1]), _as_folder(_invoked_as(path))}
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
        own = _invoked_as(path)
        for folders, name in _skill_readings(label):
            if own and _as_folder(name) == _as_folder(own) and set(folders) <= set(_segments(path)):
                return len(folders) + (2 if name == own else 1)
        return 0
    other, shared = _segments(label), _shared(path, label)
    return 0 if shared == 1 < len(other) and other[-1] in _SAYS_NOTHING else shared


def _invoked_as(path: str) -> str:
    """The name of the skill or custom command in this file, without its plugin or subfolders. Empty for other files."""
    *folders, file = _segments(path)
    return skill_name("/".join([*folders, file])) or (file.removesuffix(".md") if "commands" in folders else "")


def _skill_readings(label: str) -> list[tuple[list[str], str]]:
    """Each way to part a skill's label into folders and a name: a colon follows a plugin or folder, or is in a name."""
    parts = normalize("NFC", label.removeprefix(SKILL_PREFIX)).casefold().split(":")
    return [(parts[:at], ":".join(parts[at:])) for at in range(len(parts))]


def _as_folder(name: str) -> str:
    """Windows allows no colon in a file's name, so a skill called `git:review` is often kept in `git-review`."""
    return name.replace(":", "-")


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


class NotJudged(InputError):
    """The study holds no verdicts against which notes can be scored."""


@dataclass(frozen=True)
class JudgedPrompts:
    prompts: list[JudgedPrompt]
    without_verdict: int
    """Prompts of the same projects that have no verdict, and so are left out."""
    labels: dict[str, set[str]]
    """For each project that is replayed, every note that was ever in force there."""
    judge: str
    screening: bool

    def links(self, paths: Sequence[str]) -> dict[str, dict[str, str]]:
        """For each project, the label of each of these notes that its catalogue has."""
        return {project: link(paths, labels) for project, labels in self.labels.items()}


def judged_prompts(state: State, project: HookProject, indexes: Sequence[Sequence[str]]) -> JudgedPrompts:
    """Those of the hook's project. `indexes` has the paths of each index that will be replayed."""
    population = state.population
    if not state.of_catalogue:
        raise NotJudged(
            "This study is of a hook's firings, so it cannot tell which notes the hook should have named. Make one "
            "of every prompt: census run --catalogue --transcripts claude --study catalogue-study"
        )
    if (reported := state.reported()) is None:
        raise NotJudged("This study has no verdicts yet. Run: census judge")

    @cache
    def offered(catalogue: InForce) -> frozenset[str]:
        return frozenset(note.label for note in catalogue.notes)

    rows = [(row, population.catalogues.of(row)) for row in population.counted if row.id in population.human]
    labels: dict[str, set[str]] = {}
    for catalogue in {catalogue for _, catalogue in rows}:
        labels.setdefault(catalogue.project, set()).update(offered(catalogue))
    known = {
        name: {label for paths in indexes for label in link(paths, held).values()} for name, held in labels.items()
    }
    ran_in = {catalogue.project for row, catalogue in rows if row.session in project.sessions}
    chosen = _projects({name: len(notes) for name, notes in known.items()}, project.folder, ran_in)
    rows = [(row, catalogue) for row, catalogue in rows if catalogue.project in chosen]
    prompts = []
    for row, catalogue in rows:
        verdict = reported.verdict(row.id, population.seals[row.id])
        if verdict and verdict.answer != UNSURE and verdict.notes is not None:
            needed = frozenset(catalogue.notes[position].label for position in verdict.notes)
            equals = tuple(tuple(catalogue.notes[position].label for position in group) for group in verdict.equals)
            known_of_it = offered(catalogue), needed, row.id in population.sensitive, equals
            prompts.append(JudgedPrompt(row.id, row.session, catalogue.project, row.prompt, *known_of_it))
    if not prompts:
        raise NotJudged(f"No prompt of {', '.join(sorted(chosen))} has a verdict yet. Run: census judge")
    judge = reported.definition
    return JudgedPrompts(
        prompts, len(rows) - len(prompts), {name: labels[name] for name in chosen}, judge.judge, judge.screening
    )


def _projects(notes_known: dict[str, int], folder: str, ran_in: Collection[str]) -> Collection[str]:
    """The hook's own project, in each folder where it has run. If the study lacks it, those that know most notes."""
    if not any(notes_known.values()):
        raise NotJudged(
            "The judge was offered none of this index's notes, so nothing can be scored. Name an index of the notes "
            "that the study knows, or add these to it: census run --notes PATH"
        )
    around = sorted((name for name, count in notes_known.items() if count and is_within(folder, name)), key=len)
    if own := {*around[-1:], *(name for name in ran_in if notes_known[name])}:
        return own
    most = max(notes_known.values())
    return sorted(name for name, count in notes_known.items() if count == most)
