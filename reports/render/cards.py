"""A row's card as lines of text for a terminal."""

import textwrap

from reports.document import Card


def as_text(card: Card, width: int) -> str:
    """Every line of a user's text is indented, so none can pass for the heading of another row."""

    def block(label: str, text: str) -> list[str]:
        lines = [part for line in text.split("\n") for part in textwrap.wrap(line, width - 10)]
        return [f"  {label if at == 0 else '':<8}{line}" for at, line in enumerate(lines)]

    lines = [f"{card.time}  {' · '.join(card.tags)}"]
    if card.withheld:
        lines += block("", "Marked as sensitive, so its text is not shown.")
    lines += block("Prompt", card.prompt)
    for note in card.notes:
        lines += block("Note", f"{note.name}: {'; '.join(filter(None, (note.verdict, note.fate)))}")
    lines += block("Judge", card.reason)
    for breach in card.broken:
        lines += block("Broke", breach.rule) + block("Quote", breach.quote)
    return "\n".join([*lines, *block("Why", card.rules_reason), *block("Session", card.session), "", ""])
