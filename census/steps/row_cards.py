"""The rows behind the report's counts, as a person reads them on the page or in the terminal."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from functools import cache
from itertools import compress, islice

from census.population.state import State
from census.protocol.conditions import Condition, RowFacts
from census.steps.export import Exported, RowLookup
from frozen.design import ALL
from frozen.firings import Firing
from frozen.passes import RULES
from frozen.plain import printable
from judging.secrets import masked
from reports.document import Behind, Card, NoteLine, Quote, RowsBehind
from reports.names import Names
from reports.selection import Selection
from reports.text.sightings import sighting

_LONGEST_PROMPT = 1_200
_LONGEST_REASON = 600
_MOST_NOTES = 12
"""Past this many, as in a catalogue, a card lists only the notes that were relevant, named, opened or seen."""


def _shortened(text: str, most: int) -> str:
    """With secrets masked, and every control character spelt out apart from line breaks."""
    text = masked(text)
    shown = "\n".join(map(printable, text[:most].replace("\r\n", "\n").expandtabs(4).split("\n")))
    return shown if len(text) <= most else f"{shown}… [{len(text) - most:,} more characters]"


def _fate(row: Exported, note: str) -> str:
    """What became of one note's text."""
    ways = [sighting(way.route, way.seconds, subagent=way.subagent) for way in row.sightings or () if way.note == note]
    if ways:
        return "; ".join(ways)
    if row.opened_notes is None:
        return "not known whether it was seen"
    if note in row.opened_notes:
        return "opened"
    if row.seen_notes is None:
        return "not opened"
    return "seen" if note in row.seen_notes else "not seen"


def _tags(row: Exported, relevant: str) -> list[str]:
    verdicts = {
        None: "no verdict" if row.broken_rules is None else "no verdict on notes",
        True: relevant,
        False: f"nothing {relevant}",
    }
    tags = ["machine prompt" if row.machine else verdicts[row.relevant]]
    if row.delivered is False:
        tags.append("not delivered")
    if row.opened_notes is None:
        tags.append("outcome unknown")
    else:
        tags.append("opened" if row.opened_notes else "seen, not opened" if row.seen_notes else "nothing opened")
    answers = ((question, answer) for question, answer in row.answers.items() if question != RULES)
    tags += [f"{question}: {answer}" for question, answer in answers]
    if row.broken_rules:
        tags.append("broke a written rule")
    if row.arm:
        tags.append(f"{row.arm} arm")
    return list(map(printable, tags))


def card(row: Exported, zone: tzinfo, *, catalogue: bool) -> Card:
    relevant = "needed" if catalogue else "relevant"
    time = datetime.fromisoformat(row.time).astimezone(zone).strftime("%Y-%m-%d %H:%M")
    if row.sensitive:
        return Card(time, _tags(row, relevant), withheld=True)
    chosen, named = row.relevant_notes or [], row.named_notes or []
    involved = dict.fromkeys([*chosen, *named, *(row.opened_notes or ()), *(row.seen_notes or ())])
    listed = list(involved) if catalogue or len(row.notes) > _MOST_NOTES else row.notes

    def line(note: str) -> NoteLine:
        verdict = "" if row.relevant_notes is None else relevant if note in chosen else f"not {relevant}"
        return NoteLine(printable(note), verdict, ("named by the hook; " if note in named else "") + _fate(row, note))

    return Card(
        time,
        _tags(row, relevant),
        session=printable(row.session),
        prompt=_shortened(row.prompt, _LONGEST_PROMPT),
        notes=list(map(line, listed)),
        other_notes=0 if row.relevant is None else len(row.notes) - len(listed),
        reason=_shortened(row.reason or "", _LONGEST_REASON),
        broken=[
            Quote(_shortened(rule.text, _LONGEST_REASON), _shortened(rule.quote, _LONGEST_REASON))
            for rule in row.broken_rules or ()
        ],
        rules_reason=_shortened(row.rules_reason or "", _LONGEST_REASON) if row.broken_rules else "",
    )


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
