"""Asking through a provider's batch service, without ever paying for one batch twice."""

import secrets
import time
from itertools import islice

from frozen import times
from judging.batches import Batch
from judging.blind import BlindCatalogue, EntriesInForce
from judging.engine.exchanges import Submitted, Submitting
from judging.engine.scheduler import PATIENCE_ON_PROBATION, Flight, Job, Scheduler
from judging.judges.interface import BatchService, Failure, NotCreated, RawReply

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
