"""Which sections a report has, and in what order. Every format follows it, so the numbering is the same in all."""

from functools import cached_property

from reports.document import Advice, Answer, Chapter, Methods, Report, Table
from reports.names import WITHHELD, Names
from reports.references import cited_in
from reports.results import Caveat, Results
from reports.sections.answer import FirstScreen
from reports.sections.audit import Audit
from reports.sections.catalogue import Catalogue
from reports.sections.claims import Claims
from reports.sections.experiments import Experiments
from reports.sections.funnel import Funnels
from reports.sections.groups import ByGroup
from reports.sections.hook import Hook
from reports.sections.judge import JudgeChecks
from reports.sections.pool import Bundles
from reports.sections.rates import Rates
from reports.sections.robustness import Robustness
from reports.sections.rules import RulesSection
from reports.sections.section import Section
from reports.selection import Selection


class Contents:
    """The report on some results. Without `names`, skills, memory, files, rules and groups go by number."""

    def __init__(self, results: Results, names: Names = WITHHELD) -> None:
        self._results, study = results, (results, names)
        self._notes = Catalogue(*study) if results.setting.catalogue else Hook(*study)
        self._rules, self._experiments = RulesSection(*study), Experiments(*study)
        self._rates, self._claims = Rates(*study), Claims(*study)
        self._bundles, self._audit = Bundles(*study, self._advice), Audit(*study)
        self._first_screen = FirstScreen(*study)
        on_notes = [self._experiments, Funnels(*study), self._notes]
        every: list[Section] = [
            self._bundles,
            *([self._rules, *on_notes] if self._rules.leads else [*on_notes, self._rules]),
            self._rates,
            self._claims,
            ByGroup(*study),
            JudgeChecks(*study),
            Robustness(*study),
            self._audit,
        ]
        self._sections = [section for section in every if section.applies]
        self._unused = [section for section in every if not section.applies]

    def _advice(self, caveat: Caveat) -> Advice:
        """The caveat in the words of the section that it belongs to. A pool has no study to run a command in."""
        macro = f"caveat_{caveat.code.partition(':')[0]}"
        section = next(section for section in (*self._sections, *self._unused) if section.has(macro))
        text, remedy, command = [*section.items(macro, caveat), "", ""][:3]
        if command and self._results.pool:
            remedy = command = ""
        return Advice(caveat, text, remedy, command)

    @cached_property
    def limits(self) -> list[Advice]:
        return list(map(self._advice, self._results.caveats))

    @cached_property
    def answer(self) -> Answer:
        others = (self._bundles, self._rates, self._claims)
        return self._first_screen.answer(self._notes, self._rules, self._experiments, *others, self.limits)

    @cached_property
    def chapters(self) -> list[Chapter]:
        every = (section.chapter() for section in self._sections)
        return [chapter for chapter in every if chapter.tables or chapter.figures]

    @cached_property
    def methods(self) -> Methods:
        own = (paragraph for section in self._sections for paragraph in section.items("methods"))
        paragraphs = [self._audit.say("population"), *own]
        return Methods(paragraphs, self._audit.say("scope"), cited_in(paragraphs))

    def to_fix(self) -> list[str]:
        """The whole names of what `census fix` can mend, the worst first. The flawed follow the missed."""
        return [*(self._notes.to_fix() if isinstance(self._notes, Catalogue) else ()), *self._rules.to_fix()]

    def changes_to(self, selection: Selection) -> list[str]:
        """For the own view of a note or a written rule: each change to it, with what followed."""
        if selection.rule is not None:
            return self._rules.changes_to(selection.rule)
        return self._notes.changes_to(selection.note or 0) if isinstance(self._notes, Catalogue) else []

    def counted_table(self) -> Table | None:
        """What stands in the place of a rate while nothing is judged."""
        return self._notes.uses_table() if isinstance(self._notes, Catalogue) and not self._notes.is_judged else None

    def main_table(self) -> Table:
        """The one table to show where there is room for one."""
        tables = list((self._rules if self._rules.leads else self._notes).tables())
        return next((table for table in tables if table.rows), tables[0])

    def report(self) -> Report:
        results, setting = self._results, self._results.setting
        front = (setting.title, setting.authors, results.day, setting.synthetic, bool(results.pool))
        return Report(*front, self.answer, self.chapters, self.methods, self.limits, results.head)
