"""Where every row went: from the log into the counts, and then through the funnel. And which link loses most."""

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import TypeVar

from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.design import ALL
from reports import measures
from reports.estimates.estimator import Measurer
from reports.estimates.tables import Tables
from reports.measures import FUNNEL_ENDS, FUNNEL_LINKS
from reports.results import ENOUGH_SESSIONS, FEWEST_SESSIONS, Estimate, Funnel, Link, Ranking, Results, Step, Unranked
from reports.stats.counts import Bools

_Name = TypeVar("_Name", bound=str)

_ACCOUNTED = {
    "machine": "machine",
    "withheld": "withheld",
    "unjudged": "not judged",
    "undelivered": "undelivered",
    "unknown": "unknown(any_opened)",
    "relevant_opened": "relevant and any_opened",
    "relevant_unopened": "relevant",
    "irrelevant_opened": "any_opened",
    "irrelevant_unopened": "irrelevant",
}
"""Where a row inside a window ends in the accounts: at the first of these that holds."""


def _first_that_holds(tables: Tables, conditions: Mapping[_Name, str]) -> dict[_Name, Bools]:
    """For each condition, the rows for which it holds and no earlier one does."""
    ends, left = {}, tables.every
    for name, condition in conditions.items():
        holds = tables.where(condition)
        ends[name], left = left & holds, left & ~holds
    return ends


def _frozen_ids(data: Dataset, *, excluded: bool) -> set[str]:
    chosen = (snapshot for snapshot in data.snapshots if (snapshot.name in data.design.exclude) == excluded)
    return {row for snapshot in chosen for row in snapshot.ids()}


def accounting(tables: Tables) -> dict[str, int]:
    """How many rows were logged or rebuilt, and where each of them ended."""
    data = tables.data
    summaries = [snapshot.summary for snapshot in data.snapshots]
    included = _frozen_ids(data, excluded=False)
    excluded = _frozen_ids(data, excluded=True) - included
    ends = {
        "logged": sum(summary.log.rows for summary in summaries),
        "rebuilt": sum(summary.rebuilt for summary in summaries),
        "without_notes": sum(summary.log.without_notes for summary in summaries),
        "skipped": sum(summary.log.skipped for summary in summaries),
        "torn": sum(summary.log.torn for summary in summaries),
        "excluded": len(excluded),
        "repeated": sum(summary.log.firings + summary.rebuilt for summary in summaries) - len(included) - len(excluded),
        "superseded": len(included) - len(data.rows),
        "outside": len(data.rows) - len(tables.stored),
    }
    return ends | {end: int(rows.sum()) for end, rows in _first_that_holds(tables, _ACCOUNTED).items()}


def reads(tables: Tables) -> dict[str, int]:
    """One read can credit several firings, so the two are counted apart."""
    counted = tables.where("human and not undelivered and any_opened")
    credited = compress(zip(tables.stored, tables.outcomes, strict=True), counted)
    return {
        "firings_credited": int(counted.sum()),
        "reads": len({(row.session, read) for row, outcome in credited for read in outcome.reads}),
    }


def funnels(measurer: Measurer) -> Iterator[Funnel]:
    tables = measurer.tables
    on_the_way = {"machine", "applied", *(end for link in tables.kind.links for end in FUNNEL_LINKS[link])}
    ends = _first_that_holds(tables, {end: FUNNEL_ENDS[end] for end in FUNNEL_ENDS if end in on_the_way})
    unobserved = tables.where("human and not holdout and unknown(delivered)")
    for window, rows in tables.windows.items():
        counts = dict.fromkeys(FUNNEL_ENDS, 0) | {end: int((ended & rows).sum()) for end, ended in ends.items()}
        entered, steps = int(rows.sum()) - counts["machine"], []
        for link, measure in zip(tables.kind.links, measures.funnel_measures(tables.kind), strict=True):
            *unknown, lost_as = FUNNEL_LINKS[link]
            set_aside, lost = {end: counts[end] for end in unknown}, counts[lost_as]
            passed = entered - lost - sum(set_aside.values())
            assumed = int((rows & unobserved).sum()) if link == "delivered" else 0
            nothing_observed = assumed > 0 and assumed == passed + lost
            rate = measurer.judged(measure, window, ~tables.every if nothing_observed else rows)
            steps.append(
                Step(
                    link=link,
                    entered=entered,
                    passed=passed,
                    lost=lost,
                    lost_as=lost_as,
                    set_aside=set_aside,
                    assumed=assumed,
                    rate=replace(rate, missing=0, bounds=None) if link == "delivered" else rate,
                )
            )
            entered = passed
        yield Funnel(window=window, firings=int(rows.sum()), ends=counts, steps=steps)


def focus(tables: Tables) -> str:
    """The last window with enough sessions whose outcomes are known, so that a small one cannot take the headline."""
    sessions = {name: tables.sessions_in(tables.windows[name] & tables.traced) for name in tables.named_windows}
    if enough := [name for name, count in sessions.items() if count >= ENOUGH_SESSIONS]:
        return enough[-1]
    observed = [name for name, count in sessions.items() if count]
    pooling_adds_nothing = len(observed) == 1 or (tables.pooled.source is None and tables.judgement.source is not None)
    return max(reversed(observed), key=sessions.__getitem__, default=ALL) if pooling_adds_nothing else ALL


def rank(results: Results) -> tuple[Link | None, Ranking]:
    window = results.setting.focus
    links = _measured_links(results, window)
    lowest = min(links, key=lambda link: links[link].value or 0.0, default=None)
    rivals = [link for link in links if lowest and link != lowest and _may_be_below(links[link], links[lowest])]
    # A corrected rate counts only the sessions with labels, and it rests on the judged rate's sessions as well.
    judged = lowest and results.find(measures.uncorrected(links[lowest].id), window)
    sessions = judged.sessions if judged else links[lowest].sessions if lowest else 0
    verdicts = results.find(measures.kind_of(results.setting).relevant, window)
    unranked: Unranked | None = None
    if verdicts is None or not verdicts.n:
        unranked = "unjudged"
    elif lowest is None or ("seen" not in links and verdicts.k):
        unranked = "seen_unknown" if verdicts.k else "no_loss"
    elif sessions < (ENOUGH_SESSIONS if rivals else FEWEST_SESSIONS):
        unranked = "few_sessions"
    elif links[lowest].value == 1:
        unranked = "no_loss"
    ranking = Ranking(
        window=window, links=links, unranked=unranked, rivals=rivals, sessions=sessions, sessions_wanted=ENOUGH_SESSIONS
    )
    return None if unranked else lowest, ranking


def _measured_links(results: Results, window: str) -> dict[Link, Estimate]:
    kind = measures.kind_of(results.setting)
    links: dict[Link, Estimate | None] = {}
    # Where nothing is delivered, as in a catalogue, a prompt that needs no note is no loss.
    if "delivered" in kind.links:
        # A log can show a failed delivery where no transcript shows a good one, so `delivered` itself can be far too
        # low. The funnel's rate counts only known failures as lost.
        funnel = next(funnel for funnel in results.funnels if funnel.window == window)
        links = {"delivered": funnel.steps[0].rate, "relevant": results.best(kind.relevant, window)}
    links["seen"] = results.best(kind.seen, window)
    links["applied"] = results.best(measures.APPLIED_SEEN, window)
    return {link: estimate for link, estimate in links.items() if estimate and estimate.value is not None}


def _may_be_below(other: Estimate, lowest: Estimate) -> bool:
    return other.low is None or lowest.high is None or other.low <= lowest.high
