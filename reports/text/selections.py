"""A selection of rows in words, and as the command that gives those rows."""

from frozen.design import ALL
from reports.names import Names
from reports.results import Results
from reports.selection import Selection
from reports.wording import capitalised, option

_TERMS = {
    "human": "human prompt",
    "machine": "machine prompt",
    "holdout": "holdout arm",
    "not holdout": "not in the holdout arm",
    "undelivered": "never delivered",
    "not undelivered": "delivered",
    "withheld": "sent to no judge",
    "unknown(relevant)": "no verdict",
    "irrelevant": "not relevant",
    "unknown(opened)": "no usable transcript",
    "unknown(relevant_seen)": "unknown what was seen",
    "relevant_seen": "seen",
    "not relevant_seen": "never seen",
    "not seen": "never seen",
    "unknown(applied)": "unknown whether applied",
    "named": "named by the hook",
    "not named": "not named by the hook",
    "broken": "a written rule was broken",
}
"""Any other term reads well as it stands."""


def described(results: Results, selection: Selection, names: Names) -> str:
    def alternative(condition: str) -> str:
        # Leaving out what went elsewhere makes a condition exact, and says nothing that a reader needs.
        terms = (term for term in condition.split(" and ") if not term.startswith(("not unknown", "not withheld")))
        return ", ".join(_TERMS.get(term, term) for term in terms)

    where = "; or ".join(map(alternative, selection.where.split(" or ")))
    parts = [
        "" if selection.note is None else names.note(selection.note),
        "" if selection.rule is None else names.rule(selection.rule),
        capitalised(where.replace("relevant", "needed") if results.setting.catalogue else where),
        "" if selection.window == ALL else f"Window: {selection.window}",
    ]
    return " · ".join(filter(None, parts))


def export_command(results: Results, selection: Selection, names: Names) -> str:
    parts = ["census export"]
    if selection.where:
        parts.append(option("--where", selection.where))
    if selection.note is not None:
        parts.append(option("--note", names.note(selection.note)))
    if selection.rule is not None:
        parts.append(option("--rule", names.rule_names[selection.rule]))
    if selection.window != ALL or results.accounting.get("outside"):
        parts.append(option("--window", selection.window))
    return " ".join(parts)
