"""One run of a pass: what to send next, what each reply means for its rows, and when to stop."""

import dataclasses
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from frozen import times
from frozen.errors import Stopped
from judging.batches import PROMPT_CUT, Batch, ContextWatch, RequestBuilder
from judging.costs import NOMINAL_PRICE, Budget, Price, charge, worst_cost
from judging.journal import Asked, Counted, Exchange, GaveUp, Offered, Recorder, Replied
from judging.judges.interface import RawReply, Request

PATIENCE = 20
"""Unusable replies in a row after which a run stops."""
PATIENCE_ON_PROBATION = 8
"""The same, where the run before ended that way too. It is enough to halve a batch of 200 down to one row."""
_TRIES_IN_AN_OUTAGE = 4

_ADVICE = {
    "max_tokens": "The replies ran to their limit: lower judge.effort or judge.batch_size, or name another model.",
    "refusal": "The model declined to answer: name another one.",
    PROMPT_CUT: "The server cut the prompts: give it a larger context, or lower judge.max_prompt.",
}
_OTHER_ADVICE = "Check that the model can follow a JSON schema, or lower judge.batch_size."


@dataclass(frozen=True, slots=True)
class Job:
    batch: Batch
    rejections: int = 0
    """Unusable replies that its one row has had alone."""
    failures: int = 0
    """Times that it got no reply."""


@dataclass(frozen=True)
class Flight:
    """A request that is recorded as asked, and has no reply yet."""

    number: int
    job: Job
    request: Request
    held: float = 0
    """What the budgets hold for it."""


class RunLimits(NamedTuple):
    attempts: int
    budget: Budget
    """The user's --max-cost, which all of a command's passes share."""
    worst_case: Budget
    """The bound that the dry run states for this run. Without a price, it is in units of the nominal one."""


class Feedback(NamedTuple):
    advance: Callable[[int], None]
    """Called with each number of rows that are settled."""
    tell: Callable[[str], None]


