"""The section on the written rules of CLAUDE.md and the like: how often each was followed, and what each changed."""

from collections.abc import Iterator

from frozen.design import ALL
from frozen.passes import RELEVANCE, RULES
from frozen.plain import one_line
from reports import measures
from reports import wording as words
from reports.document import Fix, Table
from reports.measures import RULE_FOLLOWED, RULE_FOLLOWED_ABSENT
from reports.results import SESSIONS_A_SIDE, Reminder, corrected_id
from reports.sections.section import Subject, count_of
from reports.selection import Linked

_OFTEN = 3
"""The breaches from which a rule is listed among the things to fix."""
_QUOTED_CHARACTERS = 100
_FINDINGS = {"better": "followed more", "worse": "followed less", "undecided": "undecided", "too_few": "too few"}


class WrittenRules(Subject):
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
        unused = (rule for rule in self.results.rules if rule.current and rule.prompts and not rule.needed)
        return sorted(unused, key=lambda rule: (-rule.tokens, rule.number))

    def short_text(self, rule: Reminder) -> str:
        """A rule on one line. Of the headings in brackets before it, only the last is kept, which may be "Do not:"."""
        text = " ".join(self.names.rule(rule.number).replace("```", " ").split())
        context, bracket, own = text.partition("] ")
        if bracket and context.startswith("["):
            lead_in = context[1:].rpartition(" > ")[2].strip("*_ ")
            text = f"{lead_in} {own}" if lead_in.endswith(":") else own
        return one_line(text, _QUOTED_CHARACTERS)

    def fixes(self) -> list[Fix]:
        """The rules that still stand and were often broken."""
        return [
            Fix(
                self.short_text(rule),
                Linked(self.say("problem", rule), measures.rows_counted(rule, "not_followed")),
                *self.items("remedy"),
            )
            for rule in self.results.rules
            if rule.current and rule.not_followed >= _OFTEN
        ]

    def tables(self) -> Iterator[Table]:
        yield self._rates()
        rows = [
            [
                *self._rule(rule),
                f"{rule.prompts:,}",
                f"{rule.needed:,}",
                count_of(rule, "not_followed"),
                words.with_interval(rule.followed_rate),
            ]
            for rule in self.results.rules
            if rule.followed_rate
        ]
        columns = ("Written rule", "Where", "Turns in force", "Applied", "Broken", "Followed (95% interval)")
        yield self.captioned(Table("written-rules-each", columns, "pprrrc", rows, named=True))
        yield self._changes()
        rows = [[*self._rule(rule), f"{rule.prompts:,}", f"{rule.tokens:,}"] for rule in self.never_applied]
        yield self.captioned(Table("written-rules-never-applied", (*columns[:3], "Tokens"), "pprr", rows, named=True))

    def _rates(self) -> Table:
        ids = [variant for id in (RULE_FOLLOWED, RULE_FOLLOWED_ABSENT) for variant in (id, corrected_id(id))]
        rows = [
            [rate.window, measures.label(rate.id), words.fraction(rate), words.with_interval(rate), words.basis(rate)]
            for rate in self.in_each_window(ids)
            if rate.value is not None
        ]
        columns = ("Estimate", "Count", "Value (95% interval)", "Basis")
        return self.captioned(Table("written-rules", columns, "prcl", rows, "Window"))

    def _rule(self, rule: Reminder) -> list[str]:
        """Its text, and where it stands."""
        place = ", line ".join("/".join(self.names.rule_place(rule.number).split("/")[-2:]).rsplit(":", 1))
        marks = {place: bool(place), "removed": not rule.current, "reworded": rule.reworded, "path-scoped": rule.scoped}
        return [self.short_text(rule), ", ".join(mark for mark, holds in marks.items() if holds) or words.NONE]

    def _changes(self) -> Table:
        rows = [
            [
                *self._rule(rule),
                words.fraction(rule.followed_rate),
                words.fraction(change.absent),
                words.with_interval(change.corrected or change.difference),
                _FINDINGS[change.finding] + (", corrected" if change.corrected else ""),
            ]
            for rule in self.results.rules
            if rule.followed_rate and (change := rule.change)
        ]
        columns = ("Written rule", "Where", "With it", "Without it", "Difference (95% interval)", "Finding")
        return self.captioned(Table("written-rules-changes", columns, "pprrcp", rows, named=True))
