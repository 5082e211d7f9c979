"""Each written rule's counts, and whether it was followed more while it was in force than while it was not."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace as changed
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL
from frozen.passes import RULES
from frozen.rules import RuleStudy, RuleTurn
from reports.estimates.estimator import Measurer, described
from reports.estimates.labels import FEWEST_IN_A_RATE
from reports.estimates.reminders import cautious_difference, counts_by_session, counts_of_each, judged_rate
from reports.estimates.tables import Judgement, Tables
from reports.measures import RULE_ABSENT, RULE_CHANGE, RULE_COUNTS, RULE_IN_FORCE
from reports.results import SESSIONS_A_SIDE, Estimate, Reminder, RuleChange, RuleResults
from reports.stats import contrasts, pseudo_outcomes
from reports.stats.counts import Bools, Counts
from reports.stats.interval import LEVEL, Interval
from reports.stats.looks import every_look_level


def written_rules(measurer: Measurer) -> tuple[RuleResults | None, list[Reminder]]:
    """The sample of turns, and each rule, the most broken first."""
    tables = measurer.tables
    if (study := tables.data.written_rules) is None or (source := tables.reported(RULES)) is None:
        return None, []
    said, turns = tables.judgement_on(RULES), _by_row(tables, study, RULES)
    judged = [turn for at, turn in turns.items() if said.answered[at]]
    in_force = Counter(rule for turn in judged for rule in study.offered_to(turn) if turn.counts(rule))
    counts = counts_of_each(tables, RULE_COUNTS, ALL, of="rule")
    followed = counts_by_session(tables, "in_force", ALL, "rule", "followed")
    # A comparison of one rule alone comes later, and so takes the place of the sample's.
    sides = dict(pair for question in (RULES, *study.compared) for pair in _sides(tables, study, question))
    tested = sum(both.can_be_tested for both in sides.values())
    rules = [
        Reminder(
            kind="rule",
            number=number,
            window=ALL,
            tokens=facts.tokens,
            prompts=in_force[number],
            scoped=facts.scoped,
            reworded=facts.reworded,
            current=facts.current,
            same_as=facts.same_as,
            contradicts=list(facts.contradicts),
            followed_rate=judged_rate(RULE_IN_FORCE.id, followed[number], said) if number in followed else None,
            change=_change(measurer, number, sides[number], tested) if number in sides else None,
            **counts[number],
        )
        for number, facts in enumerate(study.rules)
    ]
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
        tested=tested,
        descriptions=study.descriptions,
        description_tokens=study.description_tokens,
    )
    return sample, sorted(rules, key=_most_broken_first)


def _by_row(tables: Tables, study: RuleStudy, question: str) -> Mapping[int, RuleTurn]:
    by_id = study.turns_on(question)
    return {at: by_id[row.id] for at, row in enumerate(tables.stored) if row.id in by_id}


def _most_broken_first(rule: Reminder) -> tuple[float, int, int, int]:
    """By the fewest breaches that each interval allows, so that small counts do not lead."""
    followed = rule.followed_rate
    fewest_breaches = (1 - followed.high) * followed.n if followed and followed.high is not None else 0.0
    # Rounded, so that the last digits of another machine's arithmetic cannot change the order.
    return -round(fewest_breaches, 6), -rule.needed, -rule.tokens, rule.number


class _Sides(NamedTuple):
    """The turns with one rule in force and those without, and how often it was followed in each session of them."""

    said: Judgement
    rows: tuple[Bools, Bools]
    present: Counts
    absent: Counts

    @property
    def can_be_tested(self) -> bool:
        return min(self.present.clusters, self.absent.clusters) >= SESSIONS_A_SIDE


def _sides(tables: Tables, study: RuleStudy, question: str) -> Iterator[tuple[int, _Sides]]:
    """For each rule that applied on both sides. Turns are compared only with turns that had the very same offer."""
    said, turns = tables.judgement_on(question), _by_row(tables, study, question)
    sessions, marks = np.unique(tables.session[list(turns)]), tables.view(said).pairs_where("not unknown(followed)")
    for rule in marks.filter(in_force=False)["rule"].unique().sort():
        offers = {turn.project for turn in turns.values() if rule in turn.absent}
        with_it, without = np.zeros((2, len(tables.stored)), np.bool_)
        for at, turn in turns.items():
            if turn.project in offers or (_is_closed(said) and rule in study.offered_to(turn)):
                with_it[at], without[at] = turn.counts(rule), turn.counts(rule, in_force=False)
        row, followed = (marks.filter(rule=rule)[name].to_numpy() for name in ("row", "followed"))
        session = np.searchsorted(sessions, tables.session[row])
        present, absent = (
            Counts.of(session, followed & side[row], side[row], len(sessions)) for side in (with_it, without)
        )
        if present.total:
            yield rule, _Sides(said, (with_it, without), present, absent)


def _is_closed(said: Judgement) -> bool:
    """Release 1.1.0 offered every turn the rules of every period. Such a pass gains no turn, so it gets one look."""
    return said.source is not None and not said.source.definition.question.sees_circumstances


def _change(measurer: Measurer, rule: int, sides: _Sides, tested: int) -> RuleChange:
    said, _, present, absent = sides
    sessions, judged = int(np.count_nonzero(present.n + absent.n)), contrasts.difference(present, absent)
    difference = replace(
        described(RULE_CHANGE, ALL, judged, present.hits, present.total, said.source, "judged"),
        scale="difference",
        against=(absent.hits, absent.total),
        sessions=sessions,
    )
    change = RuleChange(
        present=judged_rate(RULE_IN_FORCE.id, present, said),
        absent=judged_rate(RULE_ABSENT.id, absent, said),
        difference=difference,
        corrected=None,
        finding="too_few",
    )
    if not sides.can_be_tested:
        return change
    one_look = 1 - (1 - LEVEL) / tested  # Bonferroni's correction for the number of rules.
    level = one_look if _is_closed(said) else every_look_level(sessions, one_look)
    uncorrected = None, partial(cautious_difference, present, absent, one_look)
    corrected, at_level = _corrected(measurer, rule, sides) or uncorrected
    return replace(change, corrected=corrected, finding=_finding(at_level(level)))


def _finding(interval: Interval) -> Literal["better", "worse", "undecided"]:
    if interval.low is not None and interval.low > 0:
        return "better"
    return "worse" if interval.high is not None and interval.high < 0 else "undecided"


def _corrected(measurer: Measurer, rule: int, sides: _Sides) -> tuple[Estimate, Callable[[float], Interval]] | None:
    """The difference by a person's labels, and its interval at any level. None unless both sides have enough."""
    if (labels := measurer.labels_on(sides.said.question)) is None:
        return None
    measured, corrected = [], []
    for measure, rows in zip((RULE_IN_FORCE, RULE_ABSENT), sides.rows, strict=True):
        own = changed(measure, id=RULE_CHANGE, rule=rule, question=sides.said.question, could_count="human")
        if measurer.share(own, labels.judgement).counted[labels.rows & rows].sum() < FEWEST_IN_A_RATE:
            return None
        if isinstance(rate := measurer.correction(own, ALL, rows), str):
            return None
        measured.append((own, rows))
        corrected.append(rate)
    estimate = measurer.corrected_contrast(RULE_CHANGE, ALL, *measured)
    return estimate, partial(pseudo_outcomes.corrected_difference, corrected[0], corrected[1])