class Scheduler:
    def __init__(
        self, recorder: Recorder, watch: ContextWatch, price: Price | None, limits: RunLimits, feedback: Feedback
    ) -> None:
        self.recorder, self.tell = recorder, feedback.tell
        self.builder = RequestBuilder(recorder.state.plan.definition, watch.context)
        self.queue: deque[Job] = deque()
        self.on_probation = recorder.state.unusable_in_a_row >= PATIENCE
        """The last run stalled, and this one has no verdict yet, so it risks little."""
        self.useful_replies = self.unusable_in_a_row = 0
        self._watch, self._limits, self._advance = watch, limits, feedback.advance
        self._priced, self._price = price is not None, price or NOMINAL_PRICE
        self._budgets = (limits.worst_case, limits.budget) if self._priced else (limits.worst_case,)
        self._overrun = 1.0
        """The most that the service has billed for a request, as a multiple of what its limits allowed."""

    def add(self, batches: Iterable[Batch]) -> None:
        """Rows that earlier runs gave up on come last, the least tried first, so that they hold up no others."""
        given_up = self.recorder.state.given_up
        self.queue.extend(map(Job, sorted(batches, key=lambda batch: min(given_up[row] for row, _ in batch.keys))))

    def launch(self, most: int, room: int | None = None) -> list[Flight]:
        """Record up to `most` jobs as asked: as many as the budgets allow, and `room` in bytes."""
        flights: list[Flight] = []
        while self.queue and len(flights) < most:
            request = self.builder.request(self.queue[0].batch)
            if room is not None and (room := room - request.wire_size()) < 0 and flights:
                break
            worst = self._worst(request)
            if not all(budget.allows(worst) for budget in self._budgets):
                break
            for budget in self._budgets:
                budget.hold(worst)
            flights.append(
                Flight(self.recorder.state.requests + len(flights) + 1, self.queue.popleft(), request, worst)
            )
        self.recorder.write(*self._records_of(flights), sync=False)
        return flights

    def _worst(self, request: Request) -> float:
        return worst_cost(request, self._price) * self._overrun

    def _allow_for_overrun(self, request: Request, cost: float) -> None:
        if self._overrun == 1:
            self.tell(
                f"Warning: a reply cost ${cost:,.4f}, more than its max_tokens allowed. Later requests are expected "
                "to do the same, but with this service the worst case and --max-cost can be passed."
            )
        self._overrun = max(self._overrun, cost / worst_cost(request, self._price))

    def _records_of(self, flights: Sequence[Flight]) -> Iterator[Exchange]:
        now, state = times.iso(times.now()), self.recorder.state
        batches = [flight.job.batch for flight in flights]
        catalogues = {batch.catalogue.key: batch.catalogue.entries for batch in batches if batch.catalogue}
        counted = dict(in_force for batch in batches for in_force in batch.in_force)
        yield from (Offered(now, key, entries) for key, entries in catalogues.items() if key not in state.catalogues)
        yield from (Counted(now, key, positions) for key, positions in counted.items() if key not in state.in_force)
        for flight, batch in zip(flights, batches, strict=True):
            catalogue, in_force = batch.catalogue.key if batch.catalogue else None, [key for key, _ in batch.in_force]
            yield Asked(now, flight.number, batch.round, batch.keys, batch.rows, catalogue, tuple(in_force))

    def land(self, arrivals: Sequence[tuple[Flight, RawReply]]) -> None:
        """Store the replies, and queue again what they did not settle."""
        now, replies = times.iso(times.now()), []
        for flight, answer in arrivals:
            cost = charge(flight.request, answer, self._price)
            for budget in self._budgets:
                budget.settle(flight.held, cost)
            if self._priced and cost > flight.held > 0:
                self._allow_for_overrun(flight.request, cost)
            stored = replace(answer, stop=PROMPT_CUT) if self._watch.was_cut(flight.request, answer) else answer
            replies.append(Replied(now, flight.number, stored, cost if self._priced else None))
        for (flight, answer), rejection in zip(arrivals, self.recorder.write(*replies), strict=True):
            if rejection is None:
                self.useful_replies += 1
                self.unusable_in_a_row, self.on_probation = 0, False
                self._advance(len(flight.job.batch.rows))
            else:
                self._queue_again(flight.job, answer)
        if self._watch.context != self.builder.context:
            self._fit_to_context()

    def _queue_again(self, job: Job, answer: RawReply) -> None:
        """Halves, until a row that keeps failing is alone and can cost no other row its verdict."""
        remedy, batch = answer.failure.remedy if answer.failure else "split", job.batch
        if remedy in ("stop", "mend", "wait"):
            return self.queue.appendleft(job)
        if remedy == "retry" and job.failures + 1 < _TRIES_IN_AN_OUTAGE:
            # Last, so that other rows can show whether the fault lies in these rows or in the service.
            return self.queue.append(dataclasses.replace(job, failures=job.failures + 1))
        self.unusable_in_a_row += 1
        if half := len(batch.rows) // 2:
            halves = [Job(batch.part(part), 0, max(job.failures - 1, 0)) for part in (slice(half, None), slice(half))]
            return self.queue.extend(halves) if remedy == "retry" else self.queue.extendleft(halves)
        if job.rejections + 1 < self._limits.attempts and remedy != "retry" and not self._given_up_before(job):
            return self.queue.append(dataclasses.replace(job, rejections=job.rejections + 1))
        return self._give_up([job])

    def _given_up_before(self, job: Job) -> bool:
        return all(row in self.recorder.state.given_up for row, _ in job.batch.keys)

    def _give_up(self, jobs: Iterable[Job]) -> None:
        now, rows = times.iso(times.now()), [row for job in jobs for row, _ in job.batch.keys]
        self.recorder.write(*(GaveUp(now, row) for row in rows))
        self._advance(len(rows))

    def _fit_to_context(self) -> None:
        context = self._watch.context
        self.builder = dataclasses.replace(self.builder, context=context)
        self.queue = deque(
            dataclasses.replace(job, batch=part) for job in self.queue for part in self.builder.fitted(job.batch)
        )
        self.tell(
            f"The judge's server holds only {context:,} tokens, so the batches are made smaller. "
            f"Set judge.context = {context} in study.toml, or give the server a larger context."
        )

    @property
    def stalled(self) -> bool:
        return self.unusable_in_a_row >= (PATIENCE_ON_PROBATION if self.on_probation else PATIENCE)

    def stop(self) -> None:
        """End a run that is stalled or at a limit, once nothing is in flight.

        It raises, unless every row that is left has already failed alone. Such rows stay unjudged, and are counted.
        """
        state, budget = self.recorder.state, self._limits.budget
        worst = self._worst(self.builder.request(self.queue[0].batch))
        if not self.stalled and self._priced and not budget.allows(worst):
            raise Stopped(
                f"Stopped at ${budget.spent:.4f}: the next request could cost ${worst:.4f}, and so pass --max-cost "
                f"{budget.limit:g}. Every reply is stored. To go on, run the command again with more than that."
            )
        bound = f" of ${self._limits.worst_case.limit:,.2f}" if self._priced else ""
        if not self.stalled and (self._overrun > 1 or not state.last_rejection):
            raise Stopped(
                f"The replies have cost so much that one more could pass this run's worst case{bound}. Every reply "
                "is stored. To go on, run the command again."
            )
        if self.stalled:
            why = f"The judge has given {self.unusable_in_a_row} unusable replies in a row, and not one verdict"
        else:
            why = f"So many requests had to be repeated that one more could pass this run's worst case{bound}"
        code = state.last_rejection.partition(" ")[0]
        advice = _ADVICE.get(code, "Mend that, and run the command again." if "http" in code else _OTHER_ADVICE)
        message = (
            f"{why} (the last: {state.last_rejection}). Nothing more was sent, and every reply is stored. {advice}"
        )
        if not (state.verdicts and all(job.rejections or self._given_up_before(job) for job in self.queue)):
            raise Stopped(message)
        self.tell(message)
        self._give_up([job for job in self.queue if job.rejections])
        self.queue.clear()
