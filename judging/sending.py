"""The two ways to send a pass's requests: directly, several at a time, or through a provider's batch service."""

import random
import secrets
import threading
import time
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue

from frozen import times
from frozen.errors import CensusError, Stopped
from judging.batches import Batch
from judging.blind import BlindCatalogue, EntriesInForce
from judging.journal import Submitted, Submitting
from judging.judges.interface import BatchService, Failure, Judge, NotCreated, RawReply
from judging.scheduler import PATIENCE_ON_PROBATION, Flight, Job, Scheduler

FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 300.0
_PAUSES_BEFORE_STOPPING = 12
"""Doubling from the first, these add up to a quarter of an hour."""
_PAUSES_IF_NEVER_REACHED = 4
_GRACE = 10.0


class _Pace:
    """Halves the concurrency and pauses after a failure; regains one request with each reply."""

    def __init__(self, most: int) -> None:
        self.most = self.allowed = most
        self.resume_at = 0.0
        self._pauses = 0
        self._paused_after = 0
        self._reached = False

    def answered(self) -> None:
        self.allowed, self._pauses, self._reached = min(self.most, self.allowed + 1), 0, True

    def failed(self, number: int, last_sent: int, failure: Failure) -> Stopped | None:
        self._reached |= failure.code != "connection"
        pause = failure.retry_after or 0
        # Requests that were in flight together fail together, and count as one failure.
        if number > self._paused_after:
            self._pauses, self._paused_after, self.allowed = self._pauses + 1, last_sent, max(1, self.allowed // 2)
            pause = max(pause, FIRST_PAUSE * 2 ** (self._pauses - 1) * random.uniform(0.8, 1.2))
        self.resume_at = max(self.resume_at, time.monotonic() + min(pause, _LONGEST_PAUSE))
        if self._pauses < (_PAUSES_BEFORE_STOPPING if self._reached else _PAUSES_IF_NEVER_REACHED):
            return None
        return Stopped(
            f"The judge is not answering ({failure.code}: {failure.detail}). Check the network and --base-url. "
            "Every reply is stored; run the command again to go on."
        )


class _Workers:
    """Threads that only talk to the judge. They are daemons, so that a hung request cannot hold up an exit."""

    def __init__(self, judge: Judge, width: int) -> None:
        self.flying = 0
        self._width = width
        self._requests: SimpleQueue[Flight | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Flight, RawReply]] = SimpleQueue()
        for _ in range(width):
            threading.Thread(target=self._work, args=(judge,), daemon=True).start()

    def _work(self, judge: Judge) -> None:
        while (flight := self._requests.get()) is not None:
            try:
                answer = judge.ask(flight.request)
            except Exception as error:  # A thread that died would leave its request in flight for ever.
                detail = str(error) if isinstance(error, CensusError) else f"The judge failed: {error!r}"
                answer = RawReply(failure=Failure("judge_error", "stop", detail), bill_known=False)
            self._replies.put((flight, answer))

    def send(self, flight: Flight) -> None:
        self.flying += 1
        self._requests.put(flight)

    def arrivals(self, timeout: float) -> list[tuple[Flight, RawReply]]:
        arrived = []
        with suppress(Empty):
            arrived.append(self._replies.get(timeout=timeout))
            while True:
                arrived.append(self._replies.get_nowait())
        self.flying -= len(arrived)
        return arrived

    def close(self) -> None:
        for _ in range(self._width):
            self._requests.put(None)


def ask_live(scheduler: Scheduler, judge: Judge, concurrency: int) -> None:
    workers = _Workers(judge, concurrency)
    try:
        _ask(scheduler, workers, _Pace(concurrency))
    except KeyboardInterrupt:
        if workers.flying:
            scheduler.tell(
                f"Waiting up to {_GRACE:.0f} s for the replies in flight, which are paid for. Ctrl-C again leaves now."
            )
        deadline = time.monotonic() + _GRACE
        while workers.flying and time.monotonic() < deadline:
            scheduler.land(workers.arrivals(0.2))
        raise
    finally:
        workers.close()


def _ask(scheduler: Scheduler, workers: _Workers, pace: _Pace) -> None:
    halt: CensusError | None = None
    while workers.flying or (scheduler.queue and not halt):
        wait = pace.resume_at - time.monotonic()
        free = (1 if scheduler.on_probation else pace.allowed) - workers.flying
        if scheduler.queue and not halt and wait <= 0 and free > 0:
            for flight in () if scheduler.stalled else scheduler.launch(free):
                workers.send(flight)
            if not workers.flying:
                return scheduler.stop()
        # Short waits, because on Windows Ctrl-C does not interrupt one.
        if not (arrivals := workers.arrivals(wait if 0 < wait < 0.25 else 0.25)):
            continue
        scheduler.land(arrivals)
        for flight, answer in arrivals:
            if answer.failure is None or answer.failure.remedy == "split":
                pace.answered()
            elif answer.failure.remedy in ("retry", "wait"):
                halt = halt or pace.failed(flight.number, scheduler.recorder.state.requests, answer.failure)
            else:
                halt = halt or answer.failure.error()
    if halt:
        raise halt
    return None


