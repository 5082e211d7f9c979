"""Caveats on the rows: what was frozen, and what the transcripts show of it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from frozen.design import ALL
from frozen.outcomes import join_facts
from frozen.snapshots import problems_of
from reports.estimates.frame import Frame, column
from reports.results import Caveat, Results
from reports.results.estimate import ENOUGH_SESSIONS
from reports.stats.counts import Bools


def _counting(code: str, rows: Bools, *, owed: bool = False) -> Iterator[Caveat]:
    if count := int(rows.sum()):
        yield Caveat(code=code, owed=owed, numbers={"rows": count})


def of_synthetic_data(frame: Frame) -> Iterator[Caveat]:
    if frame.design.synthetic:
        yield Caveat(code="synthetic")


def of_outcomes(frame: Frame, results: Results) -> Iterator[Caveat]:
    human, outcomes = frame.human, frame.outcomes
    reasons = (outcome.unknown for outcome, counted in zip(outcomes, human, strict=True) if counted)
    if unknown := Counter(reason for reason in reasons if reason):
        yield Caveat(code="unknown", numbers={reason: unknown[reason] for reason in sorted(unknown)})
    yield from _counting("undelivered", human & frame.undelivered)
    unopened = human & frame.known & ~frame.opened & ~frame.undelivered
    yield from _counting("damaged", unopened & column(outcome.damaged for outcome in outcomes))
    yield from _counting("running", unopened & column(outcome.running for outcome in outcomes))
    yield from _counting("vague_glob", unopened & column(outcome.vague_glob for outcome in outcomes))
    yield from _counting("off_clock", human & column(outcome.off_clock for outcome in outcomes), owed=True)
    if results.experiments:
        yield Caveat(code="arms_pooled")
    if 0 < (sessions := frame.sessions_in(human & frame.known & ~frame.undelivered)) < ENOUGH_SESSIONS:
        yield Caveat(code="few_sessions", numbers={"sessions": sessions, "wanted": ENOUGH_SESSIONS})


def of_seen(frame: Frame) -> Iterator[Caveat]:
    yield from _counting("seen_unknown", frame.human & frame.known & ~frame.seen_known & ~frame.undelivered, owed=True)
    facts = join_facts(frame.data.entries)
    if facts and facts.change:
        yield Caveat(code="rejoined", numbers=asdict(facts.change))


def of_the_catalogue(results: Results) -> Iterator[Caveat]:
    if catalogue := results.catalogue:
        if catalogue.without_notes or catalogue.unknown:
            numbers: dict[str, float] = {"without_notes": catalogue.without_notes, **catalogue.unknown}
            yield Caveat(code="catalogue_unknown", owed=True, numbers=numbers)
        if catalogue.supplied:
            yield Caveat(code="notes_supplied", numbers={"prompts": max(catalogue.supplied.values())})
        yield Caveat(code="prompt_alone")


def of_snapshots(frame: Frame) -> Iterator[Caveat]:
    for snapshot in frame.snapshots:
        if problems := problems_of(snapshot.summary):
            yield Caveat(code=f"input:{snapshot.name}", numbers=dict(problems))


def without_repeats(of_each_snapshot: Iterable[Caveat]) -> list[Caveat]:
    """A daily freeze meets the same broken line every day, so a later caveat that covers an earlier one replaces it."""
    standing: list[Caveat] = []
    for later in of_each_snapshot:
        standing = [old for old in standing if any(n > later.numbers.get(code, 0) for code, n in old.numbers.items())]
        standing.append(later)
    return standing


def of_input(frame: Frame, results: Results, of_each_snapshot: Iterable[Caveat]) -> Iterator[Caveat]:
    if without := [rate.window for rate in results.estimates if rate.id == "machine" and rate.n and not rate.k]:
        yield Caveat(code="no_machine", names={"windows": [window for window in without if window != ALL]})
    yield from _counting("cut", column(row.cut for row in frame.rows))
    yield from _counting("lookalikes", column(row.lookalike for row in frame.data.rows), owed=True)
    if outside := results.accounting["outside"]:
        yield Caveat(code="outside", numbers={"rows": outside})
    if frame.design.exclude:
        yield Caveat(code="excluded", names={"snapshots": list(frame.design.exclude)})
    yield from of_each_snapshot
    if late := [change.key for change in results.changes if change.after_verdicts or change.after_outcomes]:
        yield Caveat(code="changed", names={"keys": list(dict.fromkeys(late))})
