"""When a note was not there to be read, by its file's history and by what became of the agent's attempts on it."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from frozen.catalogue import SKILL_PREFIX, Note, SuppliedFile
from frozen.events import Attached, Call, Event, Listing, Mention, Prompt
from frozen.outcomes import SetAside
from joins.fingerprints import Fingerprints
from joins.outcomes.opens import shown_by, written_by
from joins.paths import Glob, file_key, matches, normalise
from joins.reminders.projects import Place
from joins.reminders.supplied import text_at
from joins.sessions.timelines import Timeline, last_time
from joins.tools import SKILL_LOADERS

_FILE_NAME = re.compile(r"""[^\s/\\"'`=<>|;&()]{1,200}\.(?:md|mdx|mdc|markdown)\b""", re.IGNORECASE)
_NO_SUCH_FILE = re.compile(r"""([^\s:'"‘]+)['’]?: No such file""")


class Spell(NamedTuple):
    """It lasts until the next one."""

    since: int
    absent: SetAside | None


ALWAYS_LATER = (Spell(0, "did_not_exist"),)


def absent_at(spells: Sequence[Spell], time: int) -> SetAside | None:
    """The first spell also stands for the time before it."""
    return spells[max(bisect_right(spells, time, key=lambda spell: spell.since) - 1, 0)].absent


class _Trace(NamedTuple):
    """An event that may bear on a note."""

    turn: int
    """When its turn began."""
    session_end: int
    event: Event
    place: Place


class Existence:
    """For the notes of one project."""

    def __init__(self, sessions: Iterable[tuple[Timeline, Place]]) -> None:
        self._traces: dict[str, list[_Trace]] = {}
        self._failures: dict[str, list[_Trace]] = {}
        self._texts: dict[tuple[int, ...], set[int]] = {}
        """For the lines of each skill that was loaded, and of what a hook said in a turn, when those turns began."""
        for timeline, place in sessions:
            turn, end = 0, last_time(timeline.spans)
            for event in timeline.events:
                if type(event) is Prompt and not event.queued:
                    turn = event.time
                for name in _names_in(event):
                    self._traces.setdefault(name, []).append(_Trace(turn or event.time, end, event, place))
                if isinstance(event, Call | Attached) and event.lines:
                    self._texts.setdefault(event.lines, set()).add(turn or event.time)
                for path in _not_found_by(event):
                    self._failures.setdefault(place.in_project(path), []).append(_Trace(turn, end, event, place))

    def loads(self, notes: Collection[Note]) -> dict[str, set[int]]:
        """By label, when each turn began in which a note was loaded, mentioned, printed or given to a subagent."""
        turns: dict[str, set[int]] = {}
        for note in notes:
            names = {_key(note), *map(file_key, _files(note))}
            turns[note.label] = {one.turn for name in names for one in self._traces.get(name, ()) if _loads(one, note)}
        files = Fingerprints({note.label: note.fingerprint for note in notes if note.kind != "skill"})
        for lines, began in self._texts.items():
            for label in files.found_in(lines):
                turns[label] |= began
        return turns

    def spells(self, note: Note, file: SuppliedFile | None, *, in_transcript: bool) -> tuple[Spell, ...]:
        """Empty for a note that was always there, as far as is known.

        What a transcript lists did exist as an entry. A later date of its file shows only that it was edited since.
        """
        if in_transcript and note.kind == "skill":
            return ()
        versions = file.versions[in_transcript and file.by_date :] if file else ()
        signs = [(version.since, version.text is not None) for version in versions]
        failures = self._failures.get(note.name, ())
        if not failures and all(is_there for _, is_there in signs):
            return ()
        seen_there = [trace.turn for trace in self._traces.get(_key(note), ()) if _shows_it_there(trace, note)]
        if signs and seen_there and not any(is_there for _, is_there in signs):
            signs = [(max(seen_there) + 1, False)]  # It is gone today, and nothing says since when.
        signs += ((trace.turn, False) for trace in failures)
        # One checkout can lack a file that the project has.
        signs += ((trace.session_end + 1, True) for trace in failures if file and text_at(file, trace.turn) is not None)
        signs = sorted([*signs, *((time, True) for time in seen_there)])
        first = next((time for time, is_there in signs if is_there), 0)
        return tuple(
            Spell(
                time,
                None if is_there else "did_not_exist" if time <= first > 0 or note.kind == "skill" else "dead_link",
            )
            for time, is_there in signs
        )


def _key(note: Note) -> str:
    return note.name if note.kind == "skill" else file_key(note.name)


def _names_in(event: Event) -> Iterator[str]:
    """A quick guess at the files and skills that it concerns, so that few commands have to be parsed."""
    if type(event) is Call:
        if event.command is not None:
            names = _FILE_NAME.findall(event.command) if ".m" in event.command else ()
            yield from {name.casefold() for name in names}
        elif event.tool in SKILL_LOADERS:
            yield f"{SKILL_PREFIX}{event.subject}"
        else:
            yield from (file_key(path) for path in (event.path, *event.paths) if path and ".m" in path[-9:].lower())
    elif type(event) is Listing:
        yield from (SKILL_PREFIX + skill.name for skill in event.skills)
    elif type(event) is Attached and event.skill:
        yield SKILL_PREFIX + event.skill
    elif isinstance(event, Attached | Mention) and event.path:
        yield file_key(event.path)


def _not_found_by(event: Event) -> list[str]:
    if type(event) is not Call:
        return []
    if event.not_there and event.path:
        return [normalise(event.path, event.cwd)]
    # After a change of folder, the path in an error may start anywhere.
    errors = event.output.errors if event.output and "cd " not in (event.command or "") else ()
    return [normalise(path, event.cwd) for error in errors for path in _NO_SUCH_FILE.findall(error)]


def _loads(trace: _Trace, note: Note) -> bool:
    event = trace.event
    if isinstance(event, Call):
        return bool(event.ok) if event.tool in SKILL_LOADERS else _is_among(note, shown_by(event), trace.place)
    if isinstance(event, Attached) and event.subagent:
        return bool(event.skill) or _is_among(note, [normalise(event.path or "")], trace.place)
    return isinstance(event, Mention) and _is_among(note, [normalise(event.path)], trace.place)


def _is_among(note: Note, paths: Iterable[str], place: Place) -> bool:
    shown = (place.in_project(path) for path in paths if not isinstance(path, Glob))
    return any(matches(file, path) for path in shown for file in _files(note))


def _files(note: Note) -> tuple[str, ...]:
    """How the path of its file ends. A skill may be a custom command, and the first part of its name a plugin's."""
    real = (note.real_file,) if note.real_file else ()
    if note.kind != "skill":
        return *note.names, *real
    parts = note.name.split(":")[1:]
    commands = (f"commands/{'/'.join(parts[start:])}.md" for start in range(len(parts[:2])))
    return f"{parts[-1]}/SKILL.md", *commands, *real


def _shows_it_there(trace: _Trace, note: Note) -> bool:
    event = trace.event
    if note.kind == "skill":
        return not isinstance(event, Call) or bool(event.ok)
    if isinstance(event, Call):
        paths = [*shown_by(event), *written_by(event)]
    else:
        paths = [normalise(event.path or "")] if isinstance(event, Attached | Mention) else []
    return _is_among(note, paths, trace.place)
