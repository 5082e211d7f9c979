"""What a catalogue study found, note by note."""

from reports.results.estimate import Part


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
