"""What a study found of each note and each written rule. Each is known by its number, since its name is private."""

from typing import Literal

from frozen.catalogue import NoteKind
from reports.results.estimate import Estimate, LowAndHigh, Part
from reports.results.funnel import Fault
from reports.results.rules import RuleChange

ReminderKind = NoteKind | Literal["note", "rule"]
"""`note` is one that a hook names, in a study of that hook's firings."""


class Reminder(Part, frozen=True, kw_only=True):
    """One hook's note, skill, memory entry, linked file or written rule, in one window, by the judge's verdicts.

    A count that does not apply to its kind is zero.
    """

    kind: ReminderKind
    """`skill`, `memory`, `link`, `rule`, or `note` for one that a hook names."""
    number: int
    """Notes and written rules are each numbered from zero."""
    window: str
    """A window, or `all`. Written rules are given for `all` alone."""
    tokens: int = 0
    """An estimate of what its line, or a rule's text, adds to each session that has it."""
    prompts: int = 0
    """The judged prompts at which it was in force; for a hook's note, the human prompts for which it was named."""
    sessions: int = 0
    """The sessions that hold a note's `prompts`."""
    judged: int = 0
    """Of the prompts for which a hook named its note, those with a verdict."""
    needed: int = 0
    """Of `prompts`, those that needed the note, or to which the rule applied."""
    unneeded: int = 0
    """Those for which a hook's note was judged not to be relevant. A yes that names no note is in neither count."""
    seen: int = 0
    """Of `needed`, those in which its text was in front of the model. A hook's note must have been delivered."""
    missed: int = 0
    """Of `needed`, those in which it was not. For the rest it is unknown."""
    seen_interval: LowAndHigh | None = None
    """In a catalogue, the 95% interval of `seen` among `seen` and `missed`, allowing for sessions."""
    checked: int = 0
    """Of `missed`, those whose work a judge held against the note's text."""
    departed: int = 0
    """Of `checked`, those whose work departed from it."""
    set_aside: int = 0
    """The prompts that needed it and cannot have missed it, as when its file was not there. They are not `needed`."""
    seen_typed: int = 0
    """Of `seen`, those in which the text was there because the person had typed the skill's name."""
    opened: int = 0
    """Of `needed`, those in which a hook's note was delivered and the agent then opened it."""
    unopened: int = 0
    """Those in which it was delivered and never opened. It may have been seen all the same."""
    loaded: int = 0
    """In a catalogue, the judged prompts in whose turn the agent loaded it."""
    loaded_unneeded: int = 0
    """Of `loaded`, those that did not need it, apart from `loaded_shared`."""
    loaded_shared: int = 0
    """Of `loaded`, those whose turn held another prompt of the person's, which may have been the reason."""
    named: int = 0
    """In a catalogue: of `needed`, those for which a hook named it."""
    unnamed: int = 0
    """Of `needed`, those for which a hook ran and did not name it."""
    followed: int = 0
    """The turns whose work followed it: of `needed` for a rule, and of `seen` for a hook's note."""
    not_followed: int = 0
    """Those whose work did not."""
    fault: Fault | None = None
    """A hook's note's fault at the weakest link, or else its greatest. None unless it shows in two sessions."""
    priority: float = 0.0
    """The firings with that fault, at the lower 95% limit of their rate. A firing is shared among its notes."""
    followed_rate: Estimate | None = None
    """For a rule that ever applied, `followed` of `needed` with its interval."""
    change: RuleChange | None = None
    """For a rule that applied both while it was in force and while it was not."""
    excused: int = 0
    """The turns that went against a rule because the person asked for that. They are not among `needed`."""
    failed: int = 0
    """The turns in which the agent did as a rule says, and the rule's command or path did not work. Nor are these."""
    same_as: int | None = None
    """The rule that asks for the same behaviour as this one, and has the counts of both."""
    contradicts: list[int] = []
    """The rules that ask for the opposite. Each such pair is named once."""
    scoped: bool = False
    """The rule is in force only once the client has attached its file."""
    reworded: bool = False
    """The rule replaced one with nearly the same words, or was replaced by one."""
    current: bool = True
    """The rule stands in the latest version of its file."""

    @property
    def never_applied(self) -> bool:
        """For a written rule: it still stands, and applied in none of the judged turns in which it was in force."""
        return bool(self.current and self.prompts and not (self.needed or self.excused or self.failed))
