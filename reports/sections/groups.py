"""The section on the rates broken down by project, model and the like."""

from collections.abc import Iterator, Sequence

from frozen.design import COLUMN_NAMES, SESSION_LENGTH, STUDY, column_position
from reports import measures
from reports import wording as words
from reports.document import Table
from reports.results import ENOUGH_SESSIONS, NOT_KNOWN, OTHERS, SESSION_LENGTHS, Breakdown, Group, corrected_id
from reports.sections.section import Section


class ByGroup(Section):
    template = anchor = "groups"

    @property
    def applies(self) -> bool:
        return bool(self.results.breakdowns)

    def tables(self) -> Iterator[Table]:
        return (self.table(breakdown, breakdown.main) for breakdown in self.results.breakdowns)

    def title(self, by: str) -> str:
        """What a grouping is called. A column of the log has its own name, where that is not withheld."""
        position, columns = column_position(by), self.names.groups.get(COLUMN_NAMES, ())
        return columns[position] if position is not None and position < len(columns) else by.replace("_", " ")

    def table(self, breakdown: Breakdown, ids: Sequence[str]) -> Table:
        """These rates in each group. The groups stand in the order of their names, whatever their rates."""
        given = [rate for group in breakdown.groups for rate in group.estimates if rate.id in ids]
        ids = [id for id in ids if any(rate.id == id for rate in given)]
        windows = [window for window in self.windows if any(rate.window == window for rate in given)]
        groups, by = breakdown.groups, breakdown.by
        if by != SESSION_LENGTH and not self.names.withheld:
            groups = sorted(groups, key=lambda group: (group.group < 0, self._name(by, group)))
        rows = [
            [window, self._name(by, group), *(_cell(group, id, window) for id in ids)]
            for window in windows or self.results.setting.order[-1:]
            for group in groups
            if any(group.find(id, window) for id in ids)
        ]
        columns = (words.capitalised(self.title(by)), *map(measures.label, ids))
        named = by not in (SESSION_LENGTH, STUDY)
        table = Table(f"by-{by.replace('_', '-')}", columns, "p" * len(columns), rows, "Window", named=named)
        any_small = any("*" in cell for row in rows for cell in row[2:])
        return self.captioned(table, self.title(by), given, any_small and ENOUGH_SESSIONS, macro="table_by")

    def _name(self, by: str, group: Group) -> str:
        if group.group in (OTHERS, NOT_KNOWN):
            return "the smaller groups together" if group.group == OTHERS else "not known"
        if by == STUDY:
            return words.bundle_name(group.group)
        if by != SESSION_LENGTH:
            return self.names.group(by, group.group)
        fewest, longer = SESSION_LENGTHS[group.group], SESSION_LENGTHS[group.group + 1 :]
        return f"{fewest}{f'–{longer[0] - 1}' if longer else ' or more'} {self.kind.row_noun}s"


def _cell(group: Group, id: str, window: str) -> str:
    """A star marks a rate from few sessions."""
    if (judged := group.find(id, window)) is None:
        return words.NONE
    cell = f"{words.fraction(judged)}: {words.with_interval(judged)}{'*' if judged.sessions < ENOUGH_SESSIONS else ''}"
    corrected = group.find(corrected_id(id), window)
    return f"{cell}; corrected {words.with_interval(corrected)}" if corrected else cell
