"""How the study was set up and run."""

from frozen.passes import Author, Usage
from reports.results.estimate import Part


class SnapshotRecord(Part, frozen=True, kw_only=True):
    """One freeze."""

    name: str
    """The snapshot's name."""
    hash: str
    """The hash under which it was frozen."""
    day: str
    """When, in UTC."""
    firings: int
    """The firings that it holds."""
    transcripts: int
    """The transcript files that were read."""
    excluded: bool
    """The protocol leaves it out."""


class PassRecord(Part, frozen=True, kw_only=True):
    """One judge's or person's answers to one question."""

    name: str
    """The pass's name."""
    question: str
    """The question's name."""
    wording: str
    """The question as it was put."""
    judge: str
    """The judge, or the name given to imported labels."""
    by: Author
    """A model, a person, or the construction of synthetic data."""
    imported: bool
    """Given in the browser or in a file, and not asked of a judge."""
    screening: bool
    """The judge is the local one."""
    repeats: str | None
    """The pass whose sample this one judges again."""
    reported: bool
    """The question's rates rest on this pass."""
    finished: bool
    """Every row has a verdict or has used up its attempts."""
    seed: int
    """The seed of the shuffle."""
    max_prompt: int
    """The most characters of a prompt that were shown."""
    cut_alike: bool
    """Every prompt was cut to the same length."""
    batch_sizes: list[int]
    """The rows in a request."""
    rounds: int
    """How many times new rows were shuffled and judged."""
    days: list[str]
    """The days on which verdicts were given."""
    verdicts: int
    """The counted rows that have a current verdict."""
    shortened: int
    """Those whose text was cut for the judge."""
    masked: int
    """Those in which a secret was masked."""
    withheld: int
    """Rows that went to no judge, being sensitive."""
    unanswered: int
    """Requests that were sent, and may have been billed, with no reply stored."""
    usage: dict[str, Usage]
    """Requests, tokens and cost, by model."""
    after_outcomes: bool
    """Its verdicts last changed after the transcripts had been joined."""
    after_report: bool
    """Its verdicts last changed after a report had been made."""
    effort: str | None = None
    """How hard the model was told to think. None leaves it to the service."""
    shown_before: list[str] | None = None
    """For a person's labels, where the verdicts on their rows had been shown first, such as `agree` or `export`.
    `report` means only that one had been written. None for a judge, and where the ledger does not say."""


class TrialRecord(Part, frozen=True, kw_only=True):
    """All the trials of wordings and judges on one question."""

    question: str
    """The question's name."""
    day: str
    """The day of the last one, in UTC."""
    rows: int
    """The most rows that any of them had. None of these is in the sample that corrects the judge."""
    variants: int
    """How many wordings, judges and thresholds were compared, the one in use included."""


class Change(Part, frozen=True, kw_only=True):
    """A change to the protocol after the first freeze."""

    day: str
    """When it was recorded, in UTC."""
    key: str
    """What changed."""
    was: str
    """The value before, or `absent`."""
    now: str
    """The value after, or `absent`."""
    after_verdicts: bool
    """Judging or labelling had begun."""
    after_outcomes: bool
    """The transcripts had been joined."""


class Setting(Part, frozen=True, kw_only=True):
    """What a reader needs of the protocol, and the shape of the study."""

    title: str
    """The study's title."""
    authors: list[str]
    """Its authors."""
    synthetic: bool
    """The data are made up."""
    seed: int
    """The seed of every shuffle and simulation."""
    timezone: str
    """The zone in which days and weeks begin."""
    windows: dict[str, str]
    """Each window's dates."""
    order: list[str]
    """The windows by date, and then `all`."""
    focus: str
    """The period of the headline: the last window with enough sessions whose outcomes are known, or else `all`."""
    markers: list[str]
    """The texts that mark a machine prompt."""
    rebuilt: int
    """How many of the counted firings come from the transcripts."""
    horizon: str
    """How long after a firing an open counts."""
    credit: str
    """Whether one read credits every firing before it, or the latest."""
    variants: list[str]
    """The changed rules under which the read rates are given again, as `ID.VARIANT`."""
    answers: dict[str, list[str]]
    """For each further question, its decided answers."""
    samples: list[tuple[int, int]]
    """For each draw on relevance, its size and that of its pool."""
    catalogue: bool = False
    """The rows are prompts with the catalogue in force, and not a hook's firings."""
    starts: dict[str, str] = {}
    """The first day of each window that has one."""
    weeks: dict[str, tuple[str, str]] = {}
    """For each window that has rows, and for `all`, the Mondays of the first and the last week that do."""
    session_lengths: dict[str, float] = {}
    """By window, the human prompts in an average session that has a transcript.
    Longer sessions leave more time for a later open."""
