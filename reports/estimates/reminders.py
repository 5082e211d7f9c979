"""The counts of each skill, memory, file or note of a hook, and the order in which to mend them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from frozen.design import ALL
from frozen.outcomes import SET_ASIDE_BECAUSE, SetAside
from frozen.passes import RELEVANCE
from reports import measures
from reports.estimates.estimator import described
from reports.estimates.tables import Judgement, Tables
from reports.results import (
    SESSIONS_A_SIDE,
    SESSIONS_TO_CALL_UNUSED,
    CatalogueResults,
    Estimate,
    Fault,
    FollowUp,
    Link,
    NoteUse,
    Reminder,
    TypedSkill,
)
from reports.selection import all_of
from reports.stats import contrasts, rates
from reports.stats.counts import Bools, Counts
from reports.stats.interval import LEVEL, Interval
from reports.stats.looks import every_look_level

_FEWEST_SESSIONS = 2
_FAULT_AT: dict[Link | None, Fault] = {"relevant": "irrelevant", "seen": "missed", "applied": "not_applied"}


def _pairs(tables: Tables, condition: str, window: str, said: Judgement | None = None) -> pl.DataFrame:
    """The pairs in a window for which the condition holds, each with its session."""
    pairs = tables.view(said).pairs_where(condition)
    row = pairs["row"].to_numpy()
    return pairs.with_columns(session=tables.session[row]).filter(tables.windows[window][row])


def counts_of_each(
    tables: Tables, conditions: Mapping[str, str], window: str, of: str = "note"
) -> dict[int, dict[str, Any]]:
    """For each note, or each rule, how many of its pairs meet each condition."""
    counts: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, condition in conditions.items():
        for number, count in _pairs(tables, condition, window).group_by(of).len().drop_nulls().iter_rows():
            counts[number][name] = count
    return counts


def counts_by_session(tables: Tables, condition: str, window: str, of: str, hit: str) -> dict[int, Counts]:
    """For each note, or each rule, its hits and its pairs in each session that has any."""
    sessions = (
        _pairs(tables, condition, window)
        .group_by(of, "session")
        .agg(k=pl.col(hit).sum(), n=pl.len())
        .sort(of, "session")
    )
    each = sessions.group_by(of).agg("k", "n")
    return {number: Counts(np.array(k), np.array(n)) for number, k, n in each.iter_rows()}


# A hook's notes


def hook_notes(tables: Tables, focus: str, weakest: Link | None) -> Iterator[Reminder]:
    """The first to mend come first. In the window `focus`, those are the notes that fail at the weakest link."""
    conditions = tables.kind.counts
    could_fail: dict[Fault, tuple[str, str]] = {
        "missed": (conditions["missed"], all_of(conditions["needed"], "not undelivered and not unknown(seen)")),
        "irrelevant": (conditions["unneeded"], conditions["judged"]),
        "not_applied": (conditions["not_followed"], all_of(conditions["seen"], "not unknown(applied)")),
    }
    for window in tables.windows:
        leading = _FAULT_AT.get(weakest) if window == focus else None
        priorities = {fault: _priorities(tables, window, *pair) for fault, pair in could_fail.items()}
        named = _pairs(tables, conditions["prompts"], window)
        sessions = dict(named.group_by("note").agg(pl.col("session").n_unique()).iter_rows())
        notes = []
        for number, counts in counts_of_each(tables, conditions, window).items():
            own = {fault: by_note.get(number, 0.0) for fault, by_note in priorities.items()}
            fault = max(own, key=own.__getitem__)
            priority = round(own[fault], 6)
            note = Reminder(kind="note", number=number, window=window, sessions=sessions[number], **counts)
            notes.append(replace(note, fault=fault if priority else None, priority=priority))
        notes.sort(key=lambda note: (-note.priority, -note.prompts, note.number))
        yield from sorted(notes, key=lambda note: note.fault != leading) if leading else notes


def _priorities(tables: Tables, window: str, faulty: str, among: str) -> dict[int, float]:
    """Each note's faulty firings at the lower limit of their rate, so that 30 misses in 60 outrank 1 in 1.

    A firing is shared among its notes, so that a hook's spare names do not swamp the list.
    """
    faults = _pairs(tables, faulty, window).group_by("note").agg(k=pl.len(), sessions=pl.col("session").n_unique())
    shares = _pairs(tables, among, window).with_columns(share=1 / pl.len().over("row"))
    chances = shares.group_by("note").agg(n=pl.len(), firings=pl.col("share").sum())
    notes = faults.filter(pl.col("sessions") >= _FEWEST_SESSIONS).join(chances, on="note")
    return {note: rates.wilson(k, n)[0] * firings for note, k, _, n, firings in notes.iter_rows()}


# A catalogue's skills, memory entries and linked files

_JUDGED = "not unknown(needed)"
"""The prompts whose verdict says which notes they needed."""
_NOT_THERE: tuple[SetAside, ...] = ("did_not_exist", "namesake")


def catalogue_results(tables: Tables) -> CatalogueResults:
    rows, judged = [row for row in tables.stored if not row.machine], tables.where(_JUDGED)
    typed = [TypedSkill(note=note, times=facts.typed) for note, facts in enumerate(tables.data.notes) if facts.typed]
    return CatalogueResults(
        prompts=len(rows),
        sessions={window: tables.sessions_in(judged & inside) for window, inside in tables.windows.items()},
        without_notes=sum(not row.notes for row in rows),
        unknown=dict(sorted(Counter(source for row in rows for source in row.unknown).items())),
        supplied=dict(sorted(Counter(source for row in rows for source in row.supplied).items())),
        typed=sorted(typed, key=lambda skill: -skill.times),
        uses=sorted(_uses(tables), key=lambda use: (-use.loaded - use.other_loads - use.typed, -use.tokens, use.note)),
        unanswered=dict(sorted(Counter(each.unanswered for each in tables.outcomes if each.unanswered).items())),
        set_aside={why: pairs for why in SET_ASIDE_BECAUSE if (pairs := len(tables.view().pairs_where(why)))},
        follow_ups=list(_follow_ups(tables)),
    )


def _uses(tables: Tables) -> Iterator[NoteUse]:
    ways = {"loaded": measures.LOADED_TO_USE, "edited": "edited", "seen": "seen"}
    counts, judge = counts_of_each(tables, ways, ALL), tables.judgement.source
    listed = _sessions_that_had(tables, tables.human)
    # A session shows that a note went unused only if it was judged, and its transcript shows what was loaded.
    observed = _sessions_that_had(tables, tables.where(f"{_JUDGED} and not unknown(any_seen)"))
    wanted = {
        row.notes[at]
        for source in tables.data.passes
        if source.definition.question.name == RELEVANCE and not source.definition.screening
        for row, verdict in zip(tables.stored, tables.judgement_of(source).verdicts, strict=True)
        for at in (chain(*verdict.needs) if verdict else ())
    }
    for number, facts in enumerate(tables.data.notes):
        used = bool(counts[number] or facts.typed or facts.typed_in_prompts or facts.other_loads)
        matters = used or number in wanted or bool(facts.flaws)
        if facts.in_passing and not matters:
            continue
        is_idle = not matters and observed[number] >= SESSIONS_TO_CALL_UNUSED
        can_remove = facts.current and facts.owner in ("project", "user")
        yield NoteUse(
            note=number,
            kind=facts.kind,
            owner=facts.owner,
            flaws=facts.flaws if facts.current or not facts.offered else (),
            tokens=facts.tokens,
            sessions=listed[number],
            loaded=counts[number].get("loaded", 0),
            other_loads=facts.other_loads + counts[number].get("edited", 0),
            typed=facts.typed + facts.typed_in_prompts,
            last_used=facts.last_used,
            used=used,
            removed=facts.offered and not facts.current,
            deletable=is_idle and can_remove and judge is not None and not judge.definition.screening,
        )


def _sessions_that_had(tables: Tables, among: Bools) -> list[int]:
    """For each note. A row can hold one that was written later, or only the client's own skill of its name."""
    sessions, lacking = _in_force(tables, among)[1], defaultdict[int, set[int]](set)
    for at in np.flatnonzero(among):
        row, aside = tables.stored[at], tables.outcomes[at].set_aside
        lacking[row.session].update(row.notes[place] for why in _NOT_THERE for place in aside.get(why, ()))
    for note in chain(*lacking.values()):
        sessions[note] -= 1
    return sessions


