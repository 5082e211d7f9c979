"""Which firings the protocol marks as sensitive. Those go to no remote judge, and get no evidence frozen."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping

from census.protocol import PrivacyTable
from frozen.events import Call, Mention
from frozen.firings import Firing
from joins.opens import shown_by
from joins.paths import normalise
from joins.timelines import Timeline


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    compiled = [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
    return lambda text: any(pattern.search(text) for pattern in compiled)


def _touched(timeline: Timeline) -> Iterator[str]:
    yield from (f"{normalise(span.cwd)}/" for span in timeline.spans if span.cwd)
    for event in timeline.events:
        if isinstance(event, Mention):
            yield normalise(event.path)
        elif isinstance(event, Call):
            yield from shown_by(event)
            folder = normalise(event.cwd or "")
            yield normalise(event.path, event.cwd) if event.path else f"{folder}/"
            # Any word of a command may be a path, relative to the folder that it ran in.
            words = re.split(r"""[\s"'=<>|;&()]+""", (event.command or "").replace("\\", "/"))
            yield from (f"{folder}/{word}/" for word in words if word)
            yield (event.command or "").replace("\\", "/")


def sensitive_ids(
    firings: Iterable[Firing], privacy: PrivacyTable, sessions: Callable[[], Mapping[str, Timeline]]
) -> set[str]:
    if privacy == PrivacyTable():
        return set()
    prompt, path, session = map(_matcher, (privacy.prompts, privacy.paths, privacy.sessions))
    touching = {name for name, one in sessions().items() if any(map(path, _touched(one)))} if privacy.paths else set()
    return {
        firing.id
        for firing in firings
        if firing.session in touching
        or session(firing.session)
        or prompt(firing.prompt)
        or any(path(f"/{normalise(note)}") or path(normalise(note)) for note in firing.notes)
    }
