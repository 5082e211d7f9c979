"""A month, and its proposals, as Markdown."""

from collections.abc import Sequence

from census.hooks.month.proposals import Proposals
from census.hooks.month.summary import HIGH_CORRECTIONS, HIGH_ERRORS, HIGH_RULES, Month, NamedCount, total_name
from frozen.plain import markdown


def month_page(month: Month) -> str:
    parts = [f"# Sessions that ended in {month.month}", *_cautions(month), "## Totals", *_totals(month)]
    parts += ["## Model mix", _table(("Model", "Replies", "Share"), _shares(month.models))]
    parts += ["## Areas of work", _table(("Folder edited", "Sessions", "Share"), _shares(month.areas)), "## Hook rules"]
    if most := month.most_recurrent_rule:
        tied = [rule.rule for rule in month.rules if (rule.fired, rule.sessions) == (most.fired, most.sessions)]
        parts.append(f"Most recurrent: {', '.join(map(markdown, tied))}{' (a tie)' if tied[1:] else ''}.")
    parts += [
        _table(("Hook rule", "Fired", "Sessions"), [(rule.rule, rule.fired, rule.sessions) for rule in month.rules]),
        "## Hook rules that fired more than twice in a session",
        _table(
            ("Hook rule", "Session", "Fired"),
            [(repeat.rule, repeat.session, repeat.fired) for repeat in month.repeated_rules],
        ),
        "## High-friction sessions",
        f"At least {HIGH_CORRECTIONS} corrections, {HIGH_ERRORS} failed tool calls or {HIGH_RULES} hook rule firings.",
        _table(
            ("Session", "Date", "Corrections", "Errors", "Hook rules fired"),
            [
                (rough.session, rough.date, rough.corrections, rough.errors, rough.rules_fired)
                for rough in month.high_friction
            ],
        ),
    ]
    return "\n\n".join(parts) + "\n"


def proposals_page(drafted: Proposals) -> str:
    items = [
        f"{number}. {markdown(' '.join(item.proposal.split()))}\n   - {item.signal.id}: {markdown(item.signal.text)}"
        for number, item in enumerate(drafted.proposals, 1)
    ]
    parts = [
        f"## Proposals for {drafted.month}",
        f"Drafted by {markdown(drafted.judge)} from the signals alone. Nothing has been changed.",
        "\n".join(items) or "None.",
    ]
    if drafted.dropped:
        parts.append(f"{drafted.dropped} draft(s) were empty or cited no real signal, and were dropped.")
    return "\n\n".join(parts) + "\n"


def _cautions(month: Month) -> list[str]:
    counts = {
        "had prompts this month but have no record yet, and are in no total": month.unrecorded_sessions,
        "have damaged transcripts, so their counts may be too low": month.damaged_sessions,
    }
    return [f"{count} session(s) {caution}." for caution, count in counts.items() if count]


def _totals(month: Month) -> list[str]:
    floors = "Corrections are prompts that match a pattern. Tokens are floors: compaction leaves no count."
    if month.change is None:
        rows = [(total_name(name), count) for name, count in month.totals.items()]
        return [_table(("Total", month.month), rows), f"{month.previous_month} has no records to compare with.", floors]
    changes = [
        (total_name(change.total), change.now, change.before, f"{change.difference:+,}") for change in month.change
    ]
    partial = "The change compares records, so a month that was recorded only in part looks smaller."
    return [_table(("Total", month.month, month.previous_month, "Change"), changes), partial, floors]


def _shares(shares: list[NamedCount]) -> list[tuple[str, int, str]]:
    return [(share.name, share.k, f"{share.k / share.n:.1%}") for share in shares]


def _table(heads: Sequence[str], rows: Sequence[Sequence[str | int]]) -> str:
    cells = [[f"{cell:,}" if isinstance(cell, int) else markdown(cell) for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in (heads, ["---"] * len(heads), *cells)) if rows else "None."
