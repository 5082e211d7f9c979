"""The shape of results.json, from which every table, figure and sentence is rendered. It is text-free."""

from typing import Literal

from frozen.passes import Author, Usage
from reports.results.estimate import Basis as Basis
from reports.results.estimate import Estimate as Estimate
from reports.results.estimate import Limits as Limits
from reports.results.estimate import Part

Ruling = Literal["supported", "refuted", "undecided"]


class NoteAgreement(Part, frozen=True, kw_only=True):
    """On which notes are relevant, among the rows where both sides said."""

    rows: int
    same_set: int
    table: list[list[int]]
    kappa: float | None
    low: float | None
    high: float | None
    method: str


class Agreement(Part, frozen=True, kw_only=True):
    kind: Literal["rejudge", "human", "other"]
    a: str
    b: str
    n: int
    agree: int
    kappa: float | None
    low: float | None
    high: float | None
    method: str
    classes: list[str]
    table: list[list[int]]
    """Rows are a's answers, and columns b's."""
    ac1: float | None
    mcnemar: float | None
    alpha: float | None
    ordinal_alpha: float | None = None
    question: str | None = None
    bootstrap: Limits | None = None
    weighted_kappa: float | None = None
    """With each draw of the sample weighted by the rows that it stands for."""
    precision: Estimate | None = None
    recall: Estimate | None = None
    notes: NoteAgreement | None = None
    screening: bool = False
    deterministic: bool = False
    note: str = ""


class Raters(Part, frozen=True, kw_only=True):
    question: str
    names: list[str]
    rows: int
    alpha: float | None


class Correction(Part, frozen=True, kw_only=True):
    rater: str
    by: Author
    labels: int
    obstacle: str = ""
    """Why these labels correct nothing."""
    half_width: float = 0
    more_labels: int | None = None
    """How many more would reach that half width; None where no number would."""
    thinnest: dict[str, int] = {}
    """By window, the labels in the thinnest stratum of verdict and outcome."""
    needed: int = 0


class Arm(Part, frozen=True, kw_only=True):
    name: str
    sessions: int
    firings: int
    added_tokens: float | None
    """For each firing, at four characters a token."""
    reached: Estimate
    applied: Estimate
    difference: Estimate | None
    finding: Literal["reference", "better", "worse", "undecided"]


class Experiment(Part, frozen=True, kw_only=True):
    seed: int
    reference: str
    arms: list[Arm]
    misassigned: int
    split_p: float | None
    randomised: bool
    sessions_needed: int | None


class Finding(Part, frozen=True, kw_only=True):
    """What became of a claim."""

    estimate: str
    window: str
    direction: Literal["above", "below"]
    threshold: float
    outcome: Ruling
    sealed: bool
    could_fail: bool


class NoteCount(Part, frozen=True, kw_only=True):
    note: int
    k: int
    n: int


class SnapshotRecord(Part, frozen=True, kw_only=True):
    name: str
    hash: str
    day: str
    firings: int
    transcripts: int
    excluded: bool


class PassRecord(Part, frozen=True, kw_only=True):
    name: str
    question: str
    wording: str
    judge: str
    by: Author
    imported: bool
    screening: bool
    repeats: str | None
    reported: bool
    finished: bool
    seed: int
    max_prompt: int
    cut_alike: bool
    batch_sizes: list[int]
    rounds: int
    days: list[str]
    verdicts: int
    shortened: int
    masked: int
    withheld: int
    unanswered: int
    usage: dict[str, Usage]
    after_outcomes: bool
    after_report: bool


class Change(Part, frozen=True, kw_only=True):
    day: str
    key: str
    was: str
    now: str
    after_verdicts: bool
    after_outcomes: bool


class Setting(Part, frozen=True, kw_only=True):
    title: str
    authors: list[str]
    synthetic: bool
    seed: int
    timezone: str
    windows: dict[str, str]
    order: list[str]
    """The windows by date, and then `all`."""
    focus: str
    """The last window with known outcomes, which the figures show."""
    markers: list[str]
    rebuilt: int
    """How many of the counted firings come from the transcripts."""
    horizon: str
    credit: str
    variants: list[str]
    answers: dict[str, list[str]]
    """For each further question, its decided answers."""
    samples: list[tuple[int, int]]
    """For each draw on relevance, its size and that of its pool."""


class Caveat(Part, frozen=True, kw_only=True):
    code: str
    note: str
    owed: bool = False
    """The study could still make it good."""


class Results(Part, frozen=True, kw_only=True):
    format: int
    versions: dict[str, str]
    head: str
    """The ledger as it stood."""
    day: str
    setting: Setting
    estimates: list[Estimate]
    agreement: list[Agreement]
    raters: list[Raters]
    correction: Correction | None
    differences: list[Estimate]
    weekly: list[Estimate]
    claims: list[Finding]
    experiments: list[Experiment]
    accounting: dict[str, int]
    reads: dict[str, int]
    left_unopened: list[NoteCount]
    named_wrongly: list[NoteCount]
    snapshots: list[SnapshotRecord]
    passes: list[PassRecord]
    changes: list[Change]
    caveats: list[Caveat]

    def find(self, id: str, window: str) -> Estimate | None:
        every = (*self.estimates, *self.differences)
        return next((one for one in every if one.id == id and one.window == window), None)
