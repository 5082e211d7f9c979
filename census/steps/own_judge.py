"""The user's own client, or their key, as the judge of the sessions that it ran: no text reaches a new company."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace as changed
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from census.inputs.choices import Choices, read_choices
from census.options import JudgeOptions
from census.population.items import applicable
from census.population.state import State
from census.steps.judge import definition_of
from census.steps.judge_plan import MOST_ROWS_WITH_WORK, PlannedPass
from frozen.passes import RELEVANCE
from frozen.store import Store
from joins.clients.interface import Client
from joins.clients.registry import CLIENTS
from judging.costs import PRICES
from judging.judges.registry import ready_remote_specs

if TYPE_CHECKING:
    from census.study import Study

PROMPTS_AT_A_TIME = 300
_TOKENS_WITH_WORK = 25_000, 1_500
"""In and out, for one request that holds the agent's work. They are about the mean on real sessions."""


class JudgeOffer(NamedTuple):
    spec: str
    client: Client
    since: int
    """When the oldest of the sessions began that it would be given. Zero for all of them."""
    prompts: int
    of_prompts: int
    requests: int
    """With those of the sample that is judged again."""
    cost: float | None
    further_requests: int
    """About how many the questions on the agent's work would add."""
    further_cost: float | None


def judge_offers(study: "Study", options: JudgeOptions) -> list[JudgeOffer]:
    """Nothing is sent or run to find them."""
    return sorted(_offers(study.state(), Store(study.path), options), key=lambda offer: -offer.of_prompts)


def _offers(state: State, store: Store, options: JudgeOptions) -> Iterator[JudgeOffer]:
    catalogues, question, ready = state.population.catalogues, state.question(RELEVANCE), ready_remote_specs()
    rows = {row.id: row for row in state.population.counted}
    items = [item for item in applicable(state, question).items if item.id not in state.population.sensitive]
    store.load()
    for client in CLIENTS.values():
        own = [item for item in items if catalogues.clients[catalogues.of(rows[item.id])] is client]
        since = _start_of_newest(Counter(catalogues.lasted[rows[item.id].session][0] for item in own))
        newest = [item for item in own if catalogues.lasted[rows[item.id].session][0] >= since]
        for spec in (spec for spec in ready if own and spec.partition(":")[0] in client.judges):
            plan = PlannedPass(
                state, store, changed(options, judge=spec), definition_of(state, question), newest
            ).dry_run()
            with_check = 1 + min(plan.rows, state.protocol.judge.sample) / plan.rows
            cost = plan.likely_cost and plan.likely_cost * with_check
            further = ceil(3 * plan.rows * with_check / MOST_ROWS_WITH_WORK)
            price = PRICES.get(spec)
            further_cost = price and further * price.of(*_TOKENS_WITH_WORK, cache_adjustment=0)
            requests = ceil(plan.requests * with_check)
            yield JudgeOffer(spec, client, since, plan.rows, len(own), requests, cost, further, further_cost)


def _start_of_newest(prompts_by_start: Counter[int]) -> int:
    """The start of the session with which the newest ones hold enough prompts. Zero where that takes them all."""
    held = 0
    for start in sorted(prompts_by_start, reverse=True)[:-1]:
        if (held := held + prompts_by_start[start]) >= PROMPTS_AT_A_TIME:
            return start
    return 0


def _choices(root: Path) -> Choices:
    return read_choices(root, ())


def has_answered(root: Path) -> bool:
    return _choices(root).judge is not None


def decline(root: Path) -> None:
    replace(_choices(root), judge="").save(root)


def choose(root: Path, offer: JudgeOffer) -> None:
    replace(_choices(root), judge=offer.spec, client=offer.client.id, since=offer.since).save(root)


def take_all(root: Path) -> None:
    """Let the judge have every session, of whichever client and age."""
    replace(_choices(root), client="", since=0).save(root)


def other_clients(ids: Iterable[str], spec: str) -> list[str]:
    """The titles of those clients that are not of this judge's company."""
    return sorted(CLIENTS[id].title for id in ids if spec.partition(":")[0] not in CLIENTS[id].judges)


def has_older(root: Path) -> bool:
    return bool(_choices(root).since)


def take_older(study: "Study") -> None:
    """Let the judge have the next sessions too, going back in time."""
    choices, population = _choices(study.path), study.state().population
    catalogues = population.catalogues
    own = (row for row in population.counted if catalogues.clients[catalogues.of(row)].id == choices.client)
    starts = Counter(start for row in own if (start := catalogues.lasted[row.session][0]) < choices.since)
    replace(choices, since=_start_of_newest(starts)).save(study.path)