def _follow_ups(tables: Tables) -> Iterator[FollowUp]:
    needs, said = _pairs(tables, "needed and not unknown(seen)", ALL), tables.judgement
    for number, facts in enumerate(tables.data.notes):
        if not facts.changes or (own := needs.filter(note=number)).is_empty():
            continue
        session, seen = own["session"].to_numpy(), own["seen"].to_numpy()
        for change in facts.changes:
            sides = (np.isin(session, side) for side in (change.before, change.after))
            before, after = (Counts.of(session, seen & side, side, tables.sessions) for side in sides)
            difference, sessions = None, before.clusters + after.clusters
            if min(before.clusters, after.clusters) >= SESSIONS_A_SIDE:
                interval = cautious_difference(after, before, LEVEL, every_look_level(sessions))
                difference = described("note_change", ALL, interval, after.hits, after.total, said.source, "judged")
                against = before.hits, before.total
                difference = replace(difference, scale="difference", against=against, sessions=sessions)
            yield FollowUp(
                note=number,
                kind=change.kind,
                week=change.week,
                undone=change.undone,
                before=judged_rate(measures.NEEDED_SEEN, before, said),
                after=judged_rate(measures.NEEDED_SEEN, after, said),
                difference=difference,
            )


def catalogue_notes(tables: Tables) -> Iterator[Reminder]:
    """Every note that was in force at a judged prompt, in each window. The worst come first."""
    for window, inside in tables.windows.items():
        prompts, sessions = _in_force(tables, tables.where(_JUDGED) & inside)
        counts = counts_of_each(tables, tables.kind.counts, window)
        seen = counts_by_session(tables, "needed and not unknown(seen)", window, "note", "seen")
        notes = [
            Reminder(
                kind=facts.kind,
                number=number,
                window=window,
                tokens=facts.tokens,
                prompts=prompts[number],
                sessions=sessions[number],
                seen_interval=_limits(seen[number]) if number in seen else None,
                **counts[number],
            )
            for number, facts in enumerate(tables.data.notes)
            if prompts[number]
        ]
        yield from sorted(notes, key=_worst_first)


