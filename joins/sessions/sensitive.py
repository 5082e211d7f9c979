"""Whether a session touched a path that the user has marked as sensitive."""

import re
from collections.abc import Callable, Iterable, Iterator

from frozen.events import Attached, Call, Event, Instructions, Mention, Prompt
from joins.outcomes.opens import shown_by
from joins.paths import normalise
from joins.sessions.timelines import Timeline

Matcher = Callable[[str], bool]

_WORD = re.compile(r""""([^"\n]*)"|'([^'\n]*)'|([^\s"';|&<>()=]+)""")


def touches(timeline: Timeline, sensitive: Matcher) -> bool:
    cwd = next((span.cwd for span in timeline.spans if span.cwd), None)
    return any(map(sensitive, set(_possible_paths([*timeline.inherited, *timeline.events], cwd))))


def _possible_paths(events: Iterable[Event], cwd: str | None) -> Iterator[str]:
    """Any word of a command or a prompt may be a path or a folder. A false match is the lesser harm."""
    for event in events:
        if isinstance(event, Call):
            words = [
                ".",
                event.path or ".",
                *event.paths,
                *event.perhaps,
                *shown_by(event),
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
        folder = (event.cwd if isinstance(event, Call) else None) or cwd
        for word in words:
            yield from (word.replace("\\", "/"), path := normalise(word, folder), f"{path}/")


def _words(text: str) -> list[str]:
    quoted_or_bare = [word for found in _WORD.findall(text) for word in found if word]
    return quoted_or_bare + re.findall(r"""[^\s"';|&<>()=]+""", text)
