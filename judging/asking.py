"""Plan what a pass still has to ask, and ask it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import msgspec
from msgspec.structs import replace

from frozen import times
from frozen.passes import Definition, Pass, Round
from frozen.records import encode
from frozen.store import Store
from judging import questions
from judging.blind import Item, blind
from judging.costs import Budget, Price, likely_cost, worst_cost
from judging.engine import journal
from judging.engine.batched import Batched
from judging.engine.exchanges import Began, replay
from judging.engine.live import ask_live
from judging.engine.scheduler import Job, Sitting
from judging.judges.interface import BatchService, Judge
from judging.shuffle import shuffled


@dataclass(frozen=True)
class Terms:
    """How a pass is asked. None of this changes whose verdicts they are."""

    spec: str
    base_url: str | None
    batch_size: int
    attempts: int
    price: Price | None
    concurrency: int | None = None
    batch_api: bool = False


@dataclass(frozen=True)
class DryRun:
    name: str
    rows: int
    requests: int
    shortened: int
    masked: int
    withheld: int
    likely_cost: float | None
    worst_cost: float | None
    """If every request were answered once, at full length."""
    request: dict[str, Any] | None
    hash: str


class Asking:
    def __init__(
        self, store: Store, definition: Definition, existing: Sequence[Pass], items: Sequence[Item], terms: Terms
    ) -> None:
        self._store, self._items, self._terms = store, items, terms
        self.state = replay(store, journal.plan_for(definition, existing))
        self._shown = {item.id: blind(item, definition) for item in self.lacking()}
        self._seals = {item.id: item.seal for item in items}
        self._add_round()

    def lacking(self) -> list[Item]:
        return [item for item in self._items if not self.state.has(item.id, item.seal)]

    def _add_round(self) -> None:
        plan, size = self.state.plan, self._terms.batch_size
        planned = {key for one in plan.rounds if one.batch_size == size for key in one.rows}
        if fresh := [row for row in self._shown if (row, self._seals[row]) not in planned]:
            order = shuffled(fresh, plan.definition.seed, plan.definition.purpose)
            added = Round(
                times.iso(times.now()),
                size,
                tuple((row, self._seals[row]) for row in order),
                tuple(row for row in order if self._shown[row].shortened),
                tuple(row for row in order if self._shown[row].masked),
            )
            self.state.plan = replace(plan, rounds=(*plan.rounds, added))

    def _jobs(self) -> Iterator[Job]:
        """The planned batches, less the rows that have their verdict or are no longer in the census."""
        size = self._terms.batch_size
        for number, one in enumerate(self.state.plan.rounds, 1):
            for start in range(0, len(one.rows) if one.batch_size == size else 0, size):
                keys = tuple(
                    (row, seal)
                    for row, seal in one.rows[start : start + size]
                    if self._seals.get(row) == seal and not self.state.has(row, seal)
                )
                if keys:
                    yield Job(number, keys, tuple(self._shown[row].row for row, _ in keys))

    def _price(self, batched: bool) -> Price | None:
        return self._terms.price.halved() if batched and self._terms.price else self._terms.price

    def dry_run(self, judge: Judge, withheld: int) -> DryRun:
        plan, terms, price = self.state.plan, self._terms, self._price(self._terms.batch_api)
        # The hash covers the whole pass, so that a run which was stopped can go on under the same one.
        empty = questions.request(plan.definition, ())
        digest = sha256(encode((plan.definition, empty, terms.base_url, terms.batch_api, terms.batch_size)))
        for item in self._items:
            digest.update(encode(blind(item, plan.definition).row))
        first, count, likely, worst = None, 0, 0.0, 0.0
        for job in self._jobs():
            request = questions.request(plan.definition, job.rows)
            first, count = first or judge.body(request), count + 1
            if price:
                likely, worst = likely + likely_cost(request, len(job.rows), price), worst + worst_cost(request, price)
        return DryRun(
            plan.name,
            len(self._shown),
            count,
            sum(shown.shortened for shown in self._shown.values()),
            sum(shown.masked for shown in self._shown.values()),
            withheld,
            likely if price else None,
            worst if price else None,
            first,
            digest.hexdigest()[:16],
        )

    def run(
        self,
        judge: Judge,
        budget: Budget,
        inputs: Mapping[str, str],
        advance: Callable[[int], None],
        tell: Callable[[str], None],
    ) -> None:
        terms, definition = self._terms, self.state.plan.definition
        with journal.opened(self._store, self.state, self._items, inputs) as opened:
            shape = msgspec.json.encode(questions.schema(definition.question)).decode()
            opened.write(
                Began(times.iso(times.now()), terms.spec, terms.base_url, questions.instructions(definition), shape)
            )

            def sitting(batched: bool) -> Sitting:
                return Sitting(opened, self._price(batched), budget, terms.attempts, advance)

            # What an earlier run submitted is paid for, whichever way this one asks.
            if isinstance(judge, BatchService):
                Batched(sitting(True), judge, tell).collect()
            current = sitting(terms.batch_api)
            current.queue.extend(self._jobs())
            if terms.batch_api and isinstance(judge, BatchService):
                Batched(current, judge, tell).run()
            else:
                ask_live(current, judge, 1 if definition.screening else terms.concurrency or judge.concurrency, tell)
