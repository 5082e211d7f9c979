"""The counts of each note and each written rule, and the order in which to mend them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace as changed
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl
from msgspec.structs import replace

from frozen.design import ALL
from frozen.outcomes import SET_ASIDE_BECAUSE
from frozen.passes import RELEVANCE, RULES
from frozen.rules import RuleStudy, RuleTurn
from reports import measures
from reports.estimates.estimator import Measurer, described
from reports.estimates.labels import FEWEST_IN_A_RATE
from reports.estimates.tables import Judgement, Tables, column
from reports.measures import RULE_ABSENT, RULE_CHANGE, RULE_IN_FORCE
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
    RuleChange,
    RuleResults,
    TypedSkill,
)
from reports.selection import all_of
from reports.stats import contrasts, pseudo_outcomes, rates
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


def _counts(tables: Tables, conditions: Mapping[str, str], window: str, of: str = "note") -> dict[int, dict[str, Any]]:
    """For each note, or each rule, how many of its pairs meet each condition."""
    counts: dict[int, dict[str, Any]] = defaultdict(dict)
    for name, condition in conditions.items():
        for number, count in _pairs(tables, condition, window).group_by(of).len().drop_nulls().iter_rows():
            counts[number][name] = count
    return counts


def _by_session(pairs: pl.DataFrame, of: str, hit: str) -> dict[int, Counts]:
    """For each note, or each rule, its hits and its pairs in each session that has any."""
    sessions = pairs.group_by(of, "session").agg(k=pl.col(hit).sum(), n=pl.len()).sort(of, "session")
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
        for number, counts in _counts(tables, conditions, window).items():
            own = {fault: by_note.get(number, 0.0) for fault, by_note in priorities.items()}
            fault = leading if leading and own[leading] else max(own, key=own.__getitem__)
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
    counts, judge = _counts(tables, {"loaded": "opened", "seen": "seen"}, ALL), tables.judgement.source
    listed = _in_force(tables, tables.human)[1]
    # A session shows that a note went unused only if it was judged, and its transcript shows what was loaded.
    observed = _in_force(tables, tables.where(f"{_JUDGED} and not unknown(any_seen)"))[1]
    wanted = {
        row.notes[at]
        for source in tables.data.passes
        if source.definition.question.name == RELEVANCE and not source.definition.screening
        for row, chosen in zip(tables.stored, tables.judgement_of(source).chosen, strict=True)
        for at in chosen or ()
    }
    for number, facts in enumerate(tables.data.notes):
        used = bool(counts[number] or facts.typed or facts.other_loads)
        is_idle = not (used or number in wanted or facts.flaws) and observed[number] >= SESSIONS_TO_CALL_UNUSED
        can_remove = facts.current and facts.owner in ("project", "user")
        yield NoteUse(
            note=number,
            kind=facts.kind,
            owner=facts.owner,
            flaws=facts.flaws if facts.current or not facts.offered else (),
            tokens=facts.tokens,
            sessions=listed[number],
            loaded=counts[number].get("loaded", 0),
            other_loads=facts.other_loads,
            typed=facts.typed,
            last_used=facts.last_used,
            used=used,
            deletable=is_idle and can_remove and judge is not None and not judge.definition.screening,
        )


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
                interval = cautious_difference(after, before, every_look_level(sessions))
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
        counts = _counts(tables, tables.kind.counts, window)
        seen = _by_session(_pairs(tables, "needed and not unknown(seen)", window), "note", "seen")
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


# Written rules


def written_rules(measurer: Measurer) -> tuple[RuleResults | None, list[Reminder]]:
    """The sample of turns, and each rule, the most broken first."""
    tables = measurer.tables
    if (study := tables.data.written_rules) is None or (source := tables.reported(RULES)) is None:
        return None, []
    by_id, said = {turn.id: turn for turn in study.turns}, tables.judgement_on(RULES)
    turns = {at: by_id[row.id] for at, row in enumerate(tables.stored) if row.id in by_id}
    judged = [turn for at, turn in turns.items() if said.answered[at]]
    in_force = Counter(rule for turn in judged for rule in {*study.offered[turn.project]} if turn.counts(rule))
    counts, sides = _counts(tables, measures.RULE_COUNTS, ALL, of="rule"), _sides(tables, sorted(turns))
    tested = {rule for rule, both in sides.items() if min(side.clusters for side in both) >= SESSIONS_A_SIDE}
    rules = []
    for number, facts in enumerate(study.rules):
        rule = Reminder(
            kind="rule",
            number=number,
            window=ALL,
            tokens=facts.tokens,
            prompts=in_force[number],
            scoped=facts.scoped,
            reworded=facts.reworded,
            current=facts.current,
            **counts[number],
        )
        if rule.needed:
            rule = replace(rule, followed_rate=judged_rate(RULE_IN_FORCE.id, sides[number][0], said))
        if rule.needed and sides[number][1].total:
            corrected = _corrected_change(measurer, study, turns, number) if number in tested else None
            rule = replace(rule, change=_change(said, *sides[number], corrected, len(tested) * (number in tested)))
        rules.append(rule)
    cut = {row for round_ in source.plan.rounds for row in round_.shortened}
    sample = RuleResults(
        eligible=study.eligible,
        sampled=len(turns),
        judged=len(judged),
        cut=sum(turn.id in cut for turn in judged),
        unknown_instructions=study.unknown_instructions,
        without_work=study.without_work,
        excluded=study.excluded,
        editing_sessions=len({tables.stored[at].session for at, turn in turns.items() if turn.edited}),
        tested=len(tested),
    )
    return sample, sorted(rules, key=_most_broken_first)


def finding(at_level: Callable[[float], Interval], tested: int) -> Literal["better", "worse", "undecided"]:
    """Bonferroni's correction keeps the chance of any false finding, among all the tested rules, at 5%."""
    interval = at_level(1 - (1 - LEVEL) / tested)
    if interval.low is not None and interval.low > 0:
        return "better"
    return "worse" if interval.high is not None and interval.high < 0 else "undecided"


