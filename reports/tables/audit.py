"""Tables of the audit trail."""

from collections.abc import Mapping

from frozen.passes import Usage
from reports import wording as words
from reports.document import Table, screening_note
from reports.estimates.accounting import ENDS, LOGGED, REBUILT
from reports.results import PassRecord, Results

_CATALOGUE_ENDS = {
    "superseded": "Frozen before, from another copy of the transcript",
    "unjudged": "No verdict, or no note in force",
    "relevant_opened": "Needed a note; some note loaded in that turn",
    "relevant_unopened": "Needed a note; nothing loaded in that turn",
    "irrelevant_opened": "Needed none; some note loaded in that turn",
    "irrelevant_unopened": "Needed none; nothing loaded in that turn",
}


def _taken_in(results: Results) -> str:
    logged, rebuilt = results.accounting[LOGGED], results.accounting[REBUILT]
    from_transcripts = f"{words.count(rebuilt, words.row_noun(results))} from the transcripts"
    parts = [words.count(logged, "logged row")] * bool(logged or not rebuilt) + [from_transcripts] * bool(rebuilt)
    return words.listed(parts)


def accounting(results: Results) -> Table:
    counts, ends = results.accounting, ENDS | _CATALOGUE_ENDS if results.setting.catalogue else ENDS
    rows = [[text, f"{counts[name]:,}"] for name, text in ends.items() if counts[name]]
    rows.append(["Total", f"{sum(counts[name] for name in ENDS):,}"])
    caption = f"Where each of the {_taken_in(results)} ended. A row stands in the first line that fits it."
    return Table("accounting", caption, ("End", "Rows"), "pr", rows, screening_note(results))


def _role(record: PassRecord) -> str:
    if record.imported:
        kind = words.AUTHORS[record.by]
    else:
        kind = "sample" if record.repeats else "unfinished" * (not record.finished)
    parts = ["reported" * record.reported, kind, "screening" * record.screening]
    return ", ".join(filter(None, parts)) or "not reported"


def passes(results: Results) -> Table:
    rows = [
        [
            record.name,
            record.judge,
            _role(record),
            f"{record.verdicts:,}",
            " to ".join(dict.fromkeys(record.days[:1] + record.days[-1:])) or words.NONE,
        ]
        for record in results.passes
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
            change.day,
            change.key,
            change.was,
            change.now,
            " and ".join(["verdicts"] * change.after_verdicts + ["outcomes"] * change.after_outcomes) or "neither",
        ]
        for change in results.changes
    ]
    caption = "Every change to the protocol since the first freeze."
    return Table("changes", caption, ("Date", "Key", "Was", "Became", "Then existing"), "lpppp", rows)
