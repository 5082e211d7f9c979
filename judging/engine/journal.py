"""Opening a pass for writing, and recording it in the ledger however the sitting ends."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from frozen import passes
from frozen.draws import DRAWS
from frozen.files import Journal
from frozen.ledger import Stored
from frozen.passes import EXCHANGES, PLAN, Definition, Pass, Plan
from frozen.records import FORMAT, encode, encode_lines
from frozen.store import Store, measure
from judging.blind import Item
from judging.engine.exchanges import Exchange, Replay, replay


def plan_for(definition: Definition, existing: Sequence[Pass]) -> Plan:
    """The plan of the pass with exactly this definition, or an empty one under a new name."""
    for one in existing:
        if one.definition == definition:
            return one.plan
    taken = {one.name.casefold() for one in existing} | {DRAWS.rpartition("/")[2]}
    question = definition.question.name
    if definition.imported:
        stem = definition.judge if question == passes.RELEVANCE else f"{question}-{definition.judge}"
    else:
        stem = f"{definition.repeats}-rejudge" if definition.repeats else question
    numbered = (f"{stem}-{number}" for number in range(1 if stem == question else 2, len(taken) + 3))
    names = numbered if stem == question else iter((stem, *numbered))
    return Plan(FORMAT, next(name for name in names if name.casefold() not in taken), definition)


class Book:
    """Writes each record to the journal and only then lets it change the state of the pass."""

    def __init__(self, journal: Journal, state: Replay) -> None:
        self.state = state
        self._journal = journal

    def write(self, *records: Exchange, sync: bool = True) -> list[str | None]:
        self._journal.append(*records, sync=sync)
        return [self.state.feed(record) for record in records]


@contextmanager
def opened(store: Store, state: Replay, wanted: Sequence[Item], inputs: Mapping[str, str]) -> Iterator[Book]:
    """`wanted` are the rows that make the pass a finished one."""
    journal = passes.path(state.plan.name, EXCHANGES)
    store.commit("plan", state.plan.name, files=_plan_file(state.plan), inputs=inputs, appending=[journal])
    try:
        with Journal(store.root / journal) as file:
            yield Book(file, state)
    except BaseException:
        # A second failure, as on a full disk, must not hide the first. The next command records the journal.
        with suppress(OSError):
            close(store, state.plan, wanted)
        raise
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def close(store: Store, plan: Plan, wanted: Sequence[Item]) -> None:
    """Record a sitting that was interrupted. That can fall between a write and its effect, so the journal is read."""
    journal, state = passes.path(plan.name, EXCHANGES), replay(store, plan)
    with Journal(store.root / journal):  # Opening it drops a torn last line.
        pass
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def add_at_once(
    store: Store, state: Replay, records: Sequence[Exchange], wanted: Sequence[Item], inputs: Mapping[str, str]
) -> None:
    """Store all the records, or after a crash none of them."""
    journal = passes.path(state.plan.name, EXCHANGES)
    grown = store.read(journal) + encode_lines(records)
    for record in records:
        state.feed(record)
    _record(store, state, wanted, {journal: grown, **_plan_file(state.plan)}, inputs)


def _plan_file(plan: Plan) -> dict[str, bytes]:
    return {passes.path(plan.name, PLAN): encode(plan) + b"\n"}


def _record(
    store: Store,
    state: Replay,
    wanted: Sequence[Item],
    files: Mapping[str, bytes | Stored],
    inputs: Mapping[str, str] = {},
) -> None:
    finished = all(state.has(item.id, item.seal) or item.id in state.exhausted for item in wanted)
    store.commit(
        "label" if state.plan.definition.imported else "judge",
        state.plan.name,
        files={**state.files(), **files},
        inputs=inputs,
        facts={"verdicts": len(state.verdicts), "finished": finished and bool(state.verdicts)},
    )
