"""Checks the requests in a journal against the rows that are frozen."""

from collections.abc import Sequence

from msgspec.structs import replace

from frozen.passes import Definition, Plan
from frozen.store import Files
from judging.blind import BlindCatalogues, BlindRow, Item, blind, short_names
from judging.engine.exchanges import Asked, PassState, read_exchanges


def altered_rows(files: Files, plan: Plan, items: Sequence[Item]) -> tuple[int, PassState]:
    """How many rows were not sent as they are frozen, and the journal's replay.

    A row whose seal has changed since it was sent is passed over, for its verdict no longer counts.
    """
    state, catalogues, altered = PassState(plan), BlindCatalogues(), 0
    frozen = {(item.id, item.seal): item for item in items}
    checked: dict[tuple[str, str, int], bool] = {}
    for record in read_exchanges(files, plan.name):
        state.feed(record)
        if not isinstance(record, Asked):
            continue
        for place, (key, sent) in enumerate(zip(record.keys, record.rows, strict=False)):
            if (item := frozen.get(key)) is None:
                continue
            intact = _shown_as_frozen(sent, item, plan.definition)
            if intact and plan.definition.question.has_catalogue:
                offer = record.catalogue or "", "".join(record.in_force[place : place + 1]), id(item.notes)
                if offer not in checked:
                    checked[offer] = _offered_as_frozen(state, *offer[:2], item, catalogues)
                intact = checked[offer]
            altered += not intact
    return altered, state


def _shown_as_frozen(sent: BlindRow, item: Item, definition: Definition) -> bool:
    row = blind(item, definition).row
    return sent == row or (row.notes is not None and sent == replace(row, notes=short_names(item.notes, telling=False)))


def _offered_as_frozen(
    state: PassState, catalogue: str, in_force: str, item: Item, catalogues: BlindCatalogues
) -> bool:
    """Whether the names that the judge could choose stood for the row's notes.

    Descriptions are not compared, nor entries out of force: later snapshots change both, and the verdict stands.
    """
    entries, positions = state.catalogues.get(catalogue), state.in_force.get(in_force)
    if entries is None or positions is None or len(entries) != len(positions):
        return False
    today = catalogues.of(item)
    pairs = zip(today.entries, catalogues.in_force(item).positions, strict=True)
    wanted = {position: _file_name(entry.name) for entry, position in pairs if position is not None}
    pairs = zip(entries, positions, strict=True)
    return wanted == {position: _file_name(entry.name) for entry, position in pairs if position is not None}


def _file_name(name: str) -> str:
    """A name gains a folder when a later entry has the same file name, so folders are not compared."""
    return name.rpartition("/")[2]
