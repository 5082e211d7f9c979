"""The rows behind a count, in words: what selects them, the command that gives them, and how a note was seen."""

from frozen.design import ALL
from frozen.outcomes import Route
from frozen.plain import printable
from reports.document import Behind, RowList
from reports.measures import kind_of
from reports.names import Names
from reports.results import Results
from reports.selection import EVERY_NOTE, EVERY_NOTE_OPTION, Selection
from reports.wording import capitalised, count, option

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
    "unknown(any_opened)": "no usable transcript",
    "unknown(relevant_seen)": "unknown what was seen",
    "relevant_seen": "seen",
    "not relevant_seen": "never seen",
    "not seen": "never seen",
    "unknown(applied)": "unknown whether applied",
    "named": "named by the hook",
    "not named": "not named by the hook",
    "unneeded": "not needed",
    "not unneeded": "needed",
    "not irrelevant": "relevant",
    "not shared": "the only prompt of its turn",
    "not edited": "not just to edit it",
    "any_opened": "something was opened",
    "any_seen": "something was seen",
    "in_force": "the rule was in force",
    "not in_force": "the rule was not in force",
    "not followed": "broken",
    "departed": "the work departed from it",
    "set_aside": "not counted as missed",
    "built_in_needed": "one of the client's own skills was needed",
    "not built_in": "not the client's own",
    "broken": "a written rule was broken",
}
"""Any other term reads well as it stands."""


def row_list(results: Results, names: Names, selection: Selection, behind: Behind) -> RowList:
    about, command = _described(results, selection, names), export_command(results, selection, names)
    name, number = (names.note, selection.note) if selection.rule is None else (names.rule, selection.rule)
    numbers = behind.subjects if number is None or number == EVERY_NOTE else [number]
    subjects = [printable(name(one)) for one in numbers]
    title = count(behind.rows, kind_of(results.setting).row_noun)
    if behind.own_view:
        title, about = subjects[0], f"{title} in which it played a part"
    elif behind.rows != behind.total:
        title = f"{behind.total:,} cases, in {title}"
    return RowList(title, printable(about), printable(command), behind.total, behind.cards, subjects, behind.own_view)


def _described(results: Results, selection: Selection, names: Names) -> str:
    def alternative(condition: str) -> str:
        # Leaving out what went elsewhere makes a condition exact, and says nothing that a reader needs.
        terms = (term for term in condition.split(" and ") if not term.startswith(("not unknown", "not withheld")))
        return ", ".join(_TERMS.get(term, term) for term in terms)

    where = "; or ".join(map(alternative, selection.where.split(" or ")))
    parts = [
        "" if selection.note is None or selection.note == EVERY_NOTE else names.note(selection.note),
        "" if selection.rule is None or selection.rule == EVERY_NOTE else names.rule(selection.rule),
        capitalised(where.replace("relevant", "needed") if results.setting.catalogue else where),
        "" if selection.window == ALL else f"Window: {selection.window}",
    ]
    return " · ".join(filter(None, parts))


def export_command(results: Results, selection: Selection, names: Names) -> str:
    parts = ["census export"]
    if selection.where:
        parts.append(option("--where", selection.where))
    if selection.note is not None:
        parts.append(
            option("--note", EVERY_NOTE_OPTION if selection.note == EVERY_NOTE else names.note(selection.note))
        )
    if selection.rule is not None:
        parts.append(
            option("--rule", EVERY_NOTE_OPTION if selection.rule == EVERY_NOTE else names.rule_names[selection.rule])
        )
    if selection.window != ALL or results.accounting.get("outside"):
        parts.append(option("--window", selection.window))
    return " ".join(parts)


_ROUTES: dict[Route, str] = {
    "read": "opened with the Read tool",
    "shell": "shown by a shell command",
    "skill": "loaded as a skill",
    "mcp": "opened with an MCP tool",
    "content": "delivered by the hook",
    "mention": "@-mentioned or pasted by the person",
    "typed": "typed as a skill by the person",
    "attached": "attached by the client",
    "subagent": "run as the subagent of that name",
}


def _duration(seconds: int) -> str:
    for size, unit in ((86_400, "d"), (3_600, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{seconds} s"


def sighting(route: Route, seconds: int, *, subagent: bool) -> str:
    when = f"{_duration(abs(seconds))} {'earlier' if seconds < 0 else 'later'}" if seconds else "at once"
    return f"{_ROUTES[route]}{' in a subagent' if subagent else ''}, {when}"
