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
    same_as: int | None = None
    """The rule that asks for the same behaviour, and is counted for both."""
    contradicts: tuple[int, ...] = ()
    """Rules that ask for the opposite. Each such pair is named once."""


class RuleTurn(Record, frozen=True):
    """One turn that is held against written rules."""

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
    offered: tuple[tuple[int | None, ...], ...]
    """Each list of rules that turns were offered, in the order in which the judge saw them.

    Rules of one behaviour have one number. None stands for a passage that no longer counts as a rule.
    """
    turns: tuple[RuleTurn, ...]
    eligible: int
    """The turns from which the sample was drawn."""
    unknown_instructions: int = 0
    """Turns left out because the instructions in force are not known."""
    without_work: int = 0
    """Turns left out because no work of the agent's was frozen."""
    excluded: int = 0
    """Rules that the protocol leaves out."""
    descriptions: int = 0
    """Passages of today's files that ask for nothing, and so are no rules."""
    description_tokens: int = 0
    compared: dict[str, tuple[RuleTurn, ...]] = {}
    """By its question's name, the turns of each comparison of one rule's two sides."""

    def turns_on(self, question: str) -> dict[str, RuleTurn]:
        """By row id: the turns of a comparison, or else those of the sample."""
        return {turn.id: turn for turn in self.compared.get(question, self.turns)}

    def offered_to(self, turn: RuleTurn) -> set[int]:
        return {rule for rule in self.offered[turn.project] if rule is not None}
