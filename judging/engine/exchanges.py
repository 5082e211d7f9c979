"""A pass's journal of requests and raw replies, and the replay that derives its verdicts from them."""

from collections import Counter
from dataclasses import dataclass, field

from frozen import passes
from frozen.passes import EXCHANGES, Plan, Tally, Usage, Verdict
from frozen.records import Record, decode_lines, encode_document, encode_lines
from frozen.store import Files
from judging.blind import BlindRow
from judging.judges.interface import Answer, without_folders
from judging.replies import Rejected, choices


class _Exchange(Record, frozen=True, tag_field="record"):
    time: str


class Began(_Exchange, frozen=True, tag="began"):
    """What every request of one sitting shares."""

    judge: str
    base_url: str | None
    system: str
    schema: str


class Asked(_Exchange, frozen=True, tag="asked"):
    number: int
    round: int
    keys: tuple[tuple[str, str], ...]
    """Each row's id and seal. These are not sent."""
    rows: tuple[BlindRow, ...]


class Replied(_Exchange, frozen=True, tag="replied"):
    number: int
    answer: Answer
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


class Labelled(_Exchange, frozen=True, tag="labelled"):
    """An answer from the browser or from a file. A later one for the same row replaces it."""

    id: str
    seal: str
    answer: str
    notes: tuple[int, ...] | None = ()


Exchange = Began | Asked | Replied | GaveUp | Submitting | Submitted | Labelled


@dataclass
class _Spent:
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    rejections: Counter[str] = field(default_factory=Counter)


class Replay:
    """The state of a pass. A live run and `verify` reach it the same way: by feeding it each record."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.verdicts: dict[str, Verdict] = {}
        self.reasons: dict[str, str] = {}
        self.requests = 0
        self.unanswered: dict[int, Asked] = {}
        self.submissions: dict[str, Submitting] = {}
        self.batches: dict[str, str | None] = {}
        self.exhausted: set[str] = set()
        self.last_rejection = ""
        self._spent: dict[str, _Spent] = {}

    def feed(self, record: Exchange) -> str | None:
        """Returns the code of the rejection, where the record is a reply that gives no verdicts."""
        match record:
            case Asked():
                self.requests = record.number
                self.unanswered[record.number] = record
            case Replied():
                return self._replied(record)
            case GaveUp():
                self.exhausted.add(record.id)
            case Submitting():
                self.submissions[record.token] = record
            case Submitted():
                self.batches[record.token] = record.batch
                if record.batch is None:
                    for number in self.submissions[record.token].numbers:
                        del self.unanswered[number]
            case Labelled():
                self.verdicts[record.id] = Verdict(
                    record.id, record.seal, record.answer, record.notes, record.time[:10]
                )
        return None

    def _replied(self, reply: Replied) -> str | None:
        if (asked := self.unanswered.pop(reply.number, None)) is None:
            return None
        answer, definition = reply.answer, self.plan.definition
        model = without_folders(answer.model) or definition.judge.partition(":")[2] or definition.judge
        spent = self._spent.setdefault(model, _Spent())
        spent.requests += 1
        spent.input_tokens += answer.input_tokens
        spent.output_tokens += answer.output_tokens
        if reply.cost is not None:
            spent.cost = (spent.cost or 0) + reply.cost
        try:
            chosen = choices(answer, asked.rows, definition.question)
        except Rejected as rejected:
            spent.rejections[rejected.code] += 1
            self.last_rejection = f"{rejected.code} {answer.failure.detail if answer.failure else ''}".strip()
            return rejected.code
        day = reply.time[:10]
        for place, ((row, seal), choice) in enumerate(zip(asked.keys, chosen, strict=True), 1):
            if not self.has(row, seal):
                self.verdicts[row] = Verdict(
                    row, seal, choice.answer, choice.notes, day, model, asked.round, asked.number, place
                )
                self.reasons[row] = choice.reason
        return None

    def has(self, row: str, seal: str) -> bool:
        return (verdict := self.verdicts.get(row)) is not None and verdict.seal == seal

    def outstanding(self) -> list[Submitting]:
        """Provider batches that may exist and have not been collected in full."""
        return [one for one in self.submissions.values() if any(number in self.unanswered for number in one.numbers)]

    def tally(self) -> Tally:
        models = {
            model: Usage(s.requests, s.input_tokens, s.output_tokens, s.cost and round(s.cost, 6), dict(s.rejections))
            for model, s in self._spent.items()
        }
        return Tally(models, tuple(sorted(self.exhausted - self.verdicts.keys())), len(self.unanswered))

    def files(self) -> dict[str, bytes]:
        """The text-free files that follow from the journal."""
        return {
            passes.path(self.plan.name, passes.VERDICTS): encode_lines(map(self.verdicts.get, sorted(self.verdicts))),
            passes.path(self.plan.name, passes.TALLY): encode_document(self.tally()),
        }


def read_exchanges(files: Files, name: str) -> list[Exchange]:
    path = passes.path(name, EXCHANGES)
    return decode_lines(files.read(path), Exchange, path)  # type: ignore[arg-type]


def replay(files: Files, plan: Plan) -> Replay:
    state = Replay(plan)
    for record in read_exchanges(files, plan.name):
        state.feed(record)
    return state


def last_began(files: Files, name: str) -> Began | None:
    """Without decoding the whole journal. No string can hold the mark, for a line break in one is escaped."""
    path = passes.path(name, EXCHANGES)
    data = b"\n" + files.read(path)
    start = data.rfind(b'\n{"record":"began"') + 1
    return decode_lines(data[start : data.index(b"\n", start)], Began, path)[0] if start else None
