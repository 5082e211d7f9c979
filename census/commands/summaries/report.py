"""The results, the rows and an experiment's plan, for the terminal."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from math import ceil
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from census.steps.next_commands import study_flag
from frozen.dataset import PAGE, RESULTS
from frozen.plain import printable
from reports.results.plan import ExperimentPlan

if TYPE_CHECKING:
    from census.steps.export import Exported
    from census.study import Study
    from reports.document import Fix, Table
    from reports.names import Names
    from reports.results import Results

_MOST_USES = 10


def tables(shown: Iterable[Table]) -> None:
    from rich.console import Console

    from reports.render.terminal import show

    console, said = Console(highlight=False, emoji=False), set[str]()
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print()
    for table in shown:
        show(console, table, said=said)


def _line(text: str) -> None:
    """A name may hold a line break, which must not start a line of its own."""
    explain(printable(text))


def _command(command: str, flag: str) -> None:
    """Never wrapped, so that it can be pasted."""
    if command:
        say(printable(f"     {command}{flag}"))


def _fixes(fixes: Sequence[Fix], flag: str) -> None:
    for number, fix in enumerate(fixes, 1):
        _line(f"  {number}. {fix.subject.removesuffix('.')}: {fix.problem}.")
        for line in (*(fix.example if number == 1 else ()), fix.remedy):
            _line(f"     {line}")
        _command(fix.command, flag)


def answer(results: Results, names: Names | None = None, flag: str = "") -> None:
    """What the page's first screen says. Without `names`, notes go by number. `flag` is added to each command."""
    from reports.names import WITHHELD
    from reports.sections.report import Contents
    from reports.wording import capitalised

    contents = Contents(results, names or WITHHELD)
    told, counted = contents.answer, contents.counted_table()
    say("")
    _line(f"{told.measured} {told.window_explained}".strip())
    say("")
    _line(f"{capitalised(told.period)}{', on synthetic data' if results.setting.synthetic else ''}:")
    for sentence in filter(None, (told.headline, told.certainty, *told.details)):
        _line(sentence)
    if counted and counted.rows:
        tables([replace(counted, rows=counted.rows[:_MOST_USES], notes=(), caption="By use:")])
    for title, lines in (("Could not be read as meant:", told.flaws), ("Not measured:", told.unmeasured)):
        if lines:
            say(f"\n{title}")
        for line in lines:
            _line(f"- {line}")
    if told.rules:
        say("")
        _line(" ".join(told.rules))
    if told.fixes:
        say("")
        _line(f"Fix first. {told.ranking.replace(told.period, 'that period')}")
        _fixes(told.fixes, flag)
    if told.warnings:
        say("\nBefore you act on this:")
    for warning in told.warnings:
        _line(f"- {warning.text} {warning.remedy}")
        _command(warning.command, flag)


def _as_json(study: Study, reported: Results, names: Names) -> dict[str, object]:
    """The first screen, for a program or an agent. results.json has every number."""
    from msgspec import to_builtins

    from reports.sections.report import Contents

    told, flag = Contents(reported, names).answer, study_flag(study.path)
    uses = reported.catalogue.uses if reported.catalogue else ()
    return {
        "judged": any(one.reported and one.verdicts and not one.screening for one in reported.passes),
        **{name: getattr(told, name) for name in ("measured", "period", "headline", "certainty", "details", "rules")},
        "rate": to_builtins(told.rate),
        "fixes": [vars(fix) | {"command": fix.command and fix.command + flag} for fix in told.fixes],
        "flaws": told.flaws,
        "unmeasured": told.unmeasured,
        "warnings": [f"{warning.text} {warning.remedy} {warning.command}".strip() for warning in told.warnings],
        "uses": [to_builtins(use) | {"note": names.note(use.note)} for use in uses],
        "page": str((study.path / PAGE).resolve()),
        "results": str((study.path / RESULTS).resolve()),
    }


def results(study: Study, reported: Results, *, with_tables: bool = False, as_json: bool = False) -> None:
    from census.steps.report import stored_names
    from reports.sections.report import Contents

    names = stored_names(study.path)
    if as_json:
        say(json.dumps(_as_json(study, reported, names), ensure_ascii=False))
        return
    if with_tables:
        report = Contents(reported, names).report()
        tables(report.tables)
        say("Caveats:")
        for limit in report.limits:
            _line(f"- {limit.text}")
    answer(reported, names, study_flag(study.path))
    say(f"\nThe rows behind each number, the tables and the limits: {printable(str(study.path / PAGE))}")


def cards(rows: Iterable[Exported], zone: tzinfo, *, catalogue: bool) -> Iterator[bytes]:
    """Each row in a few lines, and then how many there were."""
    from shutil import get_terminal_size

    from census.steps.row_cards import card
    from reports.render.terminal import card_text
    from reports.wording import count

    width, number = min(max(get_terminal_size().columns, 40), 120), 0
    for row in rows:
        number += 1
        yield card_text(card(row, zone, catalogue=catalogue), width).encode()
    yield f"{count(number, 'row')}.\n".encode()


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
