"""A pass as anyone may see it: its plan, its verdicts and its tally. All of it is text-free."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from sys import intern
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from frozen.ledger import Entry
from frozen.records import Record, decode, decode_lines, share
from frozen.snapshots import snapshots
from frozen.store import Files

RELEVANCE = "relevance"
APPLIED, FOLLOWED, NOT_FOLLOWED = "applied", "followed", "not followed"
CANNOT_TELL = "cannot tell"
RULES, BROKEN, NONE_APPLIED = "rules", "broken", "none applied"
EXCUSED, FAILED = "excused", "failed"
CHANGE_PREFIX = "change_"
"""How the name starts of a question that compares the turns with one written rule and those without it."""
SORTING, INSTRUCTION, DESCRIPTION = "sorting", "instruction", "description"
OVERLAP, SAME, CONTRADICTION = "overlap", "same", "contradiction"
YES, NO, UNSURE = "yes", "no", "unsure"

SCREENING_LIMIT = "Its model knows English only, and on Spanish prompts it has done worse than chance."

PLAN = "plan.json"
VERDICTS = "verdicts.jsonl"
TALLY = "tally.json"
EXCHANGES = "exchanges.jsonl"
"""The one private file of a pass: each request and each raw reply."""

Author = Literal["model", "human", "construction"]
"""Who gave the verdicts. `construction` is for synthetic data, whose truth is known."""


class Question(Record, frozen=True):
    name: str
    text: str
    answers: tuple[str, ...] = ()
    """Empty where the answer is a choice among the notes."""
    sees: tuple[str, ...] = ("prompt", "notes")
    """Fields of `judging.blind.BlindRow`, and "catalogue" where each request holds one."""
    applies_when: str = ""
    needs_quote: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()
    """Answers that stay out of the denominator."""
    per_rule: bool = False
    """Each written rule that applied is marked as followed or broken. The row's own answer sums the marks up."""
    per_note: bool = False
    """It is put to one pair of a prompt and a note at a time. The row's own answer sums its pairs up."""

    def outgrows(self, earlier: "Question") -> bool:
        """Whether this form of a question shows a judge more than an earlier form did, or asks it of other things."""
        shows_more = not set(self.sees).issubset(earlier.sees)
        return self.name == earlier.name and (shows_more or self.per_note > earlier.per_note)

    @property
    def has_catalogue(self) -> bool:
        return "catalogue" in self.sees

    @property
    def of_passages(self) -> bool:
        """It is put to passages of the instruction files, so its verdicts' ids are those of no row."""
        return "passages" in self.sees

    @property
    def sees_circumstances(self) -> bool:
        """On written rules, false for the form that release 1.1.0 asked, which showed the prompt and the work alone."""
        return "circumstances" in self.sees

    @property
    def prompts_alone(self) -> bool:
        """It asks which notes of a catalogue were needed, and shows neither what came before nor the turn's acts."""
        return self.name == RELEVANCE and self.has_catalogue and "acts" not in self.sees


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
    effort: str | None = None
    """How hard the model is told to think. None leaves it to the service."""
    trial: bool = False
    """A wording or a judge that is being tried on rows of its own. It is stored like a pass, and never reported."""

    def differences(self, other: "Definition") -> list[str]:
        """What makes the two definitions two passes, in a user's words."""
        mine, theirs = self.question, other.question
        differs = {
            "the judge": self.judge != other.judge,
            "the question's wording": mine.text != theirs.text,
            "the question's settings": replace(mine, text="") != replace(theirs, text=""),
            "the seed": self.seed != other.seed,
            "judge.max_prompt": self.max_prompt != other.max_prompt,
            "judge.cut_alike": self.cut_alike != other.cut_alike,
            "judge.threshold": self.threshold != other.threshold,
            "judge.effort": self.effort != other.effort,
        }
        return [what for what, differing in differs.items() if differing]

    @property
    def screening(self) -> bool:
        return not self.imported and self.judge.partition(":")[0] == "local"

    @property
    def remote(self) -> bool:
        """A server on this machine may be a proxy for one elsewhere, so only `local` counts as not remote."""
        return not self.imported and not self.screening

    @property
    def purpose(self) -> str:
        """What its shuffle and its tickets are seeded with, beside the seed."""
        if self.trial:
            return "trial-label" if self.imported else "trial"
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
    excused: tuple[int, ...] = ()
    """Rules that the agent went against because the person asked it to. They are not among `notes`."""
    failed: tuple[int, ...] = ()
    """Rules that the agent tried to obey, and whose command or path did not work. They are not among `notes`."""
    equals: tuple[tuple[int, ...], ...] = ()
    """Each need that any one of several notes would have met. The first fits best, and only it is among `notes`."""

    @property
    def needs(self) -> list[tuple[int, ...]]:
        return needs_of(self.notes or (), self.equals)

    def as_met(self, seen: Collection[int] | None) -> "Verdict":
        """Where the agent saw a note that serves as well as the best one, that is the note which it needed."""
        if not (self.equals and seen):
            return self
        return replace(self, notes=met_by(self.needs, seen))


