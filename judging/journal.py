"""A pass's journal of requests and raw replies: its records, the replay that derives verdicts, and its writing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from frozen import passes
from frozen.catalogue import Described
from frozen.draws import DRAWS
from frozen.files import Journal
from frozen.ledger import EntryKind, Stored
from frozen.passes import EXCHANGES, PLAN, Definition, Pass, Plan, Tally, Usage, Verdict
from frozen.records import FORMAT, Record, decode_lines, encode, encode_document, encode_lines
from frozen.store import Files, Store, measure
from judging.blind import BlindRow, Item
from judging.judges.interface import RawReply, without_folders
from judging.replies import Choice, OfferedNames, Rejected, choices, in_force_only

READING = 2
"""How replies are read today. Reading 1 is not lenient, in the sense of `choices`, and counts no unknown bills.

Each run records its reading, so that a reply which was rejected then is still rejected when the journal is replayed.
"""
_BYTES_DECODED_AT_ONCE = 4_000_000


class _Exchange(Record, frozen=True, tag_field="record"):
    time: str


class Began(_Exchange, frozen=True, tag="began"):
    """What every request of one run shares."""

    judge: str
    base_url: str | None
    """As the user gave it."""
    system: str
    schema: str
    reading: int = 1
    url: str | None = None
    """Where the requests went, which the environment or the judge's own settings decide without `base_url`."""


class Offered(_Exchange, frozen=True, tag="offered"):
    """A catalogue as it is sent. It is stored once, before the first request that holds it."""

    key: str
    entries: tuple[Described, ...]


class Counted(_Exchange, frozen=True, tag="counted"):
    """Which entries of a catalogue count for some rows. It is stored once, and not sent."""

    key: str
    positions: tuple[int | None, ...]
    """Each entry's position in the row's notes, or None where it was not in force."""


class Asked(_Exchange, frozen=True, tag="asked"):
    number: int
    round: int
    keys: tuple[tuple[str, str], ...]
    """Each row's id and seal. These are not sent."""
    rows: tuple[BlindRow, ...]
    catalogue: str | None = None
    """The key of an `Offered`."""
    in_force: tuple[str, ...] = ()
    """For each row, the key of a `Counted`."""


class Replied(_Exchange, frozen=True, tag="replied"):
    number: int
    answer: RawReply
    cost: float | None = None


class GaveUp(_Exchange, frozen=True, tag="gave_up"):
    id: str


class Submitting(_Exchange, frozen=True, tag="submitting"):
    """Written before a provider batch is created, so that a crash can be told from a batch never sent."""

    token: str
    numbers: tuple[int, ...]


class Submitted(_Exchange, frozen=True, tag="submitted"):
    token: str
    batch: str | None
    """None once it is known that the provider never created it."""


class GivenLabel(_Exchange, frozen=True, tag="labelled"):
    """An answer from the browser or from a file. A later one for the same row replaces it."""

    id: str
    seal: str
    answer: str
    notes: tuple[int, ...] | None = ()
    broken: tuple[int, ...] = ()
    set_aside: tuple[str, ...] = ()
    """Names that the rater chose from the catalogue and that were not in force, so that the page can show them."""


Exchange = Began | Offered | Counted | Asked | Replied | GaveUp | Submitting | Submitted | GivenLabel


@dataclass
class _RunningUsage:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    rejections: Counter[str] = field(default_factory=Counter)
    unknown_bills: int = 0

    def total(self) -> Usage:
        cost = self.cost and round(self.cost, 6)
        return Usage(
            self.requests, self.input_tokens, self.output_tokens, cost, dict(self.rejections), self.unknown_bills
        )


