"""The first screen of the page, and all that the terminal says: the answer, what to mend, and what to see to first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from frozen.design import ALL
from reports import wording as words
from reports.names import WITHHELD, Names
from reports.results import Caveat, Experiment, Results
from reports.selection import Linked
from reports.text import catalogue, claims, differences, experiments, hook_answer, pool, rules, rules_answer
from reports.text.answer_model import Answer, Fix
from reports.text.certainty import certainty
from reports.text.corrections import used_corrections
from reports.text.remedies import Remedy, pressing
from reports.text.selections import export_command

_FIRST_FIXES = 3
_FIRST_OF_EACH = 2
"""Where both notes and written rules need mending."""
_WINDOW = "A window is a span of dates set in study.toml."


@dataclass(frozen=True)
class Opening:
    answer: Answer
    certainty: str
    """Of the answer's estimate; empty where it has none."""
    rules: Sequence[str]
    """The findings on written rules, where the answer itself is about notes."""
    fixes: Sequence[Fix]
    """The first few of all that there are."""
    more_fixes: int
    ranked_over: str
    """The period of the fixes, as a phrase."""
    warnings: Sequence[tuple[Caveat, Remedy]]
    """Only the caveats that change what the reader should do."""
    figure: str
    """The name of the figure that stands beside the answer, if one does."""


def _led_by(experiment: Experiment, results: Results, pooled: Answer) -> Answer:
    """The arms are meant to change the other rates, which pool them, so those give way to the comparison."""
    details = experiments.in_brief(experiment)
    if not details:
        sureness = f" {certainty(results, pooled.estimate)}" if pooled.estimate else ""
        details = [f"In {words.period(results, results.setting.focus)}, whatever the arm: {pooled.headline}{sureness}"]
    if others := len(results.experiments) - 1:
        details.append(f"The report also has {words.count(others, 'smaller experiment')}, with another seed or arms.")
    return replace(
        pooled,
        measured=f"Each time a hook names notes for a prompt is a firing. {experiments.arms_explained(experiment)}",
        headline=experiments.headline(experiment, by_judge=experiments.rests_on_judge(results, experiment)),
        estimate=None,
        details=details,
        period=f"the experiment's {words.count(sum(arm.sessions for arm in experiment.arms), 'session')}",
    )


def _largest_experiment(results: Results) -> Experiment | None:
    return max(results.experiments, key=lambda experiment: sum(arm.sessions for arm in experiment.arms), default=None)


def _on_notes(results: Results, names: Names) -> Answer:
    answer = (catalogue.answer if results.setting.catalogue else hook_answer.answer)(results, names)
    if (outside := results.accounting["outside"]) and not any(funnel.firings for funnel in results.funnels):
        rows = words.count(outside, words.row_noun(results))
        headline = f"Nothing to measure: the windows hold none of the {rows}. Change [windows] in study.toml."
        answer = Answer(answer.measured, headline)
    if experiment := _largest_experiment(results):
        return _led_by(experiment, results, answer)
    return replace(
        answer,
        measured=f"{answer.measured} {_WINDOW}" if results.setting.windows else answer.measured,
        details=[*answer.details, *differences.latest_change(results)],
        period=words.period(results, results.setting.focus),
    )


def _with_command(fix: Fix, results: Results, names: Names) -> Fix:
    """Where no command applies a remedy, the one that lists the rows is the place to start."""
    if results.pool:
        return replace(fix, command="")
    if fix.command or names.withheld or not isinstance(fix.problem, Linked):
        return fix
    return replace(fix, command=export_command(results, fix.problem.selection, names))


def _ranked_over(results: Results, *, of_notes: bool, of_rules: bool) -> str:
    """Written rules are judged on a sample of the whole study, so their counts cannot be ranked with the notes'."""
    period = words.period(results, results.setting.focus if of_notes else ALL)
    if used_corrections(results):
        period += ", by the uncorrected verdicts"
    if of_notes and of_rules:
        return f"{period}; notes first, then written rules" + " over the whole study" * (results.setting.focus != ALL)
    return period


def opening(results: Results, names: Names) -> Opening:
    rules_lead = rules_answer.leads(results)
    answer = rules_answer.answer(results, names) if rules_lead else _on_notes(results, names)
    rule_fixes = rules.fixes(results, names)
    most = _FIRST_OF_EACH if answer.fixes and rule_fixes else _FIRST_FIXES
    first = [*answer.fixes[:most], *rule_fixes[:most]]
    experiment = None if rules_lead else _largest_experiment(results)
    return Opening(
        answer=replace(answer, details=[*pool.findings(results), *answer.details, *claims.in_brief(results)]),
        certainty=certainty(results, answer.estimate) if answer.estimate else "",
        rules=[] if rules_lead else rules.findings(results, names),
        fixes=[_with_command(fix, results, names) for fix in first],
        more_fixes=len(answer.fixes) + len(rule_fixes) - len(first),
        ranked_over=_ranked_over(results, of_notes=bool(answer.fixes), of_rules=bool(rule_fixes)),
        warnings=pressing(results, notes_matter=not rules_lead),
        figure=words.numbered_name("arms", results.experiments.index(experiment) + 1) if experiment else "",
    )


def abstract(results: Results) -> str:
    """The answer as one paragraph, with no private name."""
    first_screen = opening(results, WITHHELD)
    answer = first_screen.answer
    measured, period = answer.measured.removesuffix(f" {_WINDOW}"), f"The results are of {answer.period}."
    findings = [answer.headline, first_screen.certainty, *answer.details, *first_screen.rules]
    return " ".join(filter(None, [measured, period, *findings, words.mark(results)]))
