"""Asking a judge directly, several requests at a time, backing off when the service asks for it."""

import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from frozen.errors import CensusError, Stopped
from judging.engine.scheduler import Flight, Sitting
from judging.judges.interface import Answer, Failure, Judge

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


class _Line:
    """Threads that only talk to the judge. They are daemons, so that a hung request cannot hold up an exit."""

    def __init__(self, judge: Judge, width: int) -> None:
        self.flying = 0
        self._width = width
        self._out: SimpleQueue[Flight | None] = SimpleQueue()
        self._back: SimpleQueue[tuple[Flight, Answer]] = SimpleQueue()
        for _ in range(width):
            threading.Thread(target=self._carry, args=(judge,), daemon=True).start()

    def _carry(self, judge: Judge) -> None:
        while (flight := self._out.get()) is not None:
            try:
                answer = judge.ask(flight.request)
            except Exception as error:  # A thread that died would leave its request in flight for ever.
                detail = str(error) if isinstance(error, CensusError) else f"The judge failed: {error!r}"
                answer = Answer(failure=Failure("judge_error", "stop", detail), bill_known=False)
            self._back.put((flight, answer))

    def send(self, flight: Flight) -> None:
        self.flying += 1
        self._out.put(flight)

    def arrivals(self, patience: float) -> list[tuple[Flight, Answer]]:
        found = []
        with suppress(Empty):
            found.append(self._back.get(timeout=patience))
            while True:
                found.append(self._back.get_nowait())
        self.flying -= len(found)
        return found

    def close(self) -> None:
        for _ in range(self._width):
            self._out.put(None)


def ask_live(sitting: Sitting, judge: Judge, concurrency: int, tell: Callable[[str], None]) -> None:
    line = _Line(judge, concurrency)
    try:
        _ask(sitting, line, _Pace(concurrency))
    except KeyboardInterrupt:
        if line.flying:
            tell(
                f"Waiting up to {_GRACE:.0f} s for the replies in flight, which are paid for. Ctrl-C again leaves now."
            )
        deadline = time.monotonic() + _GRACE
        while line.flying and time.monotonic() < deadline:
            sitting.land(line.arrivals(0.2))
        raise
    finally:
        line.close()


def _ask(sitting: Sitting, line: _Line, pace: _Pace) -> None:
    halt: CensusError | None = None
    while line.flying or (sitting.queue and not halt):
        wait = pace.resume_at - time.monotonic()
        if sitting.queue and not halt and wait <= 0 and line.flying < pace.allowed:
            for flight in sitting.launch(pace.allowed - line.flying):
                line.send(flight)
            if not line.flying:
                raise sitting.over_budget()
        # Short waits, because on Windows Ctrl-C does not interrupt one.
        if not (arrivals := line.arrivals(wait if 0 < wait < 0.25 else 0.25)):
            continue
        sitting.land(arrivals)
        for flight, answer in arrivals:
            if answer.failure is None or answer.failure.remedy == "split":
                pace.answered()
            elif answer.failure.remedy in ("retry", "wait"):
                halt = halt or pace.failed(flight.number, sitting.book.state.requests, answer.failure)
            else:
                halt = halt or answer.failure.error()
        halt = halt or sitting.hopeless()
    if halt:
        raise halt
