"""The changes to each note, by `census fix` or by hand, with the sessions that came before and after each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta, tzinfo
from typing import NamedTuple

from census.population.union import Population
from frozen.catalogue import NoteChange
from frozen.fixes import AppliedFix
from frozen.times import from_millis
from joins.clients.claude import CLIENT as CLAUDE_CODE
from joins.outcomes.rebuild import by_session
from joins.reminders.in_force import InForce

_CUT_MARKS = ("…", "...")
"""How a client ends a description that it has shortened. That is no edit of the user's."""


class _Offering(NamedTuple):
    """A session in which a note was offered with one description throughout."""

    start: int
    end: int
    session: int
    project: str
    client: str
    about: str


class _Moment(NamedTuple):
    time: int
    fix: AppliedFix | None = None
    about: str | None = None
    """The new description, if it brought one that a session has had."""
    is_undoing: bool = False


def note_changes(
    population: Population, fixes: Sequence[AppliedFix], numbers: Mapping[str, int], zone: tzinfo
) -> dict[str, tuple[NoteChange, ...]]:
    """By label, oldest first. `numbers` has the number by which the report knows each session."""
    held = {session: {*map(population.catalogues.of, rows)} for session, rows in by_session(population.firings).items()}
    abouts = _abouts_that_vary({each for own in held.values() for each in own}, {fix.name for fix in fixes})
    offerings: dict[str, list[_Offering]] = defaultdict(list)
    for session, own in held.items() if abouts else ():
        catalogue = next(iter(own))
        client = population.catalogues.clients[catalogue].id
        setting = *population.catalogues.lasted[session], numbers[session], catalogue.project, client
        for label, by_catalogue in abouts.items():
            if len(texts := {by_catalogue[each] for each in own if each in by_catalogue}) == 1:
                offerings[label].append(_Offering(*setting, texts.pop()))
    return {
        label: tuple(_changes(sorted(own), [fix for fix in fixes if fix.name == label], zone))
        for label, own in offerings.items()
    }


def _abouts_that_vary(catalogues: set[InForce], fixed: set[str]) -> dict[str, dict[InForce, str]]:
    """For each note that was fixed, or that has had several descriptions, its description in each catalogue."""
    abouts: dict[str, dict[InForce, str]] = defaultdict(dict)
    for catalogue in catalogues:
        for note in catalogue.notes:
            if note.owner != "client":
                abouts[note.label][catalogue] = note.about
    return {label: own for label, own in abouts.items() if label in fixed or len({*own.values()}) > 1}


def _new_descriptions(offerings: Sequence[_Offering]) -> Iterator[_Moment]:
    """A text is new if it follows another in one project and client, and no session had it before."""
    known, described = set[str](), set[tuple[str, str]]()
    for one in offerings:
        if one.about and not one.about.endswith(_CUT_MARKS):
            if (text := " ".join(one.about.split())) not in known and (one.project, one.client) in described:
                yield _Moment(one.start, about=one.about)
            known.add(text)
            described.add((one.project, one.client))


def _moments(offerings: Sequence[_Offering], fixes: Sequence[AppliedFix]) -> list[_Moment]:
    """The first new description after a fix that edited the text is that fix's, and not a second change."""
    moments = [_Moment(fix.applied, fix) for fix in fixes]
    for new in _new_descriptions(offerings):
        waiting = [
            at
            for at, (time, fix, about, _) in enumerate(moments)
            if fix and fix.kind != "trigger" and about is None and time <= new.time < (fix.undone or new.time + 1)
        ]
        if waiting:
            moments[waiting[-1]] = moments[waiting[-1]]._replace(about=new.about)
        else:
            moments.append(new)
    undoings = (_Moment(fix.undone, is_undoing=True) for fix in fixes if fix.undone)
    return sorted([*moments, *undoings], key=lambda moment: moment.time)


def _changes(offerings: Sequence[_Offering], fixes: Sequence[AppliedFix], zone: tzinfo) -> Iterator[NoteChange]:
    """Each side ends at the note's neighbouring change. A session that spans a change is on neither."""
    moments = _moments(offerings, fixes)
    edges = [0, *(moment.time for moment in moments), float("inf")]
    for place, (time, fix, about, is_undoing) in enumerate(moments):
        if is_undoing:
            continue
        reached = offerings
        if fix and fix.kind == "trigger":
            reached = [one for one in offerings if (one.project, one.client) == (fix.project, CLAUDE_CODE.id)]
        before = [one for one in reached if edges[place] <= one.start and one.end < time]
        after = [one for one in reached if time <= one.start and one.end < edges[place + 2]]
        if about is not None or (fix and fix.kind == "description"):  # Another checkout may still have the old text.
            after = [one for one in after if one.about == about]
        day = from_millis(time).astimezone(zone).date()
        yield NoteChange(
            fix.kind if fix else "edit",
            (day - timedelta(days=day.weekday())).isoformat(),
            tuple(sorted(one.session for one in before)),
            tuple(sorted(one.session for one in after)),
            undone=bool(fix and fix.undone),
        )
