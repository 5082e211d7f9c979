"""Tables of the audit trail, and the operator's."""

from collections.abc import Mapping, Sequence

from frozen.passes import Usage
from reports.estimates.accounting import ENDS, LOGGED, REBUILT
from reports.results import NoteCount, PassRecord, Results
from reports.tables.model import SCREENING, Table
from reports.text import wording as words


def accounting(results: Results) -> Table:
    counts = results.accounting
    rows = [[text, f"{counts[name]:,}"] for name, text in ENDS.items() if counts[name]]
    rows.append(["Total", f"{sum(counts[name] for name in ENDS):,}"])
    rebuilt = f" and {words.count(counts[REBUILT], 'rebuilt firing')}" if counts[REBUILT] else ""
    caption = (
        f"Where each of the {words.count(counts[LOGGED], 'logged row')}{rebuilt} ended. A row stands in the first "
        "line that fits it."
    )
    return Table("accounting", caption, ("End", "Rows"), "pr", rows, _screening(results))


def _screening(results: Results) -> list[str]:
    return [SCREENING] if any(one.screening and one.reported for one in results.passes) else []


def role(one: PassRecord) -> str:
    parts = [
        "reported" if one.reported else "",
        words.AUTHORS[one.by] if one.imported else "sample" if one.repeats else "" if one.finished else "unfinished",
        "screening" if one.screening else "",
    ]
    return ", ".join(filter(None, parts)) or "not reported"


def passes(results: Results) -> Table:
    rows = [
        [
            one.name,
            one.judge,
            role(one),
            f"{one.verdicts:,}",
            " to ".join(dict.fromkeys(one.days[:1] + one.days[-1:])) or words.NONE,
        ]
        for one in results.passes
    ]
    return Table("passes", "Every pass in the study.", ("Pass", "Judge", "Role", "Verdicts", "Dates"), "ppprl", rows)


def usage(by_pass: Mapping[str, Mapping[str, Usage]], unanswered: int) -> Table:
    rows = [
        [
            name,
            model,
            f"{used.requests:,}",
            f"{used.input_tokens:,}",
            f"{used.output_tokens:,}",
            "unknown" if used.cost is None else f"${used.cost:,.4f}",
            ", ".join(f"{code} {count:,}" for code, count in sorted(used.rejections.items())) or "none",
        ]
        for name, models in by_pass.items()
        for model, used in sorted(models.items())
    ]
    notes = (
        [f"{words.count(unanswered, 'request')} had no reply stored, and may have been billed."] if unanswered else []
    )
    columns = ("Model", "Requests", "Tokens in", "Tokens out", "Cost", "Rejections")
    return Table(
        "usage", "Requests, tokens, cost and rejected replies, by model.", columns, "prrrrp", rows, notes, "Pass"
    )


def changes(results: Results) -> Table:
    rows = [
        [
            one.day,
            one.key,
            one.was,
            one.now,
            " and ".join(["verdicts"] * one.after_verdicts + ["outcomes"] * one.after_outcomes) or "neither",
        ]
        for one in results.changes
    ]
    caption = "Every change to the protocol since the first freeze sealed it."
    return Table("changes", caption, ("Date", "Key", "Was", "Became", "Then existing"), "lpppp", rows)


def operator(results: Results, names: Sequence[str] | None) -> list[Table]:
    """Without `names`, a note appears by its key."""

    def table(name: str, caption: str, columns: tuple[str, str], counts: Sequence[NoteCount]) -> Table:
        rows = [[names[one.note] if names else f"note {one.note}", f"{one.k:,}", f"{one.n:,}"] for one in counts]
        return Table(name, caption, ("Note", *columns), "prr", rows, _screening(results))

    found = (
        table(
            "left-unopened",
            "The notes most often right and left unopened.",
            ("Left unopened", "Times right"),
            results.left_unopened,
        ),
        table(
            "named-wrongly",
            "The notes most often named wrongly.",
            ("Named wrongly", "Times named"),
            results.named_wrongly,
        ),
    )
    return [one for one in found if one.rows]
