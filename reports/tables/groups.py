"""The tables of rates broken down by project, model and the like."""

from collections.abc import Sequence

from frozen.design import COLUMN_NAMES, SESSION_LENGTH, STUDY, column_position
from reports import wording as words
from reports.document import Table, notes_on
from reports.names import Names
from reports.results import Estimate, Results, corrected_id
from reports.results.estimate import ENOUGH_SESSIONS
from reports.results.groups import NOT_KNOWN, OTHERS, SESSION_LENGTHS, Breakdown, Group
from reports.text.pool import bundle_name

_SMALL = "*"
_WHY_SMALL = f"{_SMALL} From fewer than {ENOUGH_SESSIONS} sessions: too few to rely on."
_UNRANKED = "Groups differ in more than their name, so a gap between them is an association. They are not ranked."


def tables(results: Results, names: Names) -> list[Table]:
    every = (table(results, breakdown, names, breakdown.main) for breakdown in results.breakdowns)
    return [table for table in every if table.rows]


def title(by: str, names: Names) -> str:
    """What a grouping is called. A column of the log has its own name, where that is not withheld."""
    position, columns = column_position(by), names.groups.get(COLUMN_NAMES, ())
    return columns[position] if position is not None and position < len(columns) else by.replace("_", " ")


def table(results: Results, breakdown: Breakdown, names: Names, ids: Sequence[str]) -> Table:
    """These rates in each group. The groups stand in the order of their names, whatever their rates."""
    given = [rate for group in breakdown.groups for rate in group.estimates]
    ids = [id for id in ids if any(rate.id == id for rate in given)]
    windows = [
        window
        for window in words.shown_windows(results)
        if any(rate.window == window for rate in given if rate.id in ids)
    ]
    groups = breakdown.groups
    if breakdown.by != SESSION_LENGTH and not names.withheld:
        groups = sorted(groups, key=lambda group: (group.group < 0, _name(results, breakdown.by, group, names)))
    rows = [
        [window, _name(results, breakdown.by, group, names), *(_cell(group, id, window) for id in ids)]
        for window in windows or results.setting.order[-1:]
        for group in groups
        if any(group.find(id, window) for id in ids)
    ]
    by, any_small = title(breakdown.by, names), any(_SMALL in cell for row in rows for cell in row[2:])
    return Table(
        f"by-{breakdown.by.replace('_', '-')}",
        f"Rates by {by}, with their counts and 95% intervals.",
        (words.capitalised(by), *map(words.label, ids)),
        "p" * (1 + len(ids)),
        rows,
        [*[_WHY_SMALL] * any_small, _UNRANKED, *notes_on(rate for rate in given if rate.id in ids)],
        "Window",
        named=breakdown.by not in (SESSION_LENGTH, STUDY),
    )


def _name(results: Results, by: str, group: Group, names: Names) -> str:
    if group.group in (OTHERS, NOT_KNOWN):
        return "the smaller groups together" if group.group == OTHERS else "not known"
    if by == STUDY:
        return bundle_name(group.group)
    if by != SESSION_LENGTH:
        return names.group(by, group.group)
    fewest, longer = SESSION_LENGTHS[group.group], SESSION_LENGTHS[group.group + 1 :]
    return f"{fewest}{f'–{longer[0] - 1}' if longer else ' or more'} {words.row_noun(results)}s"


def _cell(group: Group, id: str, window: str) -> str:
    judged: Estimate | None = group.find(id, window)
    if judged is None:
        return words.NONE
    cell = f"{words.fraction(judged)}: {words.with_interval(judged)}{_SMALL * (judged.sessions < ENOUGH_SESSIONS)}"
    corrected = group.find(corrected_id(id), window)
    return f"{cell}; corrected {words.with_interval(corrected)}" if corrected else cell
