"""What a report is made of, in plain text. The sections fill these in, and each renderer writes them in its format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from frozen.records import Record
from reports.drawing import Figure
from reports.references import Reference
from reports.results import Caveat, Estimate


class Sentence(str):
    """Text of which some parts are `Linked`, and so lead to rows in report.html."""

    parts: tuple[str, ...]

    def __new__(cls, *parts: str) -> Self:
        sentence = super().__new__(cls, "".join(parts))
        sentence.parts = parts
        return sentence


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    align: str
    """A letter for each column: l for short text, r for a number, p for text that may wrap, and c for a value
    with its interval, which may wrap between the two."""
    rows: Sequence[Sequence[str]]
    group: str | None = None
    """Where given, each row has one more cell, first, and rows that share it stand under one heading."""
    named: bool = False
    """It holds private names. They are written out in report.html and operator/, and go by number elsewhere."""
    caption: str = ""
    notes: Sequence[str] = ()

    def first(self, most: int) -> "Table":
        """For a medium in which a very long table is of no use. It then says what it leaves out."""
        if len(self.rows) <= most:
            return self
        note = f"These are the first {most:,} of {len(self.rows):,} rows. {self.name}.csv holds them all."
        return replace(self, rows=self.rows[:most], notes=[note, *self.notes])

    def grouped(self) -> list[tuple[str | None, Sequence[str]]]:
        """Each row's cells, with a heading where a group begins. One group alone gets none."""
        if self.group is None:
            return [(None, row) for row in self.rows]
        several = len({row[0] for row in self.rows}) > 1 or any(row[0] != "all" for row in self.rows)
        starts = (at == 0 or self.rows[at - 1][0] != row[0] for at, row in enumerate(self.rows))
        return [
            (f"{self.group}: {row[0]}" if start and several else None, row[1:])
            for row, start in zip(self.rows, starts, strict=True)
        ]


@dataclass(frozen=True)
class Chapter:
    """One section, as a reader gets it."""

    anchor: str
    title: str
    paragraphs: Sequence[str]
    figures: Sequence[Figure]
    tables: Sequence[Table]


@dataclass(frozen=True)
class Fix:
    """One entry of the ranked list of what to mend."""

    subject: str
    """A note's name, or a written rule's text."""
    problem: str
    """A phrase with the counts."""
    remedy: str
    command: str = ""
    """A `census` command that helps with the remedy, without --study."""
    example: Sequence[str] = ()
    """One real case, a line for each thing that it shows."""


@dataclass(frozen=True)
class Advice:
    """A caveat in words, with what to do about it, if anything can be done."""

    caveat: Caveat
    text: str
    remedy: str
    command: str
    """Without --study."""


@dataclass(frozen=True)
class Answer:
    """The first screen of the page, which is also what the terminal says."""

    period: str
    """The rows that the headline is of, such as "the window 'after'"."""
    measured: str
    """What was measured, in a sentence or two."""
    window_explained: str
    """What a window is, where the answer speaks of one."""
    headline: str
    """The answer in one sentence. Where there is none yet, it says so."""
    rate: Estimate | None
    """The headline's rate, where it is sure enough to be drawn."""
    certainty: str
    details: Sequence[str]
    rules: Sequence[str]
    """The findings on written rules, where the headline is about something else."""
    fixes: Sequence[Fix]
    """The first few of all that there are."""
    more_fixes: int
    ranking: str
    """How the fixes were ranked."""
    warnings: Sequence[Advice]
    """Only the caveats that change what the reader should do."""
    figure: str
    """The name of the figure that stands beside the answer, if one does."""
    flaws: Sequence[str] = ()
    """What could never have been read."""
    unmeasured: Sequence[str] = ()
    """What was not measured, each with the step that measures it."""

    @property
    def findings(self) -> list[str]:
        """Every sentence from the headline on, for a format that has no layout."""
        return list(filter(None, (self.headline, self.certainty, *self.details, *self.rules)))


@dataclass(frozen=True)
class Methods:
    paragraphs: Sequence[str]
    scope: str
    """What no study of this kind can show."""
    references: Sequence[Reference]


@dataclass(frozen=True)
class Report:
    title: str
    authors: Sequence[str]
    day: str
    synthetic: bool
    pooled: bool
    answer: Answer
    chapters: Sequence[Chapter]
    methods: Methods
    limits: Sequence[Advice]
    head: str
    """The hash of the last ledger entry that the numbers rest on."""

    @property
    def tables(self) -> list[Table]:
        return [table for chapter in self.chapters for table in chapter.tables]

    @property
    def figures(self) -> list[Figure]:
        return [figure for chapter in self.chapters for figure in chapter.figures]

    def called(self, shown: Table | Figure) -> str:
        """Such as "Table 3"."""
        if isinstance(shown, Table):
            return f"Table {[table.name for table in self.tables].index(shown.name) + 1}"
        return f"Figure {[figure.name for figure in self.figures].index(shown.name) + 1}"


Numbers = Mapping[tuple[str, str], Mapping[str, str]]
"""For each id and window, the text of each field that a paper can quote."""


class NoteLine(Record, frozen=True):
    name: str
    verdict: str
    """Whether the judge chose it; empty where that is not known."""
    fate: str
    """Whether its text was seen, and if so how and when."""
    tags: list[str] = []
    """The row's tags, where a count is of this note."""
    says: str = ""
    """Where the work departed from the note: the note's sentence."""
    work: str = ""
    """And what the agent did."""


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


class OwnView(Record, frozen=True):
    """What the page shows of one note or written rule, above its rows."""

    text: str
    weeks: list[tuple[str, int, int]]
    """Each Monday, with the times that it was seen or followed, of those that it was needed or applied."""
    changes: list[str] = []


class Behind(Record, frozen=True):
    """The rows behind one count. Behind a count of pairs, a row stands once for each."""

    total: int
    cards: list[int]
    """The newest of them, as places in the page's list of cards."""
    rows: int
    """How many different rows there are in all."""
    subjects: list[int] = []
    """For each of `cards`, the number of the note or the rule that it is about, where a count is of several."""
    own_view: OwnView | None = None


class RowsBehind(Record, frozen=True):
    cards: list[Card]
    counts: list[Behind]
    """One for each selection that was asked for."""


class RowList(Record, frozen=True):
    """What the page shows when a count is opened."""

    title: str
    about: str
    """The condition in words."""
    command: str
    """The `census export` that gives the same rows."""
    total: int
    cards: list[int]
    subjects: list[str]
    """The note or the rule that each of `cards` is about; one for all of them; or none."""
    own_view: OwnView | None
