"""How far passes agree, and what a person's labels say of the judge."""

from typing import Literal

from frozen.passes import RELEVANCE, Author
from reports.results.estimate import Estimate, LowAndHigh, Part, Remark

Obstacle = Literal["other_wording", "not_sampled", "skipped", "too_few"]
"""Why labels correct nothing: they answer another wording than the judge did, are on rows that were not drawn, leave
too many of the drawn rows skipped or unsure, or are too few."""


class NoteAgreement(Part, frozen=True, kw_only=True):
    """Agreement on which notes are relevant, among the rows where both sides said which."""

    rows: int
    """The rows compared."""
    same_set: int
    """Those in which both sides chose exactly the same notes."""
    table: list[list[int]]
    """Named notes, by whether the first side (rows) and the second (columns) chose them: no, then yes."""
    kappa: float | None
    """Cohen's kappa of that table."""
    low: float | None
    """The lower limit of its 95% interval."""
    high: float | None
    """The upper limit."""
    method: str
    """How the interval was made."""


class Agreement(Part, frozen=True, kw_only=True):
    """Two passes, or two files of labels, compared on the rows that both answered."""

    kind: Literal["rejudge", "human", "other"]
    """A judge against itself, a model against a person, or any other pair."""
    a: str
    """The name of the first side."""
    b: str
    """The name of the second."""
    n: int
    """The rows compared."""
    agree: int
    """Those with the same answer."""
    kappa: float | None
    """Cohen's kappa. None where both sides gave one and the same answer throughout."""
    low: float | None
    """The lower limit of its 95% interval."""
    high: float | None
    """The upper limit."""
    method: str
    """How the interval was made."""
    classes: list[str]
    """The answers, in the order of `table`."""
    table: list[list[int]]
    """Rows are a's answers, and columns b's."""
    ac1: float | None
    """Gwet's AC1."""
    mcnemar: float | None
    """With two classes, the exact p-value that neither side says yes more often."""
    alpha: float | None
    """Krippendorff's nominal alpha."""
    ordinal_alpha: float | None = None
    """Krippendorff's ordinal alpha, where the labels are whole numbers."""
    question: str | None = None
    """None for two files."""
    bootstrap: LowAndHigh | None = None
    """Kappa's percentile interval from resampling sessions."""
    weighted_kappa: float | None = None
    """With each draw of the sample weighted by the rows that it stands for."""
    precision: Estimate | None = None
    """Of the rows that the judge called relevant, those that the labels do."""
    recall: Estimate | None = None
    """Of the rows that the labels call relevant, those that the judge does."""
    notes: NoteAgreement | None = None
    """Agreement note by note."""
    screening: bool = False
    """One side is the local judge."""
    deterministic: bool = False
    """A deterministic judge against itself, which proves nothing."""
    remarks: list[Remark] = []
    """What qualifies the comparison, as codes."""


class Raters(Part, frozen=True, kw_only=True):
    """Agreement among all the people who labelled one question."""

    question: str
    """The question's name."""
    names: list[str]
    """Their passes."""
    rows: int
    """The rows that at least two of them answered."""
    alpha: float | None
    """Krippendorff's nominal alpha."""


class Correction(Part, frozen=True, kw_only=True):
    """The labels that correct one question's rates, or why they cannot."""

    rater: str
    """The name of the pass that holds the labels."""
    by: Author
    """Who gave them."""
    labels: int
    """How many of them are of a random sample, and so are used."""
    half_width: float = 0
    """The precision that the protocol wants of the corrected rate."""
    more_labels: int | None = None
    """How many more labels would reach that half width; None where it takes more sessions."""
    thinnest: dict[str, int] = {}
    """By window, the labels in the thinnest stratum of verdict and outcome."""
    needed: int = 0
    """The labels that each such stratum needs before the ratio to the control is corrected."""
    question: str = RELEVANCE
    """The question's name."""
    blocked_by: Obstacle | None = None
    """Why these labels correct nothing. None where they do correct."""
    skipped: int = 0
    """Drawn rows that the rater passed over or marked unsure, before the place where they stopped."""
    unused: int = 0
    """Labels that are not of the random sample."""
    narrower_by: float | None = None
    """What the judge bought: the share by which the corrected interval is narrower than that of the labels alone.
    It is below zero where it is wider."""
    narrowest: float | None = None
    """The half width that would be left with every row labelled, which only more sessions reduce."""
