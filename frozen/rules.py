"""Written rules without their text, as a report and a bundle take them. A rule is its number in the study."""

from frozen.records import Record


class RuleFacts(Record, frozen=True):
    tokens: int
    """What its text adds to every session that loads it, at four characters a token."""
    scoped: bool = False
    """It is in force only once the client has attached its file, as for a subfolder's CLAUDE.md."""
    reworded: bool = False
    """It took the place of a rule with nearly the same words, or gave way to one."""
    current: bool = True
    """It stands in the latest version of its file."""


class RuleTurn(Record, frozen=True):
    """One turn of the sample. The judge was offered the same rules for every turn of a project."""

    id: str
    project: int
    """Which of the lists in `RuleStudy.offered` its verdict's positions refer to."""
    absent: tuple[int, ...] = ()
    """The offered rules that were not in force."""
    edited: tuple[int, ...] = ()
    """The offered rules that this turn's session added, changed or removed."""

    def counts(self, rule: int, *, in_force: bool = True) -> bool:
        """Whether an offered rule counts on this side here. One that the session edited counts on neither."""
        return rule not in self.edited and (rule not in self.absent) == in_force


class RuleStudy(Record, frozen=True):
    rules: tuple[RuleFacts, ...]
    offered: tuple[tuple[int, ...], ...]
    """For each project, its rules of every period, in the order in which the judge saw them."""
    turns: tuple[RuleTurn, ...]
    eligible: int
    """The turns from which the sample was drawn."""
    unknown_instructions: int = 0
    """Turns left out because the instructions in force are not known."""
    without_work: int = 0
    """Turns left out because no work of the agent's was frozen."""
    excluded: int = 0
    """Rules that the protocol leaves out."""
