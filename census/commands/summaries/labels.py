"""How far a rater has come, and where two sets of answers differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from census.commands.output import explain, say
from frozen.plain import one_line, printable

if TYPE_CHECKING:
    from census.steps.agree import Compared, Side
    from census.steps.labels import Labels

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
    from reports.tables import checks
    from reports.text.wording import decimal

    measured = compared.agreement
    alpha = f"Krippendorff's alpha: {decimal(measured.alpha, 3)}."
    shown = (checks.agreement([measured], [alpha]), *checks.confusion([measured]), checks.accuracy([measured]))
    tables(table for table in shown if table.rows)
    disagreements([measured.a, measured.b], [(row.id, row.prompt, [row.a, row.b]) for row in compared.disagreements])


def disagreements(names: Sequence[str], rows: Sequence[tuple[str, str | None, Sequence[Side]]]) -> None:
    """Each row is its id, its prompt, and an answer for each of the names."""
    say(f"Disagreements: {len(rows):,}{'; --json lists them all' * (len(rows) > _MOST_SHOWN)}.")
    width = max(map(len, names)) + 1
    for row, prompt, sides in rows[:_MOST_SHOWN]:
        say(f"\n{row}  {one_line(prompt or '', _MOST_CHARACTERS)}")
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
