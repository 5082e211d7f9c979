"""Firings from the transcripts: rebuilt where there is no log, and completed where the log cut its prompts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from frozen.events import Delivery
from frozen.firings import Firing, identify
from joins.outcomes.anchors import Anchor, Anchors, same_prompt
from joins.outcomes.names import named_notes
from joins.sessions.timelines import Timeline

# The last version seen to store the hook's text as a message, and the first seen to store it as an attachment.
_LAST_BEFORE_THE_GAP, _FIRST_AFTER_THE_GAP = (2, 0, 10), (2, 1, 97)


class Rebuilt(NamedTuple):
    firings: list[Firing]
    unrebuildable: dict[str, int]
    promptless: int


def stores_hook_text(version: str) -> bool:
    numbers = tuple(int(part) for part in version.split("-")[0].split(".") if part.isdecimal())
    return not version.startswith("Codex") and not _LAST_BEFORE_THE_GAP < numbers < _FIRST_AFTER_THE_GAP


def rebuild(sessions: Mapping[str, Timeline], pattern: str | None) -> Rebuilt:
    firings: list[Firing] = []
    unrebuildable: Counter[str] = Counter()
    promptless = 0
    for session, timeline in sessions.items():
        for anchor in Anchors(timeline).all:
            if anchor.prompt is None:
                promptless += any(named_notes(one.text, pattern) for one in anchor.deliveries)
            if anchor.prompt is None or not anchor.text:
                continue
            if not anchor.deliveries and not stores_hook_text(anchor.prompt.version):
                unrebuildable[anchor.prompt.version] += 1
            naming = [(one, named_notes(one.unseen or one.text, pattern)) for one in anchor.deliveries]
            if naming := [(one, notes) for one, notes in naming if notes]:
                first, notes = naming[0][0], tuple(dict.fromkeys(note for _, notes in naming for note in notes))
                firings.append(Firing(session, first.time, anchor.text, notes, rebuilt_from=first.id))
    return Rebuilt(identify(firings), dict(unrebuildable), promptless)


def by_session(firings: Iterable[Firing]) -> dict[str, list[Firing]]:
    grouped: dict[str, list[Firing]] = {}
    for firing in firings:
        grouped.setdefault(firing.session, []).append(firing)
    return grouped


def reconcile(firings: Iterable[Firing], sessions: Mapping[str, Timeline]) -> list[Firing]:
    """Complete cut prompts, and drop each rebuilt firing that a logged one, or another rebuilt one, stands for."""
    kept: list[Firing] = []
    for session, group in by_session(firings).items():
        if session not in sessions:
            kept += group
            continue
        anchors = Anchors(sessions[session])
        # A fork's copy of a hook's output is not in the fork's timeline, once the original is frozen too.
        free = {event.id for event in sessions[session].events if isinstance(event, Delivery)}
        for firing in sorted(group, key=lambda one: (one.rebuilt_from is not None, -len(one.notes), one.id)):
            anchor = anchors.find(firing)
            if firing.rebuilt_from is None or firing.rebuilt_from in free:
                kept.append(_completed(firing, anchor))
                free -= {firing.rebuilt_from, *(delivery.id for delivery in (anchor.deliveries if anchor else ()))}
    return kept


def _completed(firing: Firing, anchor: Anchor | None) -> Firing:
    if firing.cut and anchor is not None and same_prompt(firing, anchor.text):
        return replace(firing, prompt=anchor.text, cut=False)
    return firing
