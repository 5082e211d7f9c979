"""A row as a person reads it. Cards hold private text, and appear only in report.html and in the terminal."""

from frozen.records import Record


class NoteLine(Record, frozen=True):
    name: str
    verdict: str
    """Whether the judge chose it; empty where that is not known."""
    fate: str
    """Whether its text was seen, and if so how and when."""


class Quote(Record, frozen=True):
    rule: str
    """The text of a written rule that was broken."""
    quote: str
    """The words in the agent's work that show it."""


class Card(Record, frozen=True):
    """Its text holds no control character but the line break."""

    time: str
    """In the protocol's time zone."""
    tags: list[str]
    """A few words each on the verdict and the outcome, by which the page can filter."""
    withheld: bool = False
    """The row is sensitive, so the fields below are left empty."""
    session: str = ""
    prompt: str = ""
    notes: list[NoteLine] = []
    other_notes: int = 0
    """How many more notes the row holds, to which nothing happened."""
    reason: str = ""
    broken: list[Quote] = []
    rules_reason: str = ""
    """The judge's reason for its verdict on the written rules, where one was broken."""


class Behind(Record, frozen=True):
    """The rows behind one count."""

    total: int
    cards: list[int]
    """The newest of them, as places in the page's list of cards."""


class RowsBehind(Record, frozen=True):
    cards: list[Card]
    counts: list[Behind]
    """One for each selection that was asked for."""
