"""The rows behind the report's counts, as a person reads them on the page or in the terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace as changed
from datetime import datetime, tzinfo
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from census.population.state import State
from census.steps.export import Exported, RowLookup
from frozen.design import ALL
from frozen.firings import Firing
from frozen.outcomes import SET_ASIDE_BECAUSE
from frozen.passes import RULES
from frozen.plain import one_line, printable
from judging.secrets import masked_widely
from reports.document import Behind, Card, NoteLine, OwnView, Quote, RowsBehind
from reports.names import Miss, Names
from reports.results import Results
from reports.sections.rows import sighting
from reports.selection import EVERY_NOTE, Selection, all_of

if TYPE_CHECKING:
    from reports.estimates.view import View

_LONGEST_PROMPT = 1_200
_LONGEST_REASON = 600
_LONGEST_TEXT = 8_000
_MOST_NOTES = 12
"""Past this many, as in a catalogue, a card lists only the notes that were relevant, named, opened or seen."""


def _shortened(text: str, most: int) -> str:
    """With secrets masked, and every control character spelt out apart from line breaks."""
    text = masked_widely(text)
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


def _states(row: Exported, note: str) -> Iterator[str]:
    """Tags for what became of one note."""
    if row.opened_notes is None:
        yield "outcome unknown"
    elif note in (row.set_aside or ()):
        yield "not counted"
    elif note in row.opened_notes or note in (row.seen_notes or ()):
        yield "opened" if note in row.opened_notes else "seen, not opened"
    else:
        yield "missed" if note in (row.missed_notes or ()) else "not opened" if row.seen_notes is None else "not seen"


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
        verdict = "would do as well" if note in row.equal_notes else verdict
        fate = ("named by the hook; " if note in named else "") + _fate(row, note)
        departed = next((one for one in row.departures if one.note == note), None)
        quotes = (_shortened(text, _LONGEST_REASON) for text in ((departed.says, departed.work) if departed else ()))
        tags = [verdict, *_states(row, note), *["the work departed from it"] * bool(departed)]
        return NoteLine(printable(note), verdict, fate, list(filter(None, tags)), *quotes)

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


def rows_behind(state: State, view: "View", names: Names, selections: Sequence[Selection]) -> RowsBehind:
    """`view` has the tables on which the report counted."""
    import numpy as np

    reader = RowLookup(state)
    counted, windows = reader.population.counted, reader.population.windows
    order = sorted(range(len(counted)), key=lambda at: (counted[at].time, counted[at].id), reverse=True)
    firings, place = [counted[at] for at in order], np.argsort(order)
    inside = cache(lambda window: np.array([window in (ALL, windows[firing.id]) for firing in counted], np.bool_))
    own_views, whole, newest = _OwnViews(state, view, names), [], []
    for selection in selections:
        lines = view.selected(selection)
        numbers = lines["row"].to_numpy()
        kept = np.flatnonzero(inside(selection.window)[numbers])
        places = place[numbers[kept]]
        first = np.argsort(places, kind="stable")[:MOST_CARDS]
        of_any = EVERY_NOTE in (selection.note, selection.rule)
        subjects = lines["about"].gather(kept[first]).to_list() if of_any else []
        whole.append(Behind(len(kept), [], len(np.unique(places)), subjects, own_views.of(selection)))
        newest.append(places[first].tolist())
    if len(firings) > MOST_CARDS:
        # The counts of single notes are many, and would crowd out the funnel's. Each kind has half of the room.
        kinds = [chosen.note in (None, EVERY_NOTE) for chosen in selections]
        limits = {kind: _limit(list(compress(newest, (own == kind for own in kinds)))) for kind in set(kinds)}
        newest = [places[: limits[kind]] for places, kind in zip(newest, kinds, strict=True)]
    held = sorted({place for places in newest for place in places})
    number = {place: at for at, place in enumerate(held)}
    rows, zone, catalogue = reader.exported([firings[place] for place in held]), state.protocol.zone, state.of_catalogue
    return RowsBehind(
        [card(row, zone, catalogue=catalogue) for row in rows],
        [
            replace(behind, cards=[number[at] for at in places], subjects=behind.subjects[: len(places)])
            for behind, places in zip(whole, newest, strict=True)
        ],
    )


class _OwnViews:
    def __init__(self, state: State, view: "View", names: Names) -> None:
        self._state, self._view, self._names = state, view, names
        self._weeks = view.rows["week"].to_list()

    def of(self, selection: Selection) -> OwnView | None:
        if not selection.own_view:
            return None
        if selection.rule is not None:
            text, conditions = self._state.written_rules.numbered[selection.rule].text, ("in_force", "followed")
        else:
            relevant = "needed" if self._state.of_catalogue else "human and not undelivered and relevant"
            text, conditions = self._text_of(selection), (f"{relevant} and not unknown(seen)", "seen")
        among, hits = (
            Counter(self._weeks[row] for row in self._view.selected(changed(selection, where=where))["row"].to_list())
            for where in (conditions[0], all_of(*conditions))
        )
        return OwnView(_shortened(text, _LONGEST_TEXT), [(week, hits[week], among[week]) for week in sorted(among)])

    def _text_of(self, selection: Selection) -> str:
        """The description that the agent was given, and the whole text where the study has it."""
        population = self._state.population
        if not self._state.of_catalogue or not (
            note := population.catalogues.latest.get(self._names.note(selection.note or 0))
        ):
            return ""
        rows = [population.counted[at] for at in self._view.selected(selection)["row"]]
        whole = population.catalogues.supplied_text(max(rows, key=lambda row: row.time), note) if rows else None
        return whole if whole and note.about in whole else "\n\n".join(filter(None, (note.about, whole)))


_EXAMPLES = 3
_LONGEST_EXAMPLE = 240
_TELLING_PROMPT = 20


def example_misses(state: State, results: Results, view: "View", names: Sequence[str]) -> dict[str, Miss]:
    """For each of the first notes to fix, its newest miss.

    One whose work departed from the note is preferred, and then one whose prompt says more than "yes, go on".
    """
    if results.catalogue is None or state.reported() is None:
        return {}
    population, misses = state.population, view.pairs_where("needed and not seen")
    examples: dict[str, Firing] = {}
    for note in results.notes_in(results.setting.focus)[:_EXAMPLES]:
        own = misses.filter(note=note.number).select("row", "departed").fill_null(False).rows()
        cases = ((population.counted[row], departed) for row, departed in own)
        if shown := [case for case in cases if case[0].id not in population.sensitive]:
            best = max(shown, key=lambda case: (case[1], len(case[0].prompt) >= _TELLING_PROMPT, case[0].time))
            examples[names[note.number]] = best[0]

    def example(note: str, row: Exported) -> Miss:
        why = next((one for one in row.departures if one.note == note), None)
        texts = (row.prompt, why.reason, why.says, why.work) if why else (row.prompt, row.reason or "")
        return Miss(*(one_line(masked_widely(text), _LONGEST_EXAMPLE) for text in texts))

    rows = RowLookup(state).exported(list(examples.values())) if examples else ()
    return {note: example(note, row) for note, row in zip(examples, rows, strict=True)}
