"""The rows that report.html holds behind its counts. It holds them all, unless the study is too large for a page."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress, islice

from census.population.state import State
from census.protocol.conditions import Condition, RowFacts
from census.steps.export import RowLookup
from census.steps.row_cards import card
from frozen.design import ALL
from frozen.firings import Firing
from reports.cards import Behind, RowsBehind
from reports.names import Names
from reports.selection import Selection

MOST_CARDS = 5_000
"""A page with this many stays within a few megabytes, and opens at once."""
_LIMITS = (MOST_CARDS, 1_000, 500, 200, 100, 50, 20, 10, 5, 2, 1)
"""The most rows for each count. The page takes the first of these at which they fit."""

_Alike = dict[tuple[str | None, RowFacts], list[int]]
"""For each window and set of facts, the rows that have them, as places in a list that has the newest first."""


def _positions(reader: RowLookup, firing: Firing) -> Iterable[int]:
    """Of a catalogue's hundreds of notes, only those to which something happened can be behind a count."""
    if firing.prompt_event is None:
        return range(len(firing.notes))
    verdict, outcome = reader.verdict(firing), reader.outcomes[firing.id]
    return {*((verdict and verdict.notes) or ()), *outcome.opened, *(outcome.seen or ()), *(outcome.named or ())}


def _index(reader: RowLookup, firings: Sequence[Firing], notes: set[str]) -> dict[str | None, _Alike]:
    """Under None the rows by their own facts, and under each of these notes by the facts of that note."""
    index: dict[str | None, _Alike] = defaultdict(lambda: defaultdict(list))
    for place, firing in enumerate(firings):
        names, window = reader.notes(firing), reader.population.windows[firing.id]
        subjects = {None: None} | {names[at]: at for at in _positions(reader, firing) if names[at] in notes}
        for subject, facts in zip(subjects, reader.facts(firing, subjects.values()), strict=True):
            index[subject][window, facts].append(place)
    return index


def _limit(lists: Sequence[list[int]]) -> int:
    def fits(limit: int) -> bool:
        return len({place for places in lists for place in places[:limit]}) <= MOST_CARDS // 2

    return next(filter(fits, _LIMITS), _LIMITS[-1])


def rows_behind(state: State, names: Names, selections: Sequence[Selection]) -> RowsBehind:
    reader = RowLookup(state)
    firings = sorted(reader.population.counted, key=lambda firing: (firing.time, firing.id), reverse=True)
    index = _index(reader, firings, {names.note(chosen.note) for chosen in selections if chosen.note is not None})
    condition = cache(lambda where: cache(Condition(where, RowFacts._fields).holds))

    def parts(chosen: Selection) -> list[list[int]]:
        alike = index[None if chosen.note is None else names.note(chosen.note)]
        lists = [
            places
            for (window, facts), places in alike.items()
            if chosen.window in (ALL, window) and condition(chosen.where)(facts)
        ]
        if chosen.rule is None:
            return lists
        name, broken = names.rule_names[chosen.rule], reader.broken_rules
        return [
            [place for place in places if any(rule.name == name for rule in broken.get(firings[place].id, ()))]
            for places in lists
        ]

    selected = list(map(parts, selections))
    newest = [list(islice(heapq.merge(*lists), MOST_CARDS)) for lists in selected]
    if len(firings) > MOST_CARDS:
        # The counts of single notes are many, and would crowd out the funnel's. Each kind has half of the room.
        kinds = [chosen.note is None for chosen in selections]
        limits = {kind: _limit(list(compress(newest, (own == kind for own in kinds)))) for kind in set(kinds)}
        newest = [places[: limits[kind]] for places, kind in zip(newest, kinds, strict=True)]
    held = sorted({place for places in newest for place in places})
    number = {place: at for at, place in enumerate(held)}
    rows, zone, catalogue = reader.exported([firings[place] for place in held]), state.protocol.zone, state.of_catalogue
    return RowsBehind(
        [card(row, zone, catalogue=catalogue) for row in rows],
        [
            Behind(sum(map(len, lists)), [number[place] for place in places])
            for lists, places in zip(selected, newest, strict=True)
        ],
    )
