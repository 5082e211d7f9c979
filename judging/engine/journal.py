"""Opening a pass for writing, and recording it in the ledger however the run ends."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from frozen import passes
from frozen.draws import DRAWS
from frozen.files import Journal
from frozen.ledger import EntryKind, Stored
from frozen.passes import EXCHANGES, PLAN, Definition, Pass, Plan
from frozen.records import FORMAT, encode, encode_lines
from frozen.store import Store, measure
from judging.blind import Item
from judging.engine.exchanges import Exchange, PassState, replay


def plan_for(definition: Definition, existing: Sequence[Pass]) -> Plan:
    """The plan of the pass with exactly this definition, or an empty one under a new name.

    `existing` must hold the passes and the trials, since both have their folders in one place.
    """
    for pass_ in existing:
        if pass_.definition == definition:
            return pass_.plan
    taken = {pass_.name.casefold() for pass_ in existing} | {DRAWS.rpartition("/")[2]}
    question = definition.question.name
    if definition.trial:
        stem = f"trial-{definition.judge}" if definition.imported else "trial"
    elif definition.imported:
        stem = definition.judge if question == passes.RELEVANCE else f"{question}-{definition.judge}"
    else:
        stem = f"{definition.repeats}-rejudge" if definition.repeats else question
    first = f"{stem}-1" if stem in (question, "trial") else stem
    names = (first, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
    return Plan(FORMAT, next(name for name in names if name.casefold() not in taken), definition)


class Recorder:
    """Writes each record to the journal and only then lets it change the state of the pass."""

    def __init__(self, journal: Journal, state: PassState) -> None:
        self.state = state
        self._journal = journal

    def write(self, *records: Exchange, sync: bool = True) -> list[str | None]:
        self._journal.append(*records, sync=sync)
        return [self.state.feed(record) for record in records]


@contextmanager
def opened(store: Store, state: PassState, wanted: Sequence[Item], inputs: Mapping[str, str]) -> Iterator[Recorder]:
    """`wanted` are the rows that make the pass a finished one."""
    journal = passes.path(state.plan.name, EXCHANGES)
    step: EntryKind = "trial" if state.plan.definition.trial else "plan"
    store.commit(step, state.plan.name, files=_plan_file(state.plan), inputs=inputs, appending=[journal])
    try:
        with Journal(store.root / journal) as file:
            yield Recorder(file, state)
    except BaseException:
        # A second failure, as on a full disk, must not hide the first. The next command records the journal.
        with suppress(OSError):
            close(store, state.plan, wanted)
        raise
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def close(store: Store, plan: Plan, wanted: Sequence[Item]) -> None:
    """Record a run that was interrupted. That can fall between a write and its effect, so the journal is read."""
    journal, state = passes.path(plan.name, EXCHANGES), replay(store, plan)
    with Journal(store.root / journal):  # Opening it drops a torn last line.
        pass
    _record(store, state, wanted, {journal: measure(store.root / journal)})


def add_at_once(
    store: Store,
    state: PassState,
    records: Sequence[Exchange],
    wanted: Sequence[Item],
    inputs: Mapping[str, str],
    facts: Mapping[str, object] = {},
) -> None:
    """Store all the records, or after a crash none of them. `facts` go into the ledger's entry."""
    journal = passes.path(state.plan.name, EXCHANGES)
    grown = store.read(journal) + encode_lines(records)
    for record in records:
        state.feed(record)
    _record(store, state, wanted, {journal: grown, **_plan_file(state.plan)}, inputs, facts)


def _plan_file(plan: Plan) -> dict[str, bytes]:
    return {passes.path(plan.name, PLAN): encode(plan) + b"\n"}


def _record(
    store: Store,
    state: PassState,
    wanted: Sequence[Item],
    files: Mapping[str, bytes | Stored],
    inputs: Mapping[str, str] = {},
    facts: Mapping[str, object] = {},
) -> None:
    definition = state.plan.definition
    finished = all(state.has(item.id, item.seal) or item.id in state.given_up for item in wanted)
    store.commit(
        "trial" if definition.trial else "label" if definition.imported else "judge",
        state.plan.name,
        files={**state.files(), **files},
        inputs=inputs,
        facts={"verdicts": len(state.verdicts), "finished": finished and bool(state.verdicts), **facts},
    )
