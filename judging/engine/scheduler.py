"""One sitting of a pass: what to send next, and what each reply means for its rows."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from frozen import times
from frozen.errors import Stopped
from judging import questions
from judging.blind import BlindRow
from judging.costs import Budget, Price, worst_cost
from judging.engine.exchanges import Asked, GaveUp, Replied
from judging.engine.journal import Book
from judging.judges.interface import Answer, Request

_TRIES_IN_AN_OUTAGE = 4
_TOO_MANY = 40


@dataclass(frozen=True)
class Job:
    round: int
    keys: tuple[tuple[str, str], ...]
    rows: tuple[BlindRow, ...]
    rejections: int = 0
    failures: int = 0


@dataclass(frozen=True)
class Flight:
    number: int
    job: Job
    request: Request
    held: float = 0


@dataclass
class Sitting:
    book: Book
    price: Price | None
    budget: Budget
    attempts: int
    advance: Callable[[int], None]

    def __post_init__(self) -> None:
        self.queue: deque[Job] = deque()
        self._rejected = self._refused_in_a_row = 0

    def launch(self, most: int, room: int | None = None) -> list[Flight]:
        """Record up to `most` jobs as asked: as many as the budget allows, and `room` in bytes."""
        flights: list[Flight] = []
        state = self.book.state
        while self.queue and len(flights) < most:
            request = questions.request(state.plan.definition, self.queue[0].rows)
            if room is not None and (room := room - request.wire_size()) < 0 and flights:
                break
            held = worst_cost(request, self.price) if self.price else 0
            if not self.budget.hold(held):
                break
            flights.append(Flight(state.requests + len(flights) + 1, self.queue.popleft(), request, held))
        now = times.iso(times.now())
        self.book.write(*(Asked(now, f.number, f.job.round, f.job.keys, f.job.rows) for f in flights), sync=False)
        return flights

    def land(self, arrivals: Sequence[tuple[Flight, Answer]]) -> None:
        """Store the replies, and queue again what they did not settle."""
        now = times.iso(times.now())
        replies = [Replied(now, flight.number, answer, self._cost(answer)) for flight, answer in arrivals]
        for (flight, answer), reply, code in zip(arrivals, replies, self.book.write(*replies), strict=True):
            self.budget.settle(flight.held, answer, reply.cost)
            if code is None:
                self._refused_in_a_row = 0
                self.advance(len(flight.job.rows))
            elif answer.failure and answer.failure.remedy == "retry":
                # Last, so that other rows can show whether the fault lies in these rows or in the service.
                self.queue.extend(self._again(flight.job, answer))
            else:
                self.queue.extendleft(self._again(flight.job, answer))

    def _cost(self, answer: Answer) -> float | None:
        return self.price.of(answer.input_tokens, answer.output_tokens) if self.price else None

    def _again(self, job: Job, answer: Answer) -> Iterable[Job]:
        """Halves, until a row that keeps failing is alone and can cost no other row its verdict."""
        failure = answer.failure
        if failure and failure.remedy in ("stop", "mend", "wait"):
            return [job]
        if failure and failure.remedy == "retry" and job.failures + 1 < _TRIES_IN_AN_OUTAGE:
            return [replace(job, failures=job.failures + 1)]
        self._rejected += 1
        # Rows that an earlier sitting gave up on say nothing of the service.
        if failure and failure.remedy == "split" and job.keys[0][0] not in self.book.state.exhausted:
            self._refused_in_a_row += 1
        if half := len(job.rows) // 2:
            failures = max(job.failures - 1, 0)
            return [
                Job(job.round, job.keys[part], job.rows[part], 0, failures) for part in (slice(half, None), slice(half))
            ]
        if job.rejections + 1 < self.attempts and not (failure and failure.remedy == "retry"):
            return [replace(job, rejections=job.rejections + 1)]
        self.book.write(GaveUp(times.iso(times.now()), job.keys[0][0]))
        self.advance(1)
        return []

    def hopeless(self) -> Stopped | None:
        state = self.book.state
        if self._refused_in_a_row >= _TOO_MANY:
            return Stopped(
                f"The service has refused {self._refused_in_a_row} requests in a row (the last: "
                f"{state.last_rejection}). Every reply is stored. Mend that, and run the command again."
            )
        if state.verdicts or self._rejected < _TOO_MANY:
            return None
        return Stopped(
            f"The judge has given {self._rejected} unusable replies and not one verdict (the last: "
            f"{state.last_rejection}). Nothing more was sent. Check that the model can follow a JSON schema."
        )

    def over_budget(self) -> Stopped:
        assert self.price is not None
        worst = worst_cost(questions.request(self.book.state.plan.definition, self.queue[0].rows), self.price)
        return Stopped(
            f"Stopped at ${self.budget.spent:.4f}: the next request could cost ${worst:.4f}, and so pass --max-cost "
            f"{self.budget.limit:g}. Every reply is stored. To go on, run the command again with more than that."
        )
