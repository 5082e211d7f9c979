"""The first screen of the page, and all that the terminal says: the answer, what to mend, and what to see to first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reports.names import WITHHELD, Names
from reports.results import Caveat, Experiment, Results
from reports.selection import Linked
from reports.text import catalogue, differences, experiments, hook_answer
from reports.text import wording as words
from reports.text.answer_model import Answer, Fix
from reports.text.certainty import certainty
from reports.text.remedies import Remedy, pressing
from reports.text.selections import export_command

_FIRST_FIXES = 3
_WINDOW = "A window is a span of dates set in study.toml."


@dataclass(frozen=True)
class Opening:
    answer: Answer
    certainty: str
    """Of the answer's estimate; empty where it has none."""
    fixes: Sequence[Fix]
    """The first few of the answer's."""
    warnings: Sequence[tuple[Caveat, Remedy]]
    """Only the caveats that change what the reader should do."""
    figure: str
    """The name of the figure that stands beside the answer, if one does."""


def _led_by(experiment: Experiment, results: Results, pooled: Answer) -> Answer:
    """The arms are meant to change the other rates, which pool them, so those give way to the comparison."""
    details = experiments.in_brief(experiment) or [f"Over all arms: {pooled.headline}"]
    if others := len(results.experiments) - 1:
        details.append(f"The report also has {words.count(others, 'smaller experiment')}, with another seed or arms.")
    return replace(
        pooled,
        measured=f"Each time a hook names notes for a prompt is a firing. {experiments.arms_explained(experiment)}",
        headline=experiments.headline(experiment, by_judge=experiments.rests_on_judge(results, experiment)),
        estimate=None,
        details=details,
    )


def _with_command(fix: Fix, results: Results, names: Names) -> Fix:
    """Where no command applies a remedy, the one that lists the rows is the place to start."""
    if fix.command or names.withheld or not isinstance(fix.problem, Linked):
        return fix
    return replace(fix, command=export_command(results, fix.problem.selection, names))


def opening(results: Results, names: Names) -> Opening:
    answer = (catalogue.answer if results.setting.catalogue else hook_answer.answer)(results, names)
    period = words.period(results, results.setting.focus)
    answer, figure = replace(answer, period=period), ""
    if results.experiments:
        largest = max(results.experiments, key=lambda experiment: sum(arm.sessions for arm in experiment.arms))
        answer = _led_by(largest, results, answer)
        figure = words.numbered_name("arms", results.experiments.index(largest) + 1)
    else:
        answer = replace(answer, details=[*answer.details, *differences.latest_change(results)])
    if results.setting.windows:
        answer = replace(answer, measured=f"{answer.measured} {_WINDOW}")
    fixes = [_with_command(fix, results, names) for fix in answer.fixes[:_FIRST_FIXES]]
    return Opening(
        answer, certainty(results, answer.estimate) if answer.estimate else "", fixes, pressing(results), figure
    )


def abstract(results: Results) -> str:
    """The answer as one paragraph, with no private name."""
    first_screen = opening(results, WITHHELD)
    answer = first_screen.answer
    measured, period = answer.measured.removesuffix(f" {_WINDOW}"), f"The results are of {answer.period}."
    sentences = [measured, period, answer.headline, first_screen.certainty, *answer.details, words.mark(results)]
    return " ".join(filter(None, sentences))
