"""What `census plan` prints."""

from collections.abc import Iterator
from math import ceil

from census.commands.output import explain
from reports.results.plan import ExperimentPlan

_UNMEASURED = "The study has too few answers on `applied`, so the plan takes the rate that is hardest to test."


def planned(plan: ExperimentPlan) -> None:
    explain(
        f"To find a difference of {100 * plan.effect:g} points in how often a relevant note is applied, "
        f"with {plan.arms} arms and {plan.power:.0%} power:\n"
        f"  By the judge alone:   {plan.sessions:,} sessions, about {_weeks(plan.weeks)}\n"
        f"  Corrected by labels:  {plan.corrected_sessions:,} sessions, about {_weeks(plan.corrected_weeks)}, "
        f"and {plan.labels:,} labels\n"
    )
    for line in _assumptions(plan):
        explain(f"- {line}")


def _weeks(weeks: float) -> str:
    return "a week" if weeks <= 1 else f"{ceil(weeks):,} weeks"


def _assumptions(plan: ExperimentPlan) -> Iterator[str]:
    yield (
        f"The pace is {plan.sessions_per_week:.1f} sessions a week, from the study's last {plan.pace_days} days. "
        f"A note was relevant in {plan.pilot_sessions:,} of its sessions."
    )
    if plan.catalogue:
        yield "An experiment needs the hook. The plan takes it to fire whenever a note is needed, so allow more time."
    if plan.under_way:
        yield "The size is for a new experiment. To start one, give the hook another seed or list of arms."
    if plan.screening:
        yield "Relevance is by the local judge. A real judge may find fewer relevant firings."
    if plan.pilot_outcome != "applied":
        yield _UNMEASURED
    if plan.undecided:
        yield f"The effect must also outweigh the {plan.undecided:.1%} of relevant firings with no decided answer."
    else:
        yield "Every relevant firing is taken to get a decided answer. If not, give the share as --undecided."
    source = "at most, by your labels" if plan.disagreement_measured else "by assumption"
    yield (
        "Once you label `applied`, the finding rests on the labels, so fewer of them than this cost power. "
        f"The judge differs from a person on {plan.disagreement:.0%} of rows, {source}."
    )
