"""What the ledger says of trials, for the methods: that wordings or judges were compared before one was chosen."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from frozen.ledger import Entry
from frozen.records import Record


class TrialFacts(Record, frozen=True):
    """The facts of the entry that opens a trial. It is written before anything is asked, and has no subject."""

    question: str
    rows: int
    variants: tuple[str, ...]
    """A hash of the definition of each variant that is compared."""


class Trials(NamedTuple):
    """All the trials on one question."""

    day: str
    """Of the last one."""
    question: str
    rows: int
    """The most that any of them had. None of these rows is in the sample."""
    variants: int
    """How many different wordings, judges and thresholds were compared, the one in use included."""


def trials(entries: Sequence[Entry]) -> list[Trials]:
    by_question: dict[str, list[tuple[str, TrialFacts]]] = {}
    for entry in entries:
        if entry.step == "trial" and not entry.subject:
            facts = msgspec.convert(entry.facts, TrialFacts)
            by_question.setdefault(facts.question, []).append((entry.time[:10], facts))
    return [
        Trials(
            held[-1][0],
            question,
            max(facts.rows for _, facts in held),
            len({variant for _, facts in held for variant in facts.variants}),
        )
        for question, held in by_question.items()
    ]
