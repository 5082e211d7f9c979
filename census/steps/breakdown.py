"""One rate of the report, broken down by one grouping."""

from difflib import get_close_matches

from census.inputs.logs.table import fold
from frozen.errors import InputError
from reports.names import Names
from reports.results import Results
from reports.tables import groups
from reports.tables.model import Table


def breakdown_table(results: Results, names: Names, by: str, rates: list[str]) -> Table:
    """With no `rates`, the main ones."""
    known = {groups.title(breakdown.by, names): breakdown for breakdown in results.breakdowns}
    chosen = next((known[title] for title in known if fold(title) == fold(by)), None)
    if chosen is None:
        others = f"They do differ in: {', '.join(title.replace(' ', '-') for title in known)}. " if known else ""
        raise InputError(
            f"The rows cannot be grouped by '{by}': they do not differ in it, or it is not known. {others}"
            "For a column of the log, set log.groups and freeze again."
        )
    ids = list(dict.fromkeys(rate.id for group in chosen.groups for rate in group.estimates))
    if unknown := next((rate for rate in rates if rate not in ids), None):
        nearest = ", ".join(get_close_matches(unknown, ids, n=5, cutoff=0))
        raise InputError(f"This study has no measured rate '{unknown}'. The nearest are: {nearest}.")
    return groups.table(results, chosen, names, rates or chosen.main)
