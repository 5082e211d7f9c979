"""Transcripts, evidence and notes as format 2 stores them: repeated texts by hash, and a grown file by what it adds."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec.structs import replace

from frozen.catalogue import FileVersion, Supplied
from frozen.errors import InputError
from frozen.events import Call, Event, Instructions, ListedSkill, Listing, Prompt, Transcript
from frozen.facts import OUTLINES, TEXTS, TRANSCRIPTS, Facts, Runs, line_hash, numbers_in, runs_of
from frozen.firings import Evidence
from frozen.records import Record, T, damaged, encode, share


class Outline(Record, frozen=True):
    """One version of a transcript file."""

    file: Transcript
    """Without its events."""
    base: int | None = None
    """The number of an earlier version, whose events this one refers to."""
    order: Runs = ()
    """With a base: this version's events, among the base's events followed by those that are stored with this one."""
    replaces: bool = False
    """It has every event and session that its base has, so a study that holds both need only read this one."""


class StoredEvents(Record, frozen=True):
    events: tuple[Event, ...] = ()
    """An instruction file has its text's hash in place of the text, and a listing has no skills."""
    skills: tuple[tuple[int, str], ...] = ()
    """The position of each listing, with the hash of its skills."""


class Packer:
    """Takes the repeated texts out of records, and collects their lines."""

    def __init__(self) -> None:
        self.texts: dict[str, bytes] = {}
        """Lines of TEXTS, by hash."""

    def _refer(self, value: object) -> str:
        line = encode(value)
        self.texts[name := line_hash(line)] = line
        return name

    def events(self, events: Iterable[Event]) -> StoredEvents:
        packed, skills = list(events), {}
        for position, event in enumerate(packed):
            if type(event) is Listing:
                packed[position], skills[position] = replace(event, skills=()), self._refer(event.skills)
            elif type(event) is Instructions:
                packed[position] = _instructions(event, self._refer)
        return StoredEvents(tuple(packed), tuple(skills.items()))

    def evidence(self, evidence: Evidence) -> Evidence:
        return _evidence(evidence, self._refer)

    def supplied(self, supplied: Supplied) -> Supplied:
        return _supplied(supplied, self._refer)


class Unpacker:
    """Puts the texts back. Each is decoded once, so all the sessions that repeat it share one copy in memory."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.used: dict[str, Any] = {}
        """The texts that were asked for, by hash."""

    @cached_property
    def _lines(self) -> dict[str, bytes]:
        return {line_hash(line): line for _, line in self._facts.lines(TEXTS)}

    def _value(self, name: str, kind: type[T]) -> T:
        if name not in self.used:
            if name not in self._lines:
                raise InputError(f"A snapshot refers to the text {name}, which no {TEXTS} holds. Restore the study.")
            try:
                self.used[name] = msgspec.json.decode(self._lines[name], type=kind)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise damaged(f"A snapshot's {TEXTS}", error) from None
        value: T = self.used[name]
        return value

    def _text(self, name: str) -> str:
        return self._value(name, str)

    def events(self, stored: StoredEvents) -> list[Event]:
        events = [_instructions(e, self._text) if type(e) is Instructions else e for e in stored.events]
        for position, name in stored.skills:
            events[position] = replace(events[position], skills=self._value(name, tuple[ListedSkill, ...]))
        # These repeat in most events, and are a large part of the memory that a study's transcripts take.
        share(events, "session")
        share([event for event in events if type(event) is Call], "tool", "cwd", "path")
        share([event for event in events if type(event) is Prompt], "version", "model")
        return events

    def evidence(self, evidence: Evidence) -> Evidence:
        return _evidence(evidence, self._text)

    def supplied(self, supplied: Supplied) -> Supplied:
        return _supplied(supplied, self._text)

    @cached_property
    def outlines(self) -> dict[int, Outline]:
        return dict(self._facts.records(OUTLINES, Outline))

    def with_bases(self, numbers: Iterable[int]) -> set[int]:
        """These versions, and all the earlier ones that their events come from."""
        needed: set[int] = set()
        for number in numbers:
            version: int | None = number
            while version is not None and version not in needed:
                needed.add(version)
                version = self.outlines[version].base
        return needed

    def newest(self, numbers: Iterable[int]) -> list[int]:
        """These versions, less those that a later one among them replaces."""
        chosen, replaced = sorted(set(numbers) & self.outlines.keys()), set[int]()
        for number in chosen:
            outline = self.outlines[number]
            while outline.replaces and outline.base is not None and outline.base not in replaced:
                replaced.add(outline.base)
                outline = self.outlines[outline.base]
        return [number for number in chosen if number not in replaced]

    def transcripts(self, numbers: Sequence[int]) -> list[Transcript]:
        """These versions whole, in the order given."""
        needed, wanted = sorted(self.with_bases(numbers)), set(numbers)
        last_use = {self.outlines[number].base: number for number in needed}
        versions: dict[int, tuple[Event, ...]] = {}
        for number, stored in self._facts.records(TRANSCRIPTS, StoredEvents, runs_of(needed)):
            outline, events = self.outlines[number], self.events(stored)
            if (base := outline.base) is not None:
                known = (*versions[base], *events)
                events = [known[place] for place in numbers_in(outline.order)]
                if last_use[base] == number and base not in wanted:
                    del versions[base]
            versions[number] = tuple(events)
        return [replace(self.outlines[number].file, events=versions[number]) for number in numbers]


def _instructions(event: Instructions, change: Callable[[str], str]) -> Instructions:
    return replace(event, files=tuple(replace(file, text=change(file.text)) for file in event.files))


def _evidence(evidence: Evidence, change: Callable[[str], str]) -> Evidence:
    texts = tuple(None if text is None else change(text) for text in evidence.note_texts)
    return replace(evidence, note_texts=texts, loaded={name: change(text) for name, text in evidence.loaded.items()})


def _supplied(supplied: Supplied, change: Callable[[str], str]) -> Supplied:
    def changed(version: FileVersion) -> FileVersion:
        return version if version.text is None else replace(version, text=change(version.text))

    return replace(
        supplied,
        files=tuple(replace(f, versions=tuple(map(changed, f.versions))) for f in supplied.files),
        texts={name: change(text) for name, text in supplied.texts.items()},
    )
