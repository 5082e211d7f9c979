"""The rows behind the report's counts, as a person reads them on the page or in the terminal."""

from collections.abc import Mapping, Sequence
from datetime import datetime, tzinfo
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING

from census.population.items import applicable
from census.population.state import State
from census.steps.export import Exported, RowLookup
from frozen.design import ALL
from frozen.firings import Firing
from frozen.outcomes import SET_ASIDE_BECAUSE
from frozen.passes import APPLIED, RULES, part_id
from frozen.plain import printable
from judging.audit import read_explanations
from judging.secrets import masked
from reports.document import Behind, Card, NoteLine, Quote, RowsBehind
from reports.names import Miss
from reports.results import Results
from reports.sections.rows import sighting
from reports.selection import Selection

if TYPE_CHECKING:
    from reports.estimates.tables import View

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
    if why := (row.set_aside or {}).get(note):
        return f"not counted, since {SET_ASIDE_BECAUSE[why]}"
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
    elif row.unanswered:
        tags.append("got no answer")
    elif row.missed_notes is not None and row.relevant:
        tags += [f"missed {note}" for note in row.missed_notes] or ["nothing missed"]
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


def _limit(lists: Sequence[list[int]]) -> int:
    def fits(limit: int) -> bool:
        return len({place for places in lists for place in places[:limit]}) <= MOST_CARDS // 2

    return next(filter(fits, _LIMITS), _LIMITS[-1])


def rows_behind(state: State, view: "View", selections: Sequence[Selection]) -> RowsBehind:
    """`view` has the tables on which the report counted."""
    import numpy as np

    reader = RowLookup(state)
    counted, windows = reader.population.counted, reader.population.windows
    order = sorted(range(len(counted)), key=lambda at: (counted[at].time, counted[at].id), reverse=True)
    firings, place = [counted[at] for at in order], np.argsort(order)
    inside = cache(lambda window: np.array([window in (ALL, windows[firing.id]) for firing in counted], np.bool_))
    totals, newest = [], []
    for selection in selections:
        selected = view.selected(selection)
        places = np.sort(place[selected[inside(selection.window)[selected]]])
        totals.append(len(places))
        newest.append(places[:MOST_CARDS].tolist())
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
        [Behind(total, [number[at] for at in places]) for total, places in zip(totals, newest, strict=True)],
    )


_EXAMPLES = 3
_LONGEST_EXAMPLE = 240


def example_misses(state: State, results: Results, view: "View") -> dict[int, Miss]:
    """For each of the first notes to fix, its newest miss. One whose work departed from the note is preferred."""
    if results.catalogue is None or (judge := state.reported()) is None:
        return {}
    population, misses = state.population, view.pairs_where("needed and not seen")
    examples: dict[int, tuple[Firing, int, bool]] = {}
    for note in results.notes_in(results.setting.focus)[:_EXAMPLES]:
        own = misses.filter(note=note.number).select("row", "position", "departed").fill_null(False).rows()
        cases = ((population.counted[row], position, departed) for row, position, departed in own)
        if shown := [case for case in cases if case[0].id not in population.sensitive]:
            examples[note.number] = max(shown, key=lambda case: (case[2], case[0].time))
    rows, checker = {row.id for row, _, _ in examples.values()}, state.reported(APPLIED)
    said = read_explanations(state.files, judge.plan, rows) if rows else {}
    asked: Mapping[str, Sequence[int]] = {}
    if checker and any(departed for _, _, departed in examples.values()):
        said |= read_explanations(state.files, checker.plan, rows) if not checker.definition.imported else {}
        asked = applicable(state, checker.definition.question).positions

    def example(row: Firing, position: int, departed: bool) -> Miss:
        part = part_id(row.id, asked[row.id].index(position) + 1, len(asked[row.id])) if departed else ""
        if why := said.get(part):
            texts = [row.prompt, why.reason, why.note_quote, why.quote]
        else:
            texts = [row.prompt, said[row.id].reason if row.id in said else "", "", ""]
        return Miss(*(shorten_to_a_line(masked(text)) for text in texts))

    return {number: example(*case) for number, case in examples.items()}


def shorten_to_a_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_EXAMPLE else f"{line[:_LONGEST_EXAMPLE]}…"