class PassState:
    """The state of a pass. A live run and `verify` reach it the same way: by feeding it each record."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.verdicts: dict[str, Verdict] = {}
        self.reasons: dict[str, str] = {}
        self.requests = 0
        self.unanswered: dict[int, Asked] = {}
        self.submissions: dict[str, Submitting] = {}
        self.batches: dict[str, str | None] = {}
        self.catalogues: dict[str, tuple[Described, ...]] = {}
        self.in_force: dict[str, tuple[int | None, ...]] = {}
        self.catalogues_by_round: dict[int, set[str]] = {}
        self.given_up: Counter[str] = Counter()
        """How many runs gave up on each row."""
        self.unusable_in_a_row = 0
        """Replies since the last verdict, leaving out requests that got no reply at all."""
        self.last_rejection = ""
        self._names: dict[str, OfferedNames] = {}
        self._reading = 1
        self._usage: dict[str, _RunningUsage] = {}

    def feed(self, record: Exchange) -> str | None:
        """Returns the code of the rejection, where the record is a reply that gives no verdicts."""
        match record:
            case Began():
                self._reading = record.reading
            case Offered():
                self.catalogues[record.key] = record.entries
                self._names[record.key] = OfferedNames([entry.name for entry in record.entries])
            case Counted():
                self.in_force[record.key] = record.positions
            case Asked():
                self.requests = record.number
                self.unanswered[record.number] = record
                if record.catalogue:
                    self.catalogues_by_round.setdefault(record.round, set()).add(record.catalogue)
            case Replied():
                return self._replied(record)
            case GaveUp():
                self.given_up[record.id] += 1
            case Submitting():
                self.submissions[record.token] = record
            case Submitted():
                self.batches[record.token] = record.batch
                if record.batch is None:
                    for number in self.submissions[record.token].numbers:
                        self.unanswered.pop(number, None)
            case GivenLabel():
                self.verdicts[record.id] = Verdict(
                    record.id, record.seal, record.answer, record.notes, record.time[:10], broken=record.broken
                )
        return None

    def _replied(self, reply: Replied) -> str | None:
        if (asked := self.unanswered.pop(reply.number, None)) is None:
            return None
        answer, judge = reply.answer, self.plan.definition.judge
        model = without_folders(answer.model) or judge.partition(":")[2] or judge
        usage = self._usage.setdefault(model, _RunningUsage())
        usage.requests += 1
        usage.input_tokens += answer.input_tokens
        usage.output_tokens += answer.output_tokens
        usage.unknown_bills += self._reading > 1 and not answer.bill_known
        if reply.cost is not None:
            usage.cost = (usage.cost or 0) + reply.cost
        try:
            chosen = self._choices(asked, answer)
        except Rejected as rejected:
            usage.rejections[rejected.code] += 1
            self.unusable_in_a_row += answer.failure is None
            self.last_rejection = f"{rejected.code} {answer.failure.detail if answer.failure else ''}".strip()
            return rejected.code
        day, self.unusable_in_a_row = reply.time[:10], 0
        for place, ((row, seal), choice) in enumerate(zip(asked.keys, chosen, strict=True), 1):
            if not self.has(row, seal):
                where = asked.round, asked.number, place
                broken, excused, failed = map(choice.marked, (passes.BROKEN, passes.EXCUSED, passes.FAILED))
                said = row, seal, choice.answer, choice.notes, day, model
                self.accept(Verdict(*said, *where, broken, excused, failed, choice.equals), choice)
        return None

    def _choices(self, asked: Asked, answer: RawReply) -> list[Choice]:
        question = self.plan.definition.question
        if asked.catalogue is None:
            return choices(answer, asked.rows, question, lenient=self._reading > 1)
        try:
            chosen = choices(answer, asked.rows, question, self._names[asked.catalogue])
            pairs = zip(chosen, asked.in_force, strict=True)
            return [in_force_only(choice, question, self.in_force[key]) for choice, key in pairs]
        except (LookupError, ValueError):  # Only an edited journal gets here, and `verify` then lists its verdicts.
            raise Rejected("catalogue_missing") from None

    def accept(self, verdict: Verdict, choice: Choice) -> None:
        """Keep a verdict. The judge's words are in `choice`, for a subclass that wants them."""
        self.verdicts[verdict.id] = verdict
        self.reasons[verdict.id] = choice.reason

    def has(self, row: str, seal: str) -> bool:
        return passes.standing(self.verdicts.get(row), seal) is not None

    def outstanding(self) -> list[Submitting]:
        """Provider batches that may exist and have not been collected in full."""
        submissions = self.submissions.values()
        return [submission for submission in submissions if not self.unanswered.keys().isdisjoint(submission.numbers)]

    def tally(self) -> Tally:
        models = {model: usage.total() for model, usage in self._usage.items()}
        return Tally(models, tuple(sorted(self.given_up.keys() - self.verdicts.keys())), len(self.unanswered))

    def files(self) -> dict[str, bytes]:
        """The text-free files that follow from the journal."""
        return {
            passes.path(self.plan.name, passes.VERDICTS): encode_lines(map(self.verdicts.get, sorted(self.verdicts))),
            passes.path(self.plan.name, passes.TALLY): encode_document(self.tally()),
        }


def read_exchanges(files: Files, name: str) -> Iterator[Exchange]:
    """The records of a pass's journal, decoded a part at a time, since together they hold every prompt."""
    path = passes.path(name, EXCHANGES)
    data, start = files.read(path), 0
    while start < len(data):
        end = data.find(b"\n", start + _BYTES_DECODED_AT_ONCE) + 1 or len(data)
        yield from decode_lines(data[start:end], Exchange, path)  # type: ignore[arg-type]
        start = end


