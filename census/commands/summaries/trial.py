"""What a trial found, or would send."""

from __future__ import annotations

import json
from collections.abc import Iterator
from string import ascii_uppercase
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from census.commands.summaries.labels import disagreements
from census.commands.summaries.report import tables
from reports.tables.model import Table
from reports.text.wording import count, decimal, p_value

if TYPE_CHECKING:
    from census.steps.trial import TrialPlan
    from census.steps.trial_scores import Tried, Variant

_LEVEL = 0.05


def _letter(number: int) -> str:
    return ascii_uppercase[number % 26] + "'" * (number // 26)


def _cells(number: int, variant: Variant, rows: int) -> list[str]:
    share, kappa, cost = variant.agreement, variant.kappa, variant.cost_per_thousand
    return [
        _letter(number),
        f"{variant.agree}/{rows}",
        f"{share.value:.0%}" + ("" if share.low is None else f" ({share.low:.0%}–{share.high:.0%})"),
        decimal(kappa.value) + ("" if kappa.low is None else f" ({decimal(kappa.low)} to {decimal(kappa.high)})"),
        *([] if variant.same_choice is None else [f"{variant.same_choice}/{rows}"]),
        f"+{variant.gained} −{variant.lost}" if number else "",
        p_value(variant.p) if number else "",
        "unknown" if cost is None else f"${cost:,.2f}",
    ]


def _conclusions(trial: Tried) -> Iterator[str]:
    others = trial.variants[1:]
    # Among several variants one leads by chance alone, so the level is shared among them.
    apart = [(n, each) for n, each in enumerate(others, 1) if each.p is not None and each.p < _LEVEL / len(others)]
    for number, variant in apart:
        way = "more" if variant.gained > variant.lost else "less"
        yield f"{_letter(number)} agrees with {trial.rater} {way} often than A does."
    if others and not apart:
        yield f"On {count(trial.rows, 'row')}, no variant can be told apart from A. Read the reasons, or label more."
    if others:
        yield "The best of several variants flatters itself here. Only labels on the study's sample say how good it is."


def tried(trial: Tried) -> None:
    for number, variant in enumerate(trial.variants):
        explain(f"{_letter(number)}: {variant.description} ({variant.name})")
    chooses = trial.variants[0].same_choice is not None
    columns = ["", "Agrees", "Share (95%)", "Kappa (95%)", *["Same choice"] * chooses, "Against A", "p", "1,000 rows"]
    whose = f"the labels of {trial.rater}" + (", which no person made" if trial.by != "human" else "")
    rows = [_cells(number, variant, trial.rows) for number, variant in enumerate(trial.variants)]
    tables([Table("trial", f"Agreement with {whose}", columns, "l" + "r" * (len(columns) - 1), rows)])
    for sentence in _conclusions(trial):
        explain(sentence)
    if trial.left_out:
        explain(f"Left out, as some variant did not answer them: {count(trial.left_out, 'row')}.")
    explain("Spent now: an unknown amount." if trial.spent is None else f"Spent now: ${trial.spent:,.4f}.")
    names = [trial.rater, *map(_letter, range(len(trial.variants)))]
    disagreements(names, [(row.id, row.prompt, [row.person, *row.variants]) for row in trial.disagreements])


def dry_run(plan: TrialPlan) -> None:
    if request := next((each.request for each in reversed(plan.variants.values()) if each.request), None):
        say(f"The last variant's first request:\n{json.dumps(request, indent=1, ensure_ascii=False)}")
    explain(f"Labelled rows: {plan.rows:,}")
    for description, each in plan.variants.items():
        cost = "an unknown cost" if each.worst_cost is None else f"about ${each.likely_cost:,.2f}"
        withheld = f"; withheld as sensitive: {each.withheld:,}" if each.withheld else ""
        explain(f"{description}: {count(each.rows, 'row')} in {count(each.requests, 'request')}, {cost}{withheld}")
    worst = [each.worst_cost for each in plan.variants.values() if each.rows]
    if None not in worst:
        explain(f"In all, at most ${sum(cost or 0 for cost in worst):,.2f}, retries included")
    explain(f"Plan hash: {plan.hash}")
