"""Whether a session touched a path that the user has marked as sensitive."""

import re
from collections.abc import Iterable, Iterator

from frozen.events import Attached, Call, Event, Instructions, Mention, Prompt
from frozen.private_paths import PrivatePaths
from joins.outcomes.opens import shown_by
from joins.paths import WORKTREES_FOLDER, Glob, normalise
from joins.sessions.timelines import Timeline
from joins.shell.searches import finds_files

_WORD = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|([^\s"';|&<>()=]+)""")
_WILDCARD_PATH = re.compile(r"(?=.*[*?])(?=.*\w)[\w.~$*?\[\]-]*(?:/[\w.*?\[\]-]+)+")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_HOME_VARIABLE = re.compile(r"\A(?:\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)(?=[/\\])", re.IGNORECASE)
_WORKTREE = re.compile(rf"{WORKTREES_FOLDER}/[^/]+")


def touches(timeline: Timeline, private: PrivatePaths) -> bool:
    start = next((span.cwd for span in timeline.spans if span.cwd), None)
    project = _WORKTREE.sub("", normalise(start or "."))
    tried = set[tuple[type, str, str | None]]()
    for word, folder in _possible_paths([*timeline.inherited, *timeline.events]):
        if (key := (type(word), word, folder)) in tried:
            continue
        tried.add(key)
        path = normalise(_HOME_VARIABLE.sub("~", word), folder or start)
        spellings = {path, *_from_project(_WORKTREE.sub("", path), project)}
        if any(map(private, (word.replace("\\", "/"), *spellings, *(f"{each}/" for each in spellings)))):
            return True
        if isinstance(word, Glob) and any(map(private.may_reach, spellings)):
            return True
    return False


def _from_project(path: str, project: str) -> list[str]:
    """A pattern that starts with `^` may mean the project's root."""
    inside = path.removeprefix(project + "/")
    return [path] if inside == path else [path, inside, f"/{inside}"]


def _possible_paths(events: Iterable[Event]) -> Iterator[tuple[str, str | None]]:
    """With its working folder. Any word of a command or a prompt may be a path: a false match is the lesser harm."""
    for event in events:
        if isinstance(event, Call):
            words = [
                ".",
                event.path or ".",
                *event.paths,
                *event.perhaps,
                *event.found,
                *shown_by(event),
                *_wildcards(event),
                *(word.removeprefix("@") for word in _words(event.command or "")),  # As in `curl -d @file`.
            ]
        elif isinstance(event, Mention | Attached):
            words = [event.path] if event.path else []
        elif isinstance(event, Instructions):
            words = [file.path for file in event.files]
        elif isinstance(event, Prompt):
            words = [".", *(word.strip("@`,:?!").rstrip(".") for word in _words(event.text))]
        else:
            continue
        yield from ((word, event.cwd if isinstance(event, Call) else None) for word in words)


def _wildcards(call: Call) -> Iterator[Glob]:
    """Those that the shell filled in for any program. A search's output says what it reached, so it needs no guess."""
    if call.command and not finds_files(call.command):
        yield from map(Glob, filter(_WILDCARD_PATH.fullmatch, _words(_QUOTED.sub(" ", call.command))))


def _words(text: str) -> list[str]:
    quoted_or_bare = [word for found in _WORD.findall(text) for word in found if word]
    return quoted_or_bare + re.findall(r"""[^\s"';|&<>()=]+""", text)
