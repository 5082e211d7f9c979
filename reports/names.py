"""The private text that the results refer to by number: the names of notes, written rules and groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from frozen.catalogue import Described


class Breach(NamedTuple):
    """One written rule, broken in one turn."""

    row: str
    """The id of the turn's row."""
    rule: int
    quote: str
    """The words in the agent's work that show it."""


class Miss(NamedTuple):
    """One turn that needed a note and did not see it, in a few words each."""

    prompt: str
    reason: str
    """Why the judge found the note needed, or the work a departure from it."""
    note_quote: str = ""
    """Where the work departed from the note: the note's sentence."""
    work: str = ""
    """What the agent did."""


@dataclass(frozen=True)
class Names:
    """Whatever it lacks is called by its number, so the same code writes the private and the public report."""

    notes: Sequence[str] = ()
    rules: Sequence[Described] = ()
    """Each written rule's file and line, and its text."""
    rule_names: Sequence[str] = ()
    """The name by which commands and the protocol know each."""
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each way of grouping the rows, such as `project`, the groups' names."""
    withheld: bool = False
    misses: Mapping[str, Miss] = field(default_factory=dict)
    """An example for each of the first notes to fix, by its name."""

    def note(self, number: int) -> str:
        return self.notes[number] if number < len(self.notes) else f"note {number}"

    def rule(self, number: int) -> str:
        return self.rules[number].about if number < len(self.rules) else f"rule {number}"

    def rule_place(self, number: int) -> str:
        return self.rules[number].name if number < len(self.rules) else ""

    def group(self, kind: str, number: int) -> str:
        names = self.groups.get(kind, ())
        return names[number] if number < len(names) else f"{kind} {number}"


WITHHELD = Names(withheld=True)
"""For everything that may be published."""