MAX_REQUESTS = 100_000
MAX_BYTES = 50 * 1000 * 1000
"""The provider takes 256 MB, but a batch is in memory several times over while it is sent."""
SETTLING = 20 * times.SECOND
"""How long after a submission the provider may still be creating the batch."""
_CLOCK_SKEW = 60 * times.MINUTE
_LONGEST_POLL = 60.0
_STORED_AT_ONCE = 500


class ProviderBatches:
    def __init__(self, scheduler: Scheduler, service: BatchService) -> None:
        self._scheduler, self._service, self._tell = scheduler, service, scheduler.tell
        self._recorder = scheduler.recorder
        self._flights: dict[int, Flight] = {}
        self._halt: Failure | None = None

    def collect(self) -> None:
        """Store the replies of every batch that was submitted, in this run or before it."""
        state = self._recorder.state
        useful = self._scheduler.useful_replies
        for submission in state.outstanding():
            if submission.token not in state.batches:
                self._recorder.write(Submitted(times.iso(times.now()), submission.token, self._trace(submission)))
            if (batch := state.batches[submission.token]) is not None:
                self._wait(batch)
                self._store(submission, batch)
        if self._scheduler.useful_replies > useful:
            # Results come in any order, so the last few say nothing of whether verdicts have stopped coming.
            self._scheduler.unusable_in_a_row = 0
        if self._halt:
            raise self._halt.error()

    def run(self) -> None:
        """Submit all that the limits allow, collect it, and do the same with what has to be asked again."""
        scheduler = self._scheduler
        while scheduler.queue:
            room = PATIENCE_ON_PROBATION if scheduler.on_probation else len(scheduler.queue)
            while not scheduler.stalled and (flights := scheduler.launch(min(room, MAX_REQUESTS), MAX_BYTES)):
                self._submit(flights)
                room -= len(flights)
            if not self._flights:
                scheduler.stop()
            self.collect()

    def _submit(self, flights: list[Flight]) -> None:
        token = secrets.token_hex(8)
        self._flights |= {flight.number: flight for flight in flights}
        self._recorder.write(Submitting(times.iso(times.now()), token, tuple(flight.number for flight in flights)))
        try:
            batch = self._service.submit({f"{token}-{flight.number}": flight.request for flight in flights})
        except NotCreated as refused:
            self._recorder.write(Submitted(times.iso(times.now()), token, None))
            raise refused.failure.error() from None
        self._recorder.write(Submitted(times.iso(times.now()), token, batch))
        self._tell(f"Submitted provider batch {batch} with {len(flights):,} requests. It is safe to stop and resume.")

    def _trace(self, submission: Submitting) -> str | None:
        """Find the batch of a submission whose answer was lost. Only its results show whose it is."""
        self._tell("A provider batch may have been created before the last run ended. Looking for it.")
        sent = times.parse_iso(submission.time)
        ruled_out = set(self._recorder.state.batches.values())
        while True:
            settled = times.now() > sent + SETTLING
            for batch in self._service.batches_like(len(submission.numbers), sent - _CLOCK_SKEW):
                if batch not in ruled_out:
                    self._wait(batch)
                    if any(name.startswith(submission.token) for name, _ in islice(self._service.results(batch), 1)):
                        return batch
                    ruled_out.add(batch)
            if settled:
                return None
            time.sleep(1)

    def _wait(self, batch: str) -> None:
        pause = 0.5
        while not self._service.ended(batch):
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL)

    def _store(self, submission: Submitting, batch: str) -> None:
        names = {f"{submission.token}-{n}": n for n in submission.numbers if n in self._recorder.state.unanswered}
        results = (
            (self._flight(names.pop(name)), answer) for name, answer in self._service.results(batch) if name in names
        )
        while arrivals := list(islice(results, _STORED_AT_ONCE)):
            self._scheduler.land(arrivals)
            fatal = (
                answer.failure for _, answer in arrivals if answer.failure and answer.failure.remedy in ("mend", "stop")
            )
            self._halt = self._halt or next(fatal, None)
        absent = RawReply(failure=Failure("no_result", "retry"), bill_known=False)
        self._scheduler.land([(self._flight(number), absent) for number in names.values()])

    def _flight(self, number: int) -> Flight:
        """A request of this run; or one of an earlier run, as the journal has it."""
        if flight := self._flights.pop(number, None):
            return flight
        state = self._recorder.state
        asked = state.unanswered[number]
        catalogue = BlindCatalogue(state.catalogues[asked.catalogue]) if asked.catalogue else None
        in_force = tuple(EntriesInForce(key, state.in_force[key]) for key in asked.in_force)
        batch = Batch(asked.round, asked.keys, asked.rows, catalogue, in_force)
        return Flight(number, Job(batch), self._scheduler.builder.request(batch))
