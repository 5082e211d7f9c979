"""Which project a session belongs to. Sessions in a project's worktrees and subfolders belong to it too."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from frozen.errors import InputError
from frozen.events import Instructions, Span
from joins.clients.registry import CLIENTS_WORKTREE
from joins.paths import WORKTREES_FOLDER, normalise
from joins.sessions.timelines import Timeline

UNKNOWN_PROJECT = "(unknown folder)"
_PROJECTS_NAMED = 10
_WORKTREES = re.compile(rf"(?P<project>.+?){WORKTREES_FOLDER}/(?P<name>.+)")
_MEMORY_INDEX = re.compile(r".*/projects/(?P<folder>[^/]+)/memory/[^/]+")
# People start sessions in these folders too, but the projects beneath them are not one project.
_HOLDS_PROJECTS = re.compile(r"/|~|[a-z]:/?|/root|(?:/private)?/tmp|(?:[a-z]:|/mnt/[a-z])?/(?:home|users)/[^/]+", re.I)


class Place(NamedTuple):
    project: str
    """The project's main folder, on the machine that wrote the transcript."""
    checkout: str
    """The folder that the session worked under: the same, or one of the project's worktrees."""

    def in_project(self, path: str) -> str:
        """A normalised path, with a worktree's copy of a file turned into the project's own."""
        inside = self.checkout != self.project and is_within(path, self.checkout)
        return self.project + path[len(self.checkout) :] if inside else path


class _Start(NamedTuple):
    """What one session says of where it started."""

    place: Place
    in_git: bool
    memory_folder: str | None


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def folder_name(project: str) -> str:
    """The name of the folder in which Claude Code keeps a project's transcripts and memory.

    A Windows drive's letter is made a capital, since the client keeps whichever case it was started with.
    """
    # The client counts in UTF-16, in which a character such as an emoji is two.
    name = re.sub("[^A-Za-z0-9]", lambda match: "--" if match[0] > "\uffff" else "-", normalize("NFC", project))
    return re.sub(r"\A[a-z](?=--)", lambda drive: drive[0].upper(), name)


def places(sessions: Mapping[str, Timeline]) -> dict[str, Place]:
    """Each session's project, from the folders, worktrees and memory indexes that the transcripts name."""
    starts = {session: _start(timeline) for session, timeline in sessions.items()}
    projects = _Projects(set(starts.values()))
    placed = {start: projects.place(start) for start in set(starts.values())}
    return {session: placed[start] for session, start in starts.items()}


def sessions_in(folder: str | Path, spans: Mapping[str, Sequence[Span]]) -> set[str]:
    """The sessions in this folder, beneath it or in its worktrees. It need not exist on this machine."""
    placed = places({session: Timeline(spans=list(held)) for session, held in spans.items()})
    local = Path(folder).expanduser()
    spellings = {normalise(str(spelling)) for spelling in (folder, local.absolute(), local.resolve())}
    chosen = {
        session
        for session, place in placed.items()
        for path in (*place, _first_folder(spans[session]))
        if any(is_within(path, spelling) for spelling in spellings)
    }
    if not chosen:
        known = sorted({place.project for place in placed.values()})
        more = f", and {len(known) - _PROJECTS_NAMED} more" if len(known) > _PROJECTS_NAMED else ""
        raise InputError(
            f"No session in these transcripts ran in {folder}. "
            f"Their projects are: {', '.join(known[:_PROJECTS_NAMED]) or 'none'}{more}."
        )
    return chosen


def _first_span(spans: Sequence[Span]) -> Span | None:
    return min((span for span in spans if span.cwd), key=lambda span: (not span.main, span.first), default=None)


def _first_folder(spans: Sequence[Span]) -> str:
    span = _first_span(spans)
    return normalise(span.cwd) if span and span.cwd else UNKNOWN_PROJECT


def _start(timeline: Timeline) -> _Start:
    span, folder = _first_span(timeline.spans), _first_folder(timeline.spans)
    if span is None:
        return _Start(Place(folder, folder), False, None)
    indexes = (
        _MEMORY_INDEX.fullmatch(normalise(file.path))
        for event in timeline.events
        if isinstance(event, Instructions)
        for file in event.files
        if file.kind == "memory"
    )
    memory_folder = next((folder_name(index["folder"]) for index in indexes if index), None)
    return _Start(_own_place(span, folder), span.branch not in (None, "HEAD"), memory_folder)


def _own_place(span: Span, folder: str) -> Place:
    if worktree := _WORKTREES.fullmatch(folder):
        # A worktree is often named after its branch, and a branch's name may hold slashes.
        name = span.branch if span.branch and is_within(worktree["name"], span.branch) else None
        end = worktree.start("name") + len(name or worktree["name"].partition("/")[0])
        return Place(worktree["project"], folder[:end])
    for worktree_folder, main_folder in span.worktrees.items():
        if is_within(folder, normalise(worktree_folder)):
            return Place(normalise(main_folder), normalise(worktree_folder))
    return Place(folder, folder)


def _ancestors(folder: str) -> Iterator[str]:
    """The folders that hold this one, the outermost first, and then itself."""
    ends = (slash.start() for slash in re.finditer("/", folder))
    yield from (folder[:end] for end in ends if end and not _HOLDS_PROJECTS.fullmatch(folder[:end]))
    yield folder


class _Projects:
    """What the sessions say together: which folders are projects, and which are checkouts of one repository."""

    def __init__(self, starts: set[_Start]) -> None:
        self._folders = {start.place.project for start in starts}
        self._in_git = {start.place.project for start in starts if start.in_git}
        self._by_folder_name = {folder_name(folder): folder for folder in sorted(self._folders)}
        self._by_last_name: dict[str, set[str]] = {}
        for root in {self._root(start) for start in starts if not CLIENTS_WORKTREE.match(start.place.project)}:
            self._by_last_name.setdefault(root.rpartition("/")[2], set()).add(root)

    def place(self, start: _Start) -> Place:
        apart = CLIENTS_WORKTREE.match(start.place.project)
        if apart and len(namesakes := self._by_last_name.get(apart["name"], set())) == 1:
            return Place(min(namesakes), apart[0])
        root = self._root(start)
        # Claude Code keeps one memory for all of a repository's worktrees, wherever they are.
        elsewhere = self._by_folder_name.get(start.memory_folder or "")
        in_worktree = start.place.checkout != start.place.project
        return Place(elsewhere or root, start.place.checkout if in_worktree else root)

    def _root(self, start: _Start) -> str:
        """The outermost folder above the session's own that is known to be the same project."""
        above = list(_ancestors(start.place.project))
        if named := next((folder for folder in above if folder_name(folder) == start.memory_folder), None):
            return named
        in_git = start.place.project in self._in_git
        return next(folder for folder in above if folder in (self._in_git if in_git else self._folders))
