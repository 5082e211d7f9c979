"""What a judge, a trial or a rater did, in words."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from census.commands.summaries.report import tables
from frozen.plain import one_line, printable
from judging.secrets import masked
from reports.document import Table
from reports.wording import count, decimal, p_value

if TYPE_CHECKING:
    from census.steps.agree import Compared, Side
    from census.steps.judge import Judged
    from census.steps.labels import Labels
    from census.steps.trial import TrialPlan, Tried, Variant
    from judging.asking import DryRun


def _withheld(reasons: dict[str, int]) -> None:
    for reason, rows in reasons.items():
        explain(f"  Not sent: {rows:,}, because {reason}.")


def judged(pass_: Judged) -> None:
    cost = f", ${pass_.spent:,.4f}" if pass_.spent else ""
    if cost and not pass_.requests:
        cost += " for the provider batch of an earlier run"
    work = count(pass_.requests, "request") if pass_.requests else "nothing new to ask"
    judge = f"{pass_.judge} (screening)" if pass_.screening else pass_.judge
    explain(f"{pass_.name}: {count(pass_.verdicts, 'verdict')} by {judge}; {work}{cost}.")
    _withheld(pass_.why_withheld)
    if pass_.unaskable:
        explain(f"  Unknown, for want of a verdict, an outcome or evidence: {pass_.unaskable:,}.")
    if pass_.unjudged:
        explain(
            f"  With no verdict after every attempt: {pass_.unjudged:,}. The last rejection: {pass_.last_rejection}."
        )


def dry_run(plan: DryRun) -> None:
    if plan.request:
        say(f"The first request:\n{json.dumps(plan.request, indent=1, ensure_ascii=False)}")
    explain(f"Pass: {plan.name}\nRows: {plan.rows:,}\nRequests: {plan.requests:,}")
    explain(f"Cut: {plan.shortened:,}; with secrets masked: {plan.masked:,}; withheld as sensitive: {plan.withheld:,}")
    _withheld(plan.why_withheld)
    if plan.likely_cost is None or plan.worst_cost is None:
        explain("Estimated cost: unknown for this judge")
    else:
        explain(f"Estimated cost: ${plan.likely_cost:,.2f}; at most ${plan.worst_cost:,.2f}, retries included")
    explain(f"Plan hash: {plan.hash}")


_MOST_SHOWN = 60
_MOST_CHARACTERS = 200


def labels(progress: Labels, *, trial: bool = False) -> None:
    rows = f"{progress.sample:,} {'rows for trials' if trial else 'sampled rows'}"
    explain(f"{progress.name}: {progress.labelled:,} of the {rows} are labelled, and {progress.unsure:,} unsure.")
    if progress.outside:
        explain(f"  Labels on rows outside the sample: {progress.outside:,}.")
    if progress.worth:
        explain(f"  {progress.worth}")


def agreement(compared: Compared) -> None:
    from census.commands.summaries.report import tables
    from reports.sections.judge import agreement_tables
    from reports.wording import decimal

    measured = compared.agreement
    tables(table for table in agreement_tables([measured]) if table.rows)
    say(f"Krippendorff's alpha: {decimal(measured.alpha, 3)}.")
    disagreements([measured.a, measured.b], [(row.id, row.prompt, [row.a, row.b]) for row in compared.disagreements])


def disagreements(names: Sequence[str], rows: Sequence[tuple[str, str | None, Sequence[Side]]]) -> None:
    """Each row is its id, its prompt, and an answer for each of the names."""
    say(f"Disagreements: {len(rows):,}{'; --json lists them all' * (len(rows) > _MOST_SHOWN)}.")
    width = max(map(len, names)) + 1
    for row, prompt, sides in rows[:_MOST_SHOWN]:
        say(f"\n{row}  {one_line(masked(prompt or ''), _MOST_CHARACTERS)}")
        for name, side in zip(names, sides, strict=True):
            for number, line in enumerate(_lines(side)):
                say(f"  {'' if number else f'{name}:':{width}} {line}")


def _lines(side: Side) -> Iterator[str]:
    if side.broken is None:
        yield f"{side.answer} {printable(', '.join(side.notes))}  {printable(side.reason)}".rstrip()
        return
    yield f"{side.answer}  {printable(side.reason)}".rstrip()
    for rule in side.notes:
        yield f"  {'broken' if rule in side.broken else 'followed'}: {one_line(rule, _MOST_CHARACTERS)}"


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
    tables([Table("trial", columns, "l" + "r" * (len(columns) - 1), rows, caption=f"Agreement with {whose}")])
    for sentence in _conclusions(trial):
        explain(sentence)
    if trial.left_out:
        explain(f"Left out, as some variant did not answer them: {count(trial.left_out, 'row')}.")
    explain("Spent now: an unknown amount." if trial.spent is None else f"Spent now: ${trial.spent:,.4f}.")
    names = [trial.rater, *map(_letter, range(len(trial.variants)))]
    disagreements(names, [(row.id, row.prompt, [row.person, *row.variants]) for row in trial.disagreements])


def trial_dry_run(plan: TrialPlan) -> None:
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
