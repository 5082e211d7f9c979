"""Plan what a pass still has to ask, and ask it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from frozen import times
from frozen.errors import InputError
from frozen.passes import Round
from frozen.records import encode
from judging.batches import Batch, ContextWatch, RequestBuilder
from judging.blind import BlindCatalogue, BlindCatalogues, Item, blind
from judging.costs import NOMINAL_PRICE, Budget, Price, likely_cost, with_retries, worst_cost
from judging.journal import READING, Began, PassState, Recorder
from judging.judges.interface import BatchService, Judge
from judging.scheduler import Feedback, RunLimits, Scheduler
from judging.sending import ProviderBatches, ask_live
from judging.shuffle import shuffled

_Key = tuple[str, str]
"""A row's id and seal."""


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
    context: int | None = None

    def price_for(self, *, batch_api: bool) -> Price | None:
        return self.price.halved() if batch_api and self.price else self.price


@dataclass(frozen=True)
class DryRun:
    """What one pass would send."""

    name: str
    """The pass."""
    rows: int
    """Rows that have no verdict yet."""
    requests: int
    """If every reply is usable."""
    shortened: int
    """Rows with a text that is cut."""
    masked: int
    """Rows with a secret that is masked."""
    withheld: int
    """Rows that are sensitive, and are not sent."""
    likely_cost: float | None
    """In dollars, with an assumed amount of thinking. None where the price is not known."""
    worst_cost: float | None
    """In dollars, retries included. The run stops before it could spend more."""
    request: dict[str, Any] | None
    """The first request, exactly as it would be sent."""
    hash: str
    """For `JudgeOptions.plan`."""
    why_withheld: dict[str, int] = field(default_factory=dict)
    """Each reason for which rows are withheld, with their number."""


class CostEstimate(NamedTuple):
    """What the planned requests come to. Without a price, the costs are in units of the nominal one."""

    requests: int
    likely: float
    worst: float


