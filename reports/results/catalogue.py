"""What a catalogue study found, note by note."""

from frozen.catalogue import NoteKind
from reports.results.estimate import LowAndHigh, Part


class CatalogueNote(Part, frozen=True, kw_only=True):
    """One skill, memory entry or linked file in one window, by the judge's verdicts."""

    note: int
    """The note's number. Its name is private."""
    window: str
    """A window, or `all`."""
    kind: NoteKind
    """`skill`, `memory` or `link`."""
    tokens: int
    """An estimate of what its line adds to each session that lists it."""
    sessions: int
    """The sessions that listed it."""
    prompts: int
    """The judged prompts at which it was in force."""
    needed: int
    """Of those, the prompts that needed it."""
    seen: int
    """Of `needed`, those by the end of whose turn its text had been in front of the model."""
    missed: int
    """Of `needed`, those by the end of whose turn it had not. The rest are unknown."""
    seen_interval: LowAndHigh | None
    """The 95% interval of `seen` among `seen` and `missed`, allowing for sessions."""
    seen_typed: int
    """Of `seen`, those in which the text was there because the person had typed the skill's name."""
    loaded: int
    """The judged prompts in whose turn the agent loaded it."""
    loaded_unneeded: int
    """Of `loaded`, those that did not need it, apart from `loaded_shared`."""
    loaded_shared: int = 0
    """Of `loaded`, those whose turn held another prompt of the person's, which may have been the reason."""
    named: int
    """Of `needed`, those for which a hook named it."""
    unnamed: int
    """Of `needed`, those for which a hook ran and did not name it."""


class TypedSkill(Part, frozen=True, kw_only=True):
    """A skill that a person ran as a slash command. Such a prompt is in no rate."""

    note: int
    """The skill's number. Its name is private."""
    times: int
    """How often it was typed, over the whole study."""


class CatalogueResults(Part, frozen=True, kw_only=True):
    """The rows of a catalogue study, and its notes. The rates are among the estimates."""

    prompts: int
    """The human prompts inside some window."""
    sessions: dict[str, int]
    """For each window and for `all`, the sessions with a judged prompt."""
    without_notes: int
    """The prompts at which no note is known to have been in force. They are not judged."""
    unknown: dict[str, int]
    """For `skills` and for `instructions`, the prompts at which neither the transcript nor `--notes` gives them."""
    supplied: dict[str, int]
    """For the same two, the prompts at which `--notes` gave them."""
    typed: list[TypedSkill]
    """The listed skills that a person ran as slash commands, the most often typed first."""
    notes: list[CatalogueNote]
    """Every note in force at a judged prompt, for each window and for `all`. The most missed come first."""
