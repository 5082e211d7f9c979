"""The section on the written rules of CLAUDE.md and the like: how often each was followed, and what each changed."""

from collections.abc import Iterator

from frozen.design import ALL
from frozen.passes import RELEVANCE, RULES
from frozen.plain import one_line
from reports import measures
from reports import wording as words
from reports.document import Fix, Table
from reports.measures import RULE_FOLLOWED, RULE_FOLLOWED_ABSENT
from reports.results import SESSIONS_A_SIDE, Reminder
from reports.sections.section import Subject, count_of, fraction
from reports.selection import Linked

_OFTEN = 3
"""The breaches from which a rule is listed among the things to fix."""
_OFTEN_FAILED = 2
_QUOTED_CHARACTERS = 100
_FINDINGS = {"better": "followed more", "worse": "followed less", "undecided": "undecided", "too_few": "too few"}


class RulesSection(Subject):
    template = anchor = "rules"
    measure = RULE_FOLLOWED
    sessions_a_side = SESSIONS_A_SIDE

    @property
    def applies(self) -> bool:
        return self.results.written_rules is not None

    @property
    def leads(self) -> bool:
        """Whether the written rules are all that has an answer."""
        return self.applies and not any(
            record.question == RELEVANCE and record.verdicts for record in self.results.passes
        )

    @property
    def window(self) -> str:
        """Rules are judged on a sample of the whole study."""
        return ALL

    @property
    def author(self) -> str:
        """Who gave the verdicts."""
        return next(record.by for record in self.results.passes if record.question == RULES and record.reported)

    @property
    def never_applied(self) -> list[Reminder]:
        """The rules that still stand, and applied in none of the judged turns in which they were in force."""
        unused = (rule for rule in self.results.rules if rule.never_applied)
        return sorted(unused, key=lambda rule: (-rule.tokens, rule.number))

    def short_text(self, rule: Reminder) -> str:
        return self.text_of(rule.number)

    def text_of(self, number: int) -> str:
        return one_line(self.names.rule(number), _QUOTED_CHARACTERS)

    def changes_to(self, number: int) -> list[str]:
        """How often the rule was followed with it in force and without, if it applied on both sides."""
        return [
            self.say("what_changed", one, one.change)
            for one in self.results.rules
            if one.number == number and one.change
        ]

    def repeats_of(self, rule: Reminder) -> list[Reminder]:
        """The rules that still stand and ask for the same behaviour."""
        return [other for other in self.results.rules if other.same_as == rule.number and other.current]

    @property
    def contradictions(self) -> list[tuple[int, int]]:
        current = {rule.number for rule in self.results.rules if rule.current}
        return [
            (rule.number, other)
            for rule in self.results.rules
            for other in rule.contradicts
            if {rule.number, other} <= current
        ]

    def to_fix(self) -> list[str]:
        broken = (rule for rule in self.results.rules if rule.current and rule.not_followed >= _OFTEN)
        return [self.names.rule_names[rule.number] for rule in broken if rule.failed < _OFTEN_FAILED]

    def fixes(self) -> list[Fix]:
        """The rules that still stand and do not work, and then those that were often broken."""

        def fix(rule: Reminder) -> Fix:
            names, is_wrong = self.names.rule_names, rule.failed >= _OFTEN_FAILED
            command = f"census fix {names[rule.number]}" if names and not is_wrong else ""
            return Fix(self._rule(rule)[0], self.say("problem", rule), self.say("remedy", is_wrong), command)

        current = [rule for rule in self.results.rules if rule.current]
        failing = sorted((rule for rule in current if rule.failed >= _OFTEN_FAILED), key=lambda rule: -rule.failed)
        broken = (rule for rule in current if rule.not_followed >= _OFTEN and rule.failed < _OFTEN_FAILED)
        return [fix(rule) for rule in (*failing, *broken)]

    def tables(self) -> Iterator[Table]:
        yield self._rates()
        rows = [
            [
                *self._rule(rule),
                f"{rule.prompts:,}",
                count_of(rule, "needed"),
                count_of(rule, "not_followed"),
                words.with_interval(rule.followed_rate),
                count_of(rule, "excused"),
                count_of(rule, "failed"),
            ]
            for rule in self.results.rules
            if rule.followed_rate or rule.excused or rule.failed
        ]
        columns = (
            "Written rule",
            "Where",
            "Turns in force",
            "Applied",
            "Broken",
            "Followed (95% interval)",
            "Excused",
            "Failed",
        )
        yield self.captioned(Table("written-rules-each", columns, "pprrrcrr", rows, named=True))
        same = ((rule.number, other.number) for rule in self.results.rules for other in self.repeats_of(rule))
        related = {"says the same as": same, "contradicts": self.contradictions}
        rows = [[self.text_of(first), how, self.text_of(second)] for how in related for first, second in related[how]]
        yield self.captioned(
            Table("written-rules-related", ("Written rule", "Relation", "Other rule"), "plp", rows, named=True)
        )
        yield self._changes()
        rows = [[*self._rule(rule), f"{rule.prompts:,}", f"{rule.tokens:,}"] for rule in self.never_applied]
        yield self.captioned(Table("written-rules-never-applied", (*columns[:3], "Tokens"), "pprr", rows, named=True))

    def _rates(self) -> Table:
        rows = [
            [rate.window, measures.label(rate.id), fraction(rate), words.with_interval(rate), words.basis(rate)]
            for rate in self.with_corrections([RULE_FOLLOWED, RULE_FOLLOWED_ABSENT])
            if rate.value is not None
        ]
        columns = ("Estimate", "Count", "Value (95% interval)", "Basis")
        return self.captioned(Table("written-rules", columns, "prcl", rows, "Window"))

    def _rule(self, rule: Reminder) -> list[str]:
        """Its text, and where it stands."""
        place = ", line ".join("/".join(self.names.rule_place(rule.number).split("/")[-2:]).rsplit(":", 1))
        marks = {place: bool(place), "removed": not rule.current, "reworded": rule.reworded, "path-scoped": rule.scoped}
        text = Linked(self.short_text(rule), measures.own_view("rule", rule.number))
        return [text, ", ".join(mark for mark, holds in marks.items() if holds) or words.NONE]

    def _changes(self) -> Table:
        rows = [
            [
                *self._rule(rule),
                words.fraction(change.present),
                words.fraction(change.absent),
                words.with_interval(change.corrected or change.difference),
                _FINDINGS[change.finding] + (", corrected" if change.corrected else ""),
            ]
            for rule in self.results.rules
            if (change := rule.change)
        ]
        columns = ("Written rule", "Where", "With it", "Without it", "Difference (95% interval)", "Finding")
        return self.captioned(Table("written-rules-changes", columns, "pprrcp", rows, named=True))