class Asking:
    """The requests that a pass still needs. Planning them sends nothing and writes nothing."""

    def __init__(self, state: PassState, items: Sequence[Item], terms: Terms) -> None:
        self.state, self._items, self._terms = state, items, terms
        self._definition = state.plan.definition
        self._builder = RequestBuilder(self._definition, terms.context)
        self._catalogues = BlindCatalogues()
        self._catalogue_by_row = {
            item.id: self._catalogues.of(item) for item in items if self._definition.question.has_catalogue
        }
        self.catalogues = list(dict.fromkeys(filter(None, map(self._catalogue_of, self.lacking()))))
        """Those that will be sent."""
        self._check_context()
        self._shortened, self._masked = set[str](), set[str]()
        self._batches = self._plan()

    def lacking(self) -> list[Item]:
        return [item for item in self._items if not self.state.has(item.id, item.seal)]

    def submitted_rows(self) -> int:
        """Rows that wait in a provider batch which an earlier run did not collect."""
        numbers = (number for submission in self.state.outstanding() for number in submission.numbers)
        return sum(len(asked.keys) for number in numbers if (asked := self.state.unanswered.get(number)))

    def _catalogue_of(self, item: Item) -> BlindCatalogue | None:
        return self._catalogue_by_row.get(item.id)

    def _check_context(self) -> None:
        needed = max(map(self._builder.least_context, [None, *self.catalogues]))
        if self._terms.context and needed > self._terms.context:
            raise InputError(
                f"A request needs about {needed:,} tokens before its first row, and judge.context is "
                f"{self._terms.context:,}. Give the judge a larger context"
                + (", or leave entries out with catalogue.exclude or rules.exclude." if self.catalogues else ".")
            )

    def _open_rounds(self) -> Iterator[tuple[int, Round]]:
        """The rounds that can be continued: their batch size and their catalogues are today's."""
        today = {catalogue.key for catalogue in self._catalogue_by_row.values()}
        for number, round_ in enumerate(self.state.plan.rounds, 1):
            catalogues = self.state.catalogues_by_round.get(number, ())
            if round_.batch_size == self._terms.batch_size and today.issuperset(catalogues):
                yield number, round_

    def _plan(self) -> list[Batch]:
        """Go on with the open rounds, and add one for the rows that are in none."""
        unplanned, batches = {item.id: item for item in self.lacking()}, list[Batch]()
        for number, round_ in self._open_rounds():
            batches += self._take(number, round_.rows, unplanned)
        if unplanned:
            plan, order = self.state.plan, shuffled(unplanned, self._definition.seed, self._definition.purpose)
            keys = tuple((row, unplanned[row].seal) for row in order)
            batches += self._take(len(plan.rounds) + 1, keys, unplanned)
            shortened, masked = (tuple(filter(rows.__contains__, order)) for rows in (self._shortened, self._masked))
            added = Round(times.iso(times.now()), self._terms.batch_size, keys, shortened, masked)
            self.state.plan = replace(plan, rounds=(*plan.rounds, added))
        return batches

    def _take(self, number: int, keys: Sequence[_Key], unplanned: dict[str, Item]) -> Iterator[Batch]:
        """A round's batches, less the rows that have a verdict or have changed. The rest leave `unplanned`."""
        for run in self._runs(keys):
            wanted = tuple(key for key in run if (item := unplanned.get(key[0])) and item.seal == key[1])
            if not (items := [unplanned.pop(row) for row, _ in wanted]):
                continue
            shown = [blind(item, self._definition) for item in items]
            self._shortened.update(item.id for item, row in zip(items, shown, strict=True) if row.shortened)
            self._masked.update(item.id for item, row in zip(items, shown, strict=True) if row.masked)
            catalogue = self._catalogue_of(items[0])
            in_force = tuple(map(self._catalogues.in_force, items)) if catalogue else ()
            yield from self._builder.fitted(Batch(number, wanted, tuple(row.row for row in shown), catalogue, in_force))

    def _runs(self, keys: Sequence[_Key]) -> list[list[_Key]]:
        """Consecutive runs of the shuffled order, among the rows of one catalogue, in the order in which they begin."""
        runs, filling = list[list[_Key]](), dict[BlindCatalogue | None, list[_Key]]()
        for key in keys:
            catalogue = self._catalogue_by_row.get(key[0])
            if catalogue not in filling or len(filling[catalogue]) == self._terms.batch_size:
                filling[catalogue] = []
                runs.append(filling[catalogue])
            filling[catalogue].append(key)
        return runs

    @cached_property
    def estimate(self) -> CostEstimate:
        price = self._terms.price_for(batch_api=self._terms.batch_api) or NOMINAL_PRICE
        likely, worst, sent = 0.0, list[float](), set[BlindCatalogue | None]()
        for batch in self._batches:
            request = self._builder.request(batch)
            # The requests of a provider batch run side by side, so the cache cannot be counted on.
            cached = batch.catalogue in sent and not self._terms.batch_api
            likely += likely_cost(request, len(batch.rows), self._definition.question, price, cached=cached)
            worst.append(worst_cost(request, price))
            sent.add(batch.catalogue)
        return CostEstimate(len(worst), likely, with_retries(worst))

    def plan_hash(self) -> str:
        """It covers the whole pass, so that a run which was stopped can go on under the same hash."""
        terms = self._terms
        digest = sha256(
            encode((self._definition, self._builder.empty, terms.base_url, terms.batch_api, terms.batch_size))
        )
        for item in self._items:
            digest.update(encode(blind(item, self._definition).row))
            if catalogue := self._catalogue_of(item):
                digest.update(catalogue.key.encode())
        if terms.context:
            digest.update(encode(terms.context))
        return digest.hexdigest()[:16]

    def dry_run(self, judge: Judge, why_withheld: dict[str, int]) -> DryRun:
        estimate, priced = self.estimate, self._terms.price is not None
        return DryRun(
            name=self.state.plan.name,
            rows=sum(len(batch.rows) for batch in self._batches),
            requests=estimate.requests,
            shortened=len(self._shortened),
            masked=len(self._masked),
            withheld=sum(why_withheld.values()),
            likely_cost=estimate.likely if priced else None,
            worst_cost=estimate.worst if priced else None,
            request=judge.body(self._builder.request(self._batches[0])) if self._batches else None,
            hash=self.plan_hash(),
            why_withheld=why_withheld,
        )

    def run(self, judge: Judge, recorder: Recorder, budget: Budget, feedback: Feedback) -> None:
        """Send the planned requests, and repeat those that fail, within `budget` and the estimate's worst case."""
        terms, shared = self._terms, self._builder.empty
        limits = RunLimits(terms.attempts, budget, Budget(self.estimate.worst))
        watch = ContextWatch(terms.context, may_cut=judge.may_cut_prompts)
        schema = msgspec.json.encode(shared.schema).decode()
        recorder.write(
            Began(times.iso(times.now()), terms.spec, terms.base_url, shared.system, schema, READING, judge.url())
        )

        def scheduler(*, batch_api: bool) -> Scheduler:
            return Scheduler(recorder, watch, terms.price_for(batch_api=batch_api), limits, feedback)

        # What an earlier run submitted is paid for, whichever way this one asks.
        if isinstance(judge, BatchService) and self.state.outstanding():
            ProviderBatches(scheduler(batch_api=True), judge).collect()
            self._batches = self._plan()
        current = scheduler(batch_api=terms.batch_api)
        current.add(self._batches)
        self._batches = []  # Each batch's text is then freed as its verdicts come.
        if terms.batch_api and isinstance(judge, BatchService):
            ProviderBatches(current, judge).run()
        else:
            ask_live(current, judge, 1 if judge.screening else terms.concurrency or judge.concurrency)