def replay(files: Files, plan: Plan) -> PassState:
    state = PassState(plan)
    for record in read_exchanges(files, plan.name):
        state.feed(record)
    return state


def last_began(files: Files, name: str) -> Began | None:
    """Without decoding the whole journal. No string can hold the mark, for a line break in one is escaped."""
    path, mark = passes.path(name, EXCHANGES), b'{"record":"began"'
    data = files.read(path)
    start = data.rfind(b"\n" + mark) + 1
    if not data.startswith(mark, start):
        return None
    return decode_lines(data[start : data.index(b"\n", start)], Began, path)[0]


def offers_in(files: Files, name: str) -> list[tuple[str, ...]]:
    """The names in each catalogue that a pass has offered, oldest first, without decoding its requests."""
    path = passes.path(name, EXCHANGES)
    lines = (line for line in files.read(path).splitlines(keepends=True) if line.startswith(b'{"record":"offered"'))
    return [tuple(entry.name for entry in offered.entries) for offered in decode_lines(b"".join(lines), Offered, path)]


def plan_for(definition: Definition, existing: Sequence[Pass]) -> Plan:
    """The plan of the pass with exactly this definition, or an empty one under a new name.

    `existing` must hold the passes and the trials, since both have their folders in one place.
    """
    for pass_ in existing:
        if pass_.definition == definition:
            return pass_.plan
    taken = {pass_.name.casefold() for pass_ in existing} | {DRAWS.rpartition("/")[2]}
    question = definition.question.name
    if definition.trial:
        stem = f"trial-{definition.judge}" if definition.imported else "trial"
    elif definition.imported:
        stem = definition.judge if question == passes.RELEVANCE else f"{question}-{definition.judge}"
    else:
        stem = f"{definition.repeats}-rejudge" if definition.repeats else question
    first = f"{stem}-1" if stem in (question, "trial") else stem
    names = (first, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return Plan(FORMAT, next(name for name in names if name.casefold() not in taken), definition)


class Recorder:
    """Writes each record to the journal and only then lets it change the state of the pass."""

    def __init__(self, journal: Journal, state: PassState) -> None:
        self.state = state
        self._journal = journal

    def write(self, *records: Exchange, sync: bool = True) -> list[str | None]:
        self._journal.append(*records, sync=sync)
        return [self.state.feed(record) for record in records]


@contextmanager
def opened(store: Store, state: PassState, wanted: Sequence[Item], inputs: Mapping[str, str]) -> Iterator[Recorder]:
    """`wanted` are the rows that make the pass a finished one."""
    journal = passes.path(state.plan.name, EXCHANGES)
    step: EntryKind = "trial" if state.plan.definition.trial else "plan"
    store.commit(step, state.plan.name, files=_plan_file(state.plan), inputs=inputs, appending=[journal])
    try:
        with Journal(store.root / journal) as file:
            yield Recorder(file, state)
    except BaseException:
        # A second failure, as on a full disk, must not hide the first. The next command records the journal.
        with suppress(OSError):
            close(store, state.plan, wanted)
        raise
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def close(store: Store, plan: Plan, wanted: Sequence[Item]) -> None:
    """Record a run that was interrupted. That can fall between a write and its effect, so the journal is read."""
    journal, state = passes.path(plan.name, EXCHANGES), replay(store, plan)
    with Journal(store.root / journal):  # Opening it drops a torn last line.
        pass
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def add_at_once(
    store: Store,
    state: PassState,
    records: Sequence[Exchange],
    wanted: Sequence[Item],
    inputs: Mapping[str, str],
    facts: Mapping[str, object] = {},
) -> None:
    """Store all the records, or after a crash none of them. `facts` go into the ledger's entry."""
    journal = passes.path(state.plan.name, EXCHANGES)
    grown = store.read(journal) + encode_lines(records)
    for record in records:
        state.feed(record)
    _record(store, state, wanted, {journal: grown, **_plan_file(state.plan)}, inputs, facts)


def _plan_file(plan: Plan) -> dict[str, bytes]:
    return {passes.path(plan.name, PLAN): encode(plan) + b"\n"}


def _record(
    store: Store,
    state: PassState,
    wanted: Sequence[Item],
    files: Mapping[str, bytes | Stored],
    inputs: Mapping[str, str] = {},
    facts: Mapping[str, object] = {},
) -> None:
    definition = state.plan.definition
    finished = all(state.has(item.id, item.seal) or item.id in state.given_up for item in wanted)
    store.commit(
        "trial" if definition.trial else "label" if definition.imported else "judge",
        state.plan.name,
        files={**state.files(), **files},
        inputs=inputs,
        facts={"verdicts": len(state.verdicts), "finished": finished and bool(state.verdicts), **facts},
    )
