"""What a report holds after its opening, and in what order. Every medium follows it, so the numbering is the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from frozen.catalogue import NOTE_KINDS
from reports import wording as words
from reports.charts import arms_figure, estimates_figure, weekly_figure
from reports.document import Table
from reports.drawing import Figure
from reports.figures.funnel import funnel_figure
from reports.names import WITHHELD, Names
from reports.results import Results
from reports.tables import audit, catalogue, checks, experiments, funnel, groups, pool, rates, rules
from reports.text import differences, rules_answer
from reports.text.experiments import effects
from reports.text.flow import shown_funnels


@dataclass(frozen=True)
class Section:
    key: str
    """Its anchor on the page."""
    title: str
    paragraphs: Sequence[str]
    figures: Sequence[Figure]
    tables: Sequence[Table]


def _section(
    key: str, title: str, tables: Iterable[Table], figures: Iterable[Figure | None] = (), paragraphs: Iterable[str] = ()
) -> Section:
    """Without the tables and figures that have nothing to show."""
    drawn = [figure for figure in figures if figure]
    return Section(key, title, list(paragraphs), drawn, [table for table in tables if table.rows])


def _experiments(results: Results) -> Section:
    numbered = list(enumerate(results.experiments, 1))
    return _section(
        "experiment",
        "The experiment",
        (table(trial, number) for number, trial in numbered for table in (experiments.arms, experiments.arm_checks)),
        (arms_figure(results, trial, words.numbered_name("arms", number)) for number, trial in numbered),
        (" ".join(effects(trial)) for trial in results.experiments),
    )


def _funnels(results: Results) -> Section:
    figures = (
        funnel_figure(results, shown, words.numbered_name("funnel", number))
        for number, shown in enumerate(shown_funnels(results), 1)
    )
    return _section("flow", f"Where the {words.row_noun(results)}s went", [funnel.funnel(results)], figures)


def _notes(results: Results, names: Names) -> Section:
    tables = catalogue.tables(results, names) if results.setting.catalogue else [funnel.hook_notes(results, names)]
    return _section("by-note", "Note by note", (table for table in tables if table.named))


def _rates(results: Results) -> Section:
    main: Sequence[str] = (
        "fired_seen",
        "delivered",
        "relevant",
        "relevant_seen",
        "relevant_opened_any",
        "applied_seen",
    )
    weekly: Sequence[str] = ("relevant", "relevant_seen")
    if not any(point.n for point in results.weekly if point.id == "relevant_seen"):
        main, weekly = (*main, "opened"), ("relevant", "opened")
    if any(point.k for point in results.weekly if point.id == "machine"):
        main, weekly = (*main, "machine"), (*weekly, "machine")
    tables = [rates.main_rates(results), rates.control(results)]
    if results.setting.catalogue:
        main = weekly = ("needed", "needed_seen")
        main = (*main, *(f"needed_seen.{kind}" for kind in NOTE_KINDS), "needed_named", "applied_seen")
        tables = [table for table in catalogue.tables(results, WITHHELD) if not table.named]
    tables = [*tables, rates.windows(results), rates.differences(results)]
    return _section(
        "measures",
        "Rates and changes",
        [*tables, *rates.questions(results), rates.read_log(results), experiments.claims(results)],
        [estimates_figure(results, main), weekly_figure(results, weekly)],
        differences.every_change(results),
    )


def _judge_checks(results: Results) -> Section:
    tables = [
        checks.corrected(results),
        checks.agreement(results.agreement, checks.rater_notes(results)),
        checks.accuracy(results.agreement),
        *checks.confusion(results.agreement),
    ]
    return _section("judge", "Checks on the judge", tables)


def _audit(results: Results) -> Section:
    unanswered = sum(record.unanswered for record in results.passes)
    usage = audit.usage({record.name: record.usage for record in results.passes}, unanswered)
    return _section(
        "audit", "Audit trail", [audit.accounting(results), audit.passes(results), usage, audit.changes(results)]
    )


def sections(results: Results, names: Names) -> list[Section]:
    on_notes = [_experiments(results), _funnels(results), _notes(results, names)]
    on_rules = _section("rules", "Written rules", rules.tables(results, names))
    every = [
        _section("pool", "The bundles", pool.tables(results)),
        *([on_rules, *on_notes] if rules_answer.leads(results) else [*on_notes, on_rules]),
        _rates(results),
        _section("groups", "By group", groups.tables(results, names)),
        _judge_checks(results),
        _section("robustness", "Robustness", [rates.sensitivity(results), rates.intervals(results)]),
        _audit(results),
    ]
    return [section for section in every if section.tables or section.figures]


def tables_of(parts: Iterable[Section]) -> list[Table]:
    return [table for section in parts for table in section.tables]


def figures_of(parts: Iterable[Section]) -> list[Figure]:
    return [figure for section in parts for figure in section.figures]


def numbering(parts: Sequence[Section]) -> dict[tuple[str, str], str]:
    """What each table and figure is called, such as "Table 3", by its name and its kind."""
    kinds = {
        "table": [table.name for table in tables_of(parts)],
        "figure": [figure.name for figure in figures_of(parts)],
    }
    return {
        (name, kind): f"{kind.capitalize()} {number}"
        for kind, names in kinds.items()
        for number, name in enumerate(names, 1)
    }


def main_table(results: Results) -> Table:
    """The one table to show where there is room for one."""
    if rules_answer.leads(results) and (on_rules := rules.tables(results, WITHHELD)):
        return on_rules[0]
    return catalogue.rates(results) if results.setting.catalogue else rates.main_rates(results)
