"""Which tables a report has, and in what order. A table with no rows is left out."""

from reports.results import Results
from reports.tables import audit, checks, rates
from reports.tables.model import Table


def sections(results: Results) -> dict[str, list[Table]]:
    unanswered = sum(one.unanswered for one in results.passes)
    every = {
        "Results": [
            rates.windows(results),
            rates.funnel(results),
            rates.control(results),
            *(checks.arms(one, number) for number, one in enumerate(results.experiments, 1)),
            *rates.further(results),
            rates.differences(results),
            checks.claims(results),
        ],
        "Agreement and correction": [
            checks.agreement(results.agreement, checks.rater_notes(results)),
            *checks.confusion(results.agreement),
            checks.accuracy(results.agreement),
            checks.corrected(results),
        ],
        "Robustness": [rates.sensitivity(results), rates.intervals(results)],
        "Audit trail": [
            audit.accounting(results),
            audit.passes(results),
            audit.usage({one.name: one.usage for one in results.passes}, unanswered),
            audit.changes(results),
        ],
    }
    return {title: kept for title, tables in every.items() if (kept := [table for table in tables if table.rows])}


def headline(results: Results) -> list[Table]:
    """Those that the terminal shows."""
    wanted = ("windows", "funnel", "control", "arms", "claims", "agreement", "corrected")
    return [table for tables in sections(results).values() for table in tables if table.name.startswith(wanted)]
