"""Firings from the transcripts: rebuilt where there is no log, and completed where the log cut its prompts."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Delivery, Event, Listing
from frozen.firings import Firing, identify
from frozen.patterns import UserPattern
from joins.clients.prompts import is_unmarked_machine
from joins.clients.registry import stores_hook_text
from joins.outcomes.names import named_at_start, named_notes, suggested_skills
from joins.outcomes.opens import skill_named
from joins.outcomes.placing import Anchor, Anchors, same_prompt
from joins.sessions.timelines import Timeline


class Rebuilt(NamedTuple):
    firings: list[Firing]
    unrebuildable: dict[str, int]
    promptless: int


def listed_skills(events: Iterable[Event]) -> set[str]:
    return {skill.name for event in events if type(event) is Listing for skill in event.skills}


class Naming:
    """Finds the notes and skills that a hook's text names, by the protocol's `note_pattern` if it has one."""

    def __init__(self, pattern: str | None = None) -> None:
        self._pattern = None if pattern is None else UserPattern(pattern, "log.note_pattern", re.MULTILINE)

    def names(self, text: str, skills: Collection[str], *, at_start: bool = False) -> tuple[str, ...]:
        """`skills` are those that the session lists."""
        if self._pattern:
            matches = self._pattern.findall(normalize("NFC", text))
            return tuple(dict.fromkeys(name.strip() for name in matches if name and name.strip()))
        text = named_at_start(text) if at_start else text
        files = named_notes(text)
        by_path = set(map(skill_named, files))
        return (*files, *(SKILL_PREFIX + name for name in suggested_skills(text, skills) if name not in by_path))


def rebuild(sessions: Mapping[str, Timeline], pattern: str | None) -> Rebuilt:
    firings: list[Firing] = []
    unrebuildable: Counter[str] = Counter()
    promptless, naming = 0, Naming(pattern)
    for session, timeline in sessions.items():
        skills = listed_skills([*timeline.inherited, *timeline.events])
        for anchor in Anchors(timeline).all:
            if anchor.prompt is None:
                promptless += any(naming.names(delivery.text, skills) for delivery in anchor.deliveries)
            elif anchor.text and anchor.deliveries:
                firings += _rebuilt(session, anchor, naming, skills)
            elif anchor.text and not anchor.prompt.command and not stores_hook_text(anchor.prompt.version):
                unrebuildable[anchor.prompt.version] += 1
    return Rebuilt(identify(firings), dict(unrebuildable), promptless)


def _rebuilt(session: str, anchor: Anchor, naming: Naming, skills: Collection[str]) -> list[Firing]:
    """One firing for all of a prompt's hooks. What went only to the person counts where no other hook named a note."""
    named = [(out, naming.names(out.unseen or out.text, skills, at_start=out.at_start)) for out in anchor.deliveries]
    for_model = [(out, notes) for out, notes in named if notes and out.status != "person_only"]
    if not (chosen := for_model or [(out, notes) for out, notes in named if notes and not out.at_start]):
        return []
    first, notes = chosen[0][0], tuple(dict.fromkeys(note for _, notes in chosen for note in notes))
    return [Firing(session, anchor.end if anchor.at_start else first.time, anchor.text, notes, rebuilt_from=first.id)]


def by_session(firings: Iterable[Firing]) -> dict[str, list[Firing]]:
    grouped: dict[str, list[Firing]] = {}
    for firing in firings:
        grouped.setdefault(firing.session, []).append(firing)
    return grouped


def reconcile(firings: Iterable[Firing], sessions: Mapping[str, Timeline]) -> list[Firing]:
    """Complete cut prompts, and drop each rebuilt firing that a logged one, or another rebuilt one, stands for."""
    rows: list[Firing] = []
    for session, group in by_session(firings).items():
        if session not in sessions:
            rows += group
            continue
        anchors = Anchors(sessions[session])
        # A fork's copy of a hook's output is not in the fork's timeline, once the original is frozen too.
        free = {event.id for event in sessions[session].events if isinstance(event, Delivery)}
        for firing in sorted(group, key=_precedence):
            anchor = anchors.find(firing) or anchors.find(anchors.on_the_sessions_clock(firing))
            if firing.rebuilt_from is None or firing.rebuilt_from in free:
                rows.append(_completed(firing, anchor))
                free -= {firing.rebuilt_from, *(delivery.id for delivery in (anchor.deliveries if anchor else ()))}
    return rows


def _precedence(firing: Firing) -> tuple[bool, int, int, str]:
    """A firing that was rebuilt before skills were looked for keeps its place, and so its id and its verdicts."""
    skills = _count_skills(firing.notes)
    return firing.rebuilt_from is not None, skills - len(firing.notes), skills, firing.id


def _count_skills(notes: Sequence[str]) -> int:
    return sum(note.startswith(SKILL_PREFIX) for note in notes)


def _completed(firing: Firing, anchor: Anchor | None) -> Firing:
    if firing.cut and anchor is not None and same_prompt(firing, anchor.text):
        return replace(firing, prompt=anchor.text, cut=False)
    return firing


def machine_rows(firings: Iterable[Firing], sessions: Mapping[str, Timeline]) -> set[str]:
    """The ids of those whose prompt's own row says that a schedule, another agent or the client sent it."""
    mixed = {name for name, session in sessions.items() if any(span.unmarked_machine_prompts for span in session.spans)}
    rows = set()
    for session, group in by_session(firing for firing in firings if firing.session in mixed).items():
        anchors = Anchors(sessions[session])
        for firing in (firing for firing in group if firing.prompt_event is None):
            if (anchor := anchors.find(firing)) and anchor.prompt and is_unmarked_machine(anchor.prompt):
                rows.add(firing.id)
    return rows
