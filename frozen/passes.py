"""A pass as anyone may see it: its plan, its verdicts and its tally. All of it is text-free."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from frozen.records import Record, decode, decode_lines
from frozen.snapshots import snapshots
from frozen.store import Files

RELEVANCE = "relevance"
APPLIED, FOLLOWED = "applied", "followed"
RULES, BROKEN, NONE_APPLIED = "rules", "broken", "none applied"
YES, NO, UNSURE = "yes", "no", "unsure"

SCREENING_LIMIT = "Its model knows English only, and on Spanish prompts it has done worse than chance."

PLAN = "plan.json"
VERDICTS = "verdicts.jsonl"
TALLY = "tally.json"
EXCHANGES = "exchanges.jsonl"
"""The one private file of a pass: each request and each raw reply."""

Sight = Literal["prompt", "notes", "note_texts", "work", "catalogue"]
Author = Literal["model", "human", "construction"]
"""Who gave the verdicts. `construction` is for synthetic data, whose truth is known."""


class Question(Record, frozen=True):
    name: str
    text: str
    answers: tuple[str, ...] = ()
    """Empty where the answer is a choice among the notes."""
    sees: tuple[Sight, ...] = ("prompt", "notes")
    applies_when: str = ""
    needs_quote: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    """Answers that stay out of the denominator."""
    per_rule: bool = False
    """Each written rule that applied is marked as followed or broken. The row's own answer sums the marks up."""


class Definition(Record, frozen=True):
    """Everything that a verdict depends on, apart from its row. Another definition is another pass."""

    question: Question
    judge: str
    seed: int
    max_prompt: int
    cut_alike: bool = False
    threshold: float | None = None
    repeats: str | None = None
    """The pass whose sample this one judges again."""
    by: Author = "model"
    imported: bool = False
    """Given in the browser or in a file, and not asked for through a judge's interface."""

    @property
    def screening(self) -> bool:
        return not self.imported and self.judge.partition(":")[0] == "local"

    @property
    def remote(self) -> bool:
        """A server on this machine may be a proxy for one elsewhere, so only `local` counts as not remote."""
        return not self.imported and not self.screening

    @property
    def purpose(self) -> str:
        return "label" if self.imported else "rejudge" if self.repeats else "judge"


class Round(Record, frozen=True):
    time: str
    batch_size: int
    rows: tuple[tuple[str, str], ...]
    """Each row's id and seal, in the shuffled order."""
    shortened: tuple[str, ...] = ()
    masked: tuple[str, ...] = ()


class Plan(Record, frozen=True):
    format: int
    name: str
    definition: Definition
    rounds: tuple[Round, ...] = ()


class Verdict(Record, frozen=True):
    id: str
    seal: str
    """Changes whenever what there is to judge of the row changes, and then this verdict no longer counts."""
    answer: str
    notes: tuple[int, ...] | None = ()
    """The chosen notes, by position; None where a label said yes without saying which."""
    day: str = ""
    model: str = ""
    round: int = 0
    batch: int = 0
    place: int = 0
    broken: tuple[int, ...] = ()
    """On written rules, where `notes` are the rules that applied: those of them that were broken."""


class Usage(Record, frozen=True):
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    rejections: dict[str, int] = {}


class Tally(Record, frozen=True):
    models: dict[str, Usage] = {}
    exhausted: tuple[str, ...] = ()
    """Rows that used up their attempts."""
    unanswered: int = 0
    """Requests that were sent, and may have been billed, with no reply stored."""


@dataclass(frozen=True)
class Pass:
    plan: Plan
    verdicts: dict[str, Verdict]
    tally: Tally
    finished_at: int | None
    """The place in the ledger of the entry by which every row first had a verdict or no attempts left."""
    once_finished: bool

    @property
    def name(self) -> str:
        return self.plan.name

    @property
    def definition(self) -> Definition:
        return self.plan.definition

    def verdict(self, row: str, seal: str | None) -> Verdict | None:
        found = self.verdicts.get(row)
        return found if found is not None and found.seal == seal else None


def path(name: str, part: str) -> str:
    return f"judging/{name}/{part}"


def _last_growth(files: Files) -> int:
    """The place in the ledger of the last freeze that brought a new firing."""
    seen: set[str] = set()
    last = -1
    for snapshot in snapshots(files):
        if not seen.issuperset(ids := snapshot.ids()):
            last = files.entries.index(snapshot.entry)
        seen.update(ids)
    return last


def read_pass(files: Files, name: str) -> Pass:
    verdicts = decode_lines(files.read(path(name, VERDICTS)), Verdict, path(name, VERDICTS))
    plan = decode(files.read(path(name, PLAN)), Plan, path(name, PLAN))
    ends = [at for at, entry in enumerate(files.entries) if entry.subject == name and entry.facts.get("finished")]
    # A judge can be asked for rows that come later. Labels cannot, and are a whole pass only until such rows come.
    since = _last_growth(files) if ends and plan.definition.imported else -1
    return Pass(
        plan,
        {verdict.id: verdict for verdict in verdicts},
        decode(files.read(path(name, TALLY)) or b"{}", Tally, path(name, TALLY)),
        next((at for at in ends if at > since), None),
        bool(ends),
    )


def read_passes(files: Files) -> list[Pass]:
    """In the order in which they began."""
    names = dict.fromkeys(entry.subject for entry in files.entries if entry.step in ("plan", "label"))
    return [read_pass(files, name) for name in names]


def reported_pass(passes: Sequence[Pass], question: str, named: str | None) -> Pass | None:
    """The first finished pass by a judge that is not a screening one, so that nobody can shop for a judge."""
    asked = [one for one in passes if one.definition.question.name == question and not one.definition.repeats]
    if chosen := next((one for one in asked if one.name == named), None):
        return chosen
    asked = [one for one in asked if one.verdicts]
    finished = [one for one in asked if one.finished_at is not None and not one.definition.screening]
    if finished:
        return min(finished, key=lambda one: one.finished_at or 0)
    return next((one for one in reversed(asked) if not one.definition.imported), None) or next(
        (one for one in asked if one.once_finished), None
    )
