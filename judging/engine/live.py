"""Asking a judge directly, several requests at a time, backing off when the service asks for it."""

import random
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue

from frozen.errors import CensusError, Stopped
from judging.engine.scheduler import Flight, Scheduler
from judging.judges.interface import Failure, Judge, RawReply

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