def _worst_first(note: Reminder) -> tuple[float, int, int, int]:
    """By the misses whose work departed from the note, scaled up where only a sample was checked; then by misses."""
    departures = note.departed * note.missed / note.checked if note.checked else 0
    return -round(departures, 6), -note.missed, note.seen, note.number


def _limits(counts: Counts) -> tuple[float, float | None] | None:
    interval = rates.rate(counts)
    return None if interval.low is None else (interval.low, interval.high)


def _in_force(tables: Tables, judged: Bools) -> tuple[list[int], list[int]]:
    """For each note, the prompts at which it was in force and their sessions. Rows share a few catalogues."""
    rows = [tables.stored[at] for at in np.flatnonzero(judged)]
    notes = {number: np.array(held, np.int64) for number, held in {row.catalogue: row.notes for row in rows}.items()}
    by_session: dict[int, set[int | None]] = defaultdict(set)
    for row in rows:
        by_session[row.session].add(row.catalogue)
    prompts, sessions = np.zeros((2, len(tables.data.notes)), np.int64)
    for catalogue, count in Counter(row.catalogue for row in rows).items():
        prompts[notes[catalogue]] += count
    for catalogues, count in Counter(map(frozenset, by_session.values())).items():
        sessions[np.unique(np.concatenate([notes[catalogue] for catalogue in catalogues]))] += count
    return prompts.tolist(), sessions.tolist()


def judged_rate(id: str, counts: Counts, said: Judgement) -> Estimate:
    estimate = described(id, ALL, rates.rate(counts), counts.hits, counts.total, said.source, "judged")
    return replace(estimate, sessions=counts.clusters)


def cautious_difference(present: Counts, absent: Counts, one_look: float, level: float) -> Interval:
    """The difference at `level`, which is `one_look` raised so that it holds at every look, if there are several.

    The jackknife's interval is symmetric, which is too bold for rates near 0 or 1. So it is widened to hold the limits
    that each side's own interval gives at one look.
    """
    jackknife = contrasts.difference(present, absent, level)
    assert jackknife.low is not None and jackknife.high is not None
    first, second = (contrasts.Limits.of(rates.rate(side, one_look)) for side in (present, absent))
    low, high = contrasts.mover_difference(first, second)
    return Interval(jackknife.value, min(low, jackknife.low), max(high, jackknife.high), jackknife.method)