def needs_of(notes: Iterable[int], equals: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """For each need, the notes that would have met it."""
    best = {group[0] for group in equals}
    return [*equals, *((note,) for note in notes if note not in best)]


def met_by(needs: Iterable[Sequence[int]], seen: Collection[int]) -> tuple[int, ...]:
    """For each need, the first of its notes that was seen, or else the first of all."""
    return tuple(sorted({next((note for note in notes if note in seen), notes[0]) for notes in needs}))


def moved_needs(
    needs: Iterable[Sequence[int]], place: Callable[[int], int | None]
) -> tuple[tuple[int, ...], tuple[tuple[int, ...], ...]]:
    """A verdict's `notes` and `equals`, with each note at its new place. A note that has no place drops out.

    So does a whole need whose best note has none. The others could have stood in for it, but nobody said that they
    were needed.
    """
    kept = (notes for notes in needs if place(notes[0]) is not None)
    moved = {tuple(dict.fromkeys(at for note in notes if (at := place(note)) is not None)) for notes in kept}
    return met_by(moved, ()), tuple(sorted(notes for notes in moved if len(notes) > 1))


def seal_of_turn(prompt: str, turn: str, left_out: Sequence[int]) -> str:
    """The seal of a prompt in a catalogue study: `PROMPT.TURN`, and then `.POSITION` for each note that is left out.

    `prompt` covers the prompt and the notes that remain. `turn` covers all that is shown, and the whole catalogue.
    """
    return ".".join((prompt, turn, *map(str, left_out)))


def standing(verdict: Verdict | None, seal: str) -> Verdict | None:
    """The verdict, if it counts for a row with this seal.

    One that was given on the prompt alone still counts. So does one from before more notes were left out of the
    catalogue: it loses those notes, and the others take their new positions.
    """
    if verdict is None or verdict.seal == seal:
        return verdict
    then, now = verdict.seal.split("."), seal.split(".")
    if len(then) == 1:
        return verdict if then[0] == now[0] else None
    if then[1:2] != now[1:2] or not set(then[2:]).issubset(now[2:]):
        return None
    if not verdict.notes:
        return replace(verdict, seal=seal)
    size = max(map(max, verdict.needs)) + len(then)
    kept_then, kept_now = ([at for at in range(size) if str(at) not in parts[2:]] for parts in (then, now))
    places = {at: place for place, at in enumerate(kept_now)}
    notes, equals = moved_needs(verdict.needs, lambda at: places.get(kept_then[at]))
    return replace(verdict, seal=seal, answer=YES if notes else NO, notes=notes, equals=equals)


class Usage(Record, frozen=True):
    """What one model was asked in a pass."""

    requests: int = 0
    """Requests that got a reply or an error, retries included."""
    input_tokens: int = 0
    """Cached tokens included."""
    output_tokens: int = 0
    """Thinking included."""
    cost: float | None = None
    """In dollars. None where the price is not known."""
    rejections: dict[str, int] = {}
    """How many requests gave no verdict, by the code of the cause."""
    unknown_bills: int = 0
    """Requests for which no count of tokens came back. `cost` takes each at the most that it could have cost."""


class Tally(Record, frozen=True):
    """What a pass took."""

    models: dict[str, Usage] = {}
    """By the name that the service gave for the model."""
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
        if seal is None:
            return None
        if row in self.verdicts or not self.definition.question.per_note:
            return standing(self.verdicts.get(row), seal)
        parts = self.on_each_note(row, seal)
        return min(parts, key=lambda part: (part.answer != NOT_FOLLOWED, part.answer != FOLLOWED), default=None)

    def on_each_note(self, row: str, seal: str | None) -> list[Verdict]:
        """Where the question is put to one note at a time: a verdict for each of the row's notes, or none at all."""
        parts = [part for part in self._parts.get(row, ()) if part.seal == seal]
        return parts if parts and len(parts) == int(parts[0].id.rpartition(".")[2]) else []

    @cached_property
    def _parts(self) -> dict[str, list[Verdict]]:
        by_row: dict[str, list[Verdict]] = {}
        for id in sorted((id for id in self.verdicts if id != row_of(id)), key=lambda id: (len(id), id)):
            by_row.setdefault(row_of(id), []).append(self.verdicts[id])
        return by_row


def part_id(row: str, note: int, notes: int) -> str:
    """The id under which one of a row's notes is asked about. They are counted from 1."""
    return f"{row}.{note}.{notes}"


def row_of(id: str) -> str:
    return id.partition(".")[0]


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


def _with_shared_keys(round_: Round) -> Round:
    """Its ids and seals are those of the verdicts, and in a large study a second copy would take hundreds of MB."""
    return replace(round_, rows=tuple((intern(row), intern(seal)) for row, seal in round_.rows))


def read_pass(files: Files, name: str) -> Pass:
    verdicts = decode_lines(files.read(path(name, VERDICTS)), Verdict, path(name, VERDICTS))
    share(verdicts, "id", "seal", "answer", "notes", "day", "model", "batch")
    plan = decode(files.read(path(name, PLAN)), Plan, path(name, PLAN))
    plan = replace(plan, rounds=tuple(map(_with_shared_keys, plan.rounds)))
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


def read_trials(files: Files) -> list[Pass]:
    """In the order in which they began."""
    names = dict.fromkeys(entry.subject for entry in files.entries if entry.step == "trial")
    return [read_pass(files, name) for name in names if name]


def supersedes(later: Plan, earlier: Plan) -> bool:
    """Whether a pass asks, in its present form, a question that an earlier version asked with less text."""
    return later.format > earlier.format and later.definition.question.outgrows(earlier.definition.question)


def reported_pass(passes: Sequence[Pass], question: str, named: str | None) -> Pass | None:
    """The first finished pass by a judge that is not a screening one, so that nobody can shop for a judge.

    A pass of an earlier version gives way to one on the form that its question has had since.
    """
    asked = [pass_ for pass_ in passes if pass_.definition.question.name == question and not pass_.definition.repeats]
    if chosen := next((pass_ for pass_ in asked if pass_.name == named), None):
        return chosen
    asked = [pass_ for pass_ in asked if pass_.verdicts]
    finished = [pass_ for pass_ in asked if pass_.finished_at is not None and not pass_.definition.screening]
    if current := [pass_ for pass_ in finished if not any(supersedes(later.plan, pass_.plan) for later in finished)]:
        return min(current, key=lambda pass_: pass_.finished_at or 0)
    return next((pass_ for pass_ in reversed(asked) if not pass_.definition.imported), None) or next(
        (pass_ for pass_ in asked if pass_.once_finished), None
    )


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