def _sides(tables: Tables, sampled: list[int]) -> dict[int, tuple[Counts, Counts]]:
    """For each rule that ever applied, its counts by session while it was in force and while it was not."""
    sessions, sides = np.unique(tables.session[sampled]), {}
    for (rule,), own in _pairs(tables, "not unknown(followed)", ALL).group_by("rule"):
        session = np.searchsorted(sessions, own["session"].to_numpy())
        followed, in_force = own["followed"].to_numpy(), own["in_force"].to_numpy()
        present, absent = (Counts.of(session, followed & side, side, len(sessions)) for side in (in_force, ~in_force))
        sides[rule] = present, absent
    return sides


def judged_rate(id: str, counts: Counts, said: Judgement) -> Estimate:
    estimate = described(id, ALL, rates.rate(counts), counts.hits, counts.total, said.source, "judged")
    return replace(estimate, sessions=counts.clusters)


_Corrected = tuple[Estimate, Callable[[float], Interval]]
"""A difference by a person's labels, and its interval at any level."""


def _change(said: Judgement, present: Counts, absent: Counts, corrected: _Corrected | None, tested: int) -> RuleChange:
    """`tested` is the number of rules that are tested, or zero where this one is not among them."""
    judged = contrasts.difference(present, absent)
    difference = replace(
        described(RULE_CHANGE, ALL, judged, present.hits, present.total, said.source, "judged"),
        scale="difference",
        against=(absent.hits, absent.total),
        sessions=int(np.count_nonzero(present.n + absent.n)),
    )
    at_level = corrected[1] if corrected else partial(cautious_difference, present, absent)
    return RuleChange(
        absent=judged_rate(RULE_ABSENT.id, absent, said),
        difference=difference,
        corrected=corrected[0] if corrected else None,
        finding=finding(at_level, tested) if tested else "too_few",
    )


def cautious_difference(present: Counts, absent: Counts, level: float) -> Interval:
    """The jackknife's interval is symmetric, which far out in the tails is too bold for rates near 0 or 1.

    So it is widened to hold the limits that each side's own interval gives.
    """
    jackknife = contrasts.difference(present, absent, level)
    assert jackknife.low is not None and jackknife.high is not None
    first, second = (contrasts.Limits.of(rates.rate(side, level)) for side in (present, absent))
    low, high = contrasts.mover_difference(first, second)
    return Interval(jackknife.value, min(low, jackknife.low), max(high, jackknife.high), jackknife.method)


def _corrected_change(
    measurer: Measurer, study: RuleStudy, turns: Mapping[int, RuleTurn], rule: int
) -> _Corrected | None:
    """None unless the rule has enough labels both in force and not."""
    if (labels := measurer.labels_on(RULES)) is None:
        return None
    offered = {at: turn for at, turn in turns.items() if rule in study.offered[turn.project]}
    sides, corrected = [], []
    for measure, in_force in ((RULE_IN_FORCE, True), (RULE_ABSENT, False)):
        own = changed(measure, id=RULE_CHANGE, rule=rule)
        if measurer.share(own, labels.judgement).counted[labels.rows].sum() < FEWEST_IN_A_RATE:
            return None
        places = range(len(measurer.tables.stored))
        rows = column(at in offered and offered[at].counts(rule, in_force=in_force) for at in places)
        if isinstance(rate := measurer.correction(own, ALL, rows), str):
            return None
        sides.append((own, rows))
        corrected.append(rate)
    estimate = measurer.corrected_contrast(RULE_CHANGE, ALL, *sides)
    return estimate, partial(pseudo_outcomes.corrected_difference, corrected[0], corrected[1])


def _most_broken_first(rule: Reminder) -> tuple[float, int, int, int]:
    """By the fewest breaches that each interval allows, so that small counts do not lead."""
    followed = rule.followed_rate
    fewest_breaches = (1 - followed.high) * followed.n if followed and followed.high is not None else 0.0
    # Rounded, so that the last digits of another machine's arithmetic cannot change the order.
    return -round(fewest_breaches, 6), -rule.needed, -rule.tokens, rule.number
