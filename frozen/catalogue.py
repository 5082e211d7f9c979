"""The catalogue: the notes, or the written rules, that an agent was told of."""

from typing import Literal

from frozen.records import Record

NoteKind = Literal["skill", "memory", "link"]
"""A skill, an entry of the memory index, or a file that an instruction file points to."""

SKILL_PREFIX = "skill:"


class Described(Record, frozen=True):
    """One entry of a catalogue, as a judge or a rater is shown it."""

    name: str
    about: str
    """A note's description, or a written rule's text."""
