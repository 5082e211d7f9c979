"""What a catalogue study found, note by note."""

from collections.abc import Iterable
from typing import Literal

from frozen.catalogue import Flaw, NoteKind, Owner, RemedyKind
from frozen.design import ALL
from frozen.outcomes import SetAside
from reports.results.estimate import Estimate, Part

SESSIONS_TO_CALL_UNUSED = 30
"""What one session in ten uses goes unused for this many sessions in fewer than one study in twenty."""


class NoteUse(Part, frozen=True, kw_only=True):
    """What code alone can count of one skill, memory entry or linked file, over the whole study."""

    note: int
    """Its number. Its name is private."""
    kind: NoteKind
    """`skill`, `memory` or `link`."""
    owner: Owner | None
    """`project`, `user`, `plugin` or `client`. None where that is not known."""
    flaws: tuple[Flaw, ...]
    """What keeps it from being offered to the agent as its author meant."""
    tokens: int
    """An estimate of what its line adds to each session that lists it."""
    sessions: int
    """The sessions that listed it."""
    loaded: int
    """The prompts in whose turn the agent loaded it."""
    other_loads: int
    """The other turns that loaded it, such as those of a slash command."""
    typed: int
    """How often a person ran it as a slash command, or named it in a prompt as with Codex's `$name`."""
    last_used: str
    """The last day on which it was loaded or typed. Empty where that is not known."""
    used: bool
    """It was loaded or typed, or its text came before the model in some other way."""
    removed: bool
    """Its file has been deleted; or it is no longer offered, and its file is not known to be there."""
    deletable: bool
    """It is the user's to remove, nothing used it, and no judge or rater found it needed, over enough sessions."""


class FollowUp(Part, frozen=True, kw_only=True):
    """How often a note was seen when it was needed, before and after a change to how it is offered."""

    note: int
    """Its number."""
    kind: RemedyKind | Literal["edit"]
    """The kind of remedy that `census fix` applied, or `edit` for a change by hand."""
    week: str
    """The Monday of the change's week."""
    undone: bool
    """The change was taken back, which ended the sessions after it."""
    before: Estimate
    """In the sessions since the change before it."""
    after: Estimate
    """In the sessions that began after it."""
    difference: Estimate | None
    """After less before, with an interval that holds under daily looks. None until each side has enough sessions."""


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
    uses: list[NoteUse] = []
    """Every note, the most used first. A file that is only mentioned in passing, and was of no use, is left out."""
    unanswered: dict[str, int] = {}
    """The prompts that got no answer, by the reason. They can miss nothing, and are in no rate."""
    set_aside: dict[SetAside, int] = {}
    """The needs that cannot have been the agent's miss, by the reason. They are in no rate."""
    follow_ups: list[FollowUp] = []
    """Each change to a note that some prompt needed."""

    def tokens_a_session(self, uses: Iterable[NoteUse]) -> int:
        """What the lines of these notes add to an average session."""
        sessions = max(1, self.sessions[ALL], *(use.sessions for use in self.uses))
        return round(sum(use.tokens * use.sessions for use in uses) / sessions)
