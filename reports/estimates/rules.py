"""How often written rules were followed, and whether that differed while a rule was not in force."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL
from frozen.passes import RULES
from frozen.rules import RuleStudy, RuleTurn
from reports.estimates.estimator import described
from reports.estimates.frame import Frame, Judgement, Share, column
from reports.estimates.labels import FEWEST_IN_A_RATE
from reports.estimates.measures import Measure, Measurer
from reports.results.estimate import Estimate
from reports.results.rules import (
    RULE_CHANGE,
    RULE_FOLLOWED,
    RULE_FOLLOWED_ABSENT,
    SESSIONS_A_SIDE,
    RuleChange,
    RuleCount,
    RuleResults,
)
from reports.stats import contrasts, pseudo_outcomes, rates
from reports.stats.counts import Counts
from reports.stats.interval import LEVEL, Interval


class _Mark(NamedTuple):
    """One rule that applied in one turn."""

    row: int
    rule: int
    followed: bool
    in_force: bool


def measures(frame: Frame) -> list[Measure]:
    """The two rates over pairs of a turn and a rule. They are of different rules, so they are not compared."""
    if (study := frame.data.written_rules) is None or frame.reported(RULES) is None:
        return []
    turns = _Turns(frame, study)
    return [turns.measure(RULE_FOLLOWED, in_force=True), turns.measure(RULE_FOLLOWED_ABSENT, in_force=False)]


def rule_results(measurer: Measurer) -> RuleResults | None:
    frame = measurer.frame
    if (study := frame.data.written_rules) is None or (source := frame.reported(RULES)) is None:
        return None
    turns, judgement = _Turns(frame, study), frame.judgement_on(RULES)
    judged = {at: turn for at, turn in turns.by_row.items() if judgement.answered[at]}
    sides = _tally(frame, turns, judgement)
    tested = {
        rule for rule, (present, absent) in sides.items() if min(present.clusters, absent.clusters) >= SESSIONS_A_SIDE
    }
    in_force = np.zeros(len(study.rules), np.int64)
    for turn in judged.values():
        in_force[list({*study.offered[turn.project]}.difference(turn.absent, turn.edited))] += 1

    def rule_count(rule: int) -> RuleCount:
        facts, (present, absent) = study.rules[rule], sides.get(rule, (None, None))
        change = None
        if present and absent and present.total and absent.total:
            change = _change(measurer, turns, rule, present, absent, len(tested) if rule in tested else 0)
        return RuleCount(
            rule=rule,
            tokens=facts.tokens,
            scoped=facts.scoped,
            reworded=facts.reworded,
            current=facts.current,
            turns=int(in_force[rule]),
            applied=present.total if present else 0,
            followed=_rate(RULE_FOLLOWED, present, judgement) if present and present.total else None,
            change=change,
        )

    cut = {row for round_ in source.plan.rounds for row in round_.shortened}
    return RuleResults(
        eligible=study.eligible,
        sampled=len(turns.by_row),
        judged=len(judged),
        cut=sum(turn.id in cut for turn in judged.values()),
        unknown_instructions=study.unknown_instructions,
        without_work=study.without_work,
        excluded=study.excluded,
        editing_sessions=len({frame.rows[at].session for at, turn in turns.by_row.items() if turn.edited}),
        tested=len(tested),
        rules=sorted(map(rule_count, range(len(study.rules))), key=_most_broken_first),
    )


def finding(at_level: Callable[[float], Interval], tested: int) -> Literal["better", "worse", "undecided"]:
    """Bonferroni's correction keeps the chance of any false finding, among all the tested rules, at 5%."""
    interval = at_level(1 - (1 - LEVEL) / tested)
    if interval.low is not None and interval.low > 0:
        return "better"
    return "worse" if interval.high is not None and interval.high < 0 else "undecided"


@dataclass
class _Turns:
    """The sampled turns, by their places among the frame's rows."""

    frame: Frame
    study: RuleStudy
    by_row: dict[int, RuleTurn] = field(init=False)

    def __post_init__(self) -> None:
        by_id = {turn.id: turn for turn in self.study.turns}
        self.by_row = {at: by_id[row.id] for at, row in enumerate(self.frame.rows) if row.id in by_id}

    def marks(self, said: Judgement) -> Iterator[_Mark]:
        """A rule that the turn's own session edited counts on neither side."""
        for at, turn in self.by_row.items():
            verdict = said.verdicts[at]
            for position in (verdict.notes or ()) if verdict else ():
                if verdict and (rule := self.study.offered[turn.project][position]) not in turn.edited:
                    yield _Mark(at, rule, position not in verdict.broken, rule not in turn.absent)

    def measure(self, name: str, *, in_force: bool, rule: int | None = None) -> Measure:
        """Followed, of the times that any rule, or this one, applied while it was in force or while it was not."""
        rows = len(self.frame.rows)

        def share(said: Judgement) -> Share:
            followed, applied = np.zeros((2, rows), np.int32)
            for mark in self.marks(said):
                if mark.in_force == in_force and rule in (None, mark.rule):
                    followed[mark.row] += mark.followed
                    applied[mark.row] += 1
            # How many rules applied in a turn with no verdict is not known, so `RuleResults` counts those turns.
            return Share(followed, applied, np.zeros(rows, np.bool_))

        def could_count(turn: RuleTurn) -> bool:
            if rule is None:
                return in_force or bool(turn.absent)
            return rule in self.study.offered[turn.project] and turn.counts(rule, in_force=in_force)

        among = column(at in self.by_row and could_count(self.by_row[at]) for at in range(rows))
        return Measure(name, share, question=RULES, among=among)


def _tally(frame: Frame, turns: _Turns, said: Judgement) -> dict[int, tuple[Counts, Counts]]:
    """For each rule that ever applied, its counts by session while it was in force and while it was not."""
    sessions = {session: at for at, session in enumerate(sorted({frame.rows[row].session for row in turns.by_row}))}
    cells: dict[int, np.typing.NDArray[np.int64]] = {}
    for mark in turns.marks(said):
        table = cells.setdefault(mark.rule, np.zeros((2, 2, len(sessions)), np.int64))
        table[int(not mark.in_force), :, sessions[frame.rows[mark.row].session]] += (mark.followed, 1)
    return {rule: (Counts(*table[0]), Counts(*table[1])) for rule, table in cells.items()}


def _rate(name: str, counts: Counts, said: Judgement) -> Estimate:
    estimate = described(name, ALL, rates.rate(counts), counts.hits, counts.total, said.source, "judged")
    return replace(estimate, sessions=counts.clusters)


def _change(measurer: Measurer, turns: _Turns, rule: int, present: Counts, absent: Counts, tested: int) -> RuleChange:
    """`tested` is the number of rules that are tested, or zero where this one is not among them."""
    said, judged = measurer.frame.judgement_on(RULES), contrasts.difference(present, absent)
    difference = replace(
        described(RULE_CHANGE, ALL, judged, present.hits, present.total, said.source, "judged"),
        scale="difference",
        against=(absent.hits, absent.total),
        sessions=int(np.count_nonzero(present.n + absent.n)),
    )
    corrected = _corrected_change(measurer, turns, rule) if tested else None
    at_level = corrected[1] if corrected else partial(_cautious_difference, present, absent)
    return RuleChange(
        absent=_rate(RULE_FOLLOWED_ABSENT, absent, said),
        difference=difference,
        corrected=corrected[0] if corrected else None,
        finding=finding(at_level, tested) if tested else "too_few",
    )


def _cautious_difference(present: Counts, absent: Counts, level: float) -> Interval:
    """The jackknife's interval is symmetric, which far out in the tails is too bold for rates near 0 or 1.

    So it is widened to hold the limits that each side's own interval gives.
    """
    jackknife = contrasts.difference(present, absent, level)
    assert jackknife.low is not None and jackknife.high is not None
    first, second = (contrasts.Limits.of(rates.rate(side, level)) for side in (present, absent))
    low, high = contrasts.mover_difference(first, second)
    return Interval(jackknife.value, min(low, jackknife.low), max(high, jackknife.high), jackknife.method)


def _corrected_change(
    measurer: Measurer, turns: _Turns, rule: int
) -> tuple[Estimate, Callable[[float], Interval]] | None:
    if (labels := measurer.labels_on(RULES)) is None:
        return None
    labelled = [mark.in_force for mark in turns.marks(labels.judgement) if mark.rule == rule and labels.rows[mark.row]]
    if min(labelled.count(True), labelled.count(False)) < FEWEST_IN_A_RATE:
        return None
    every = measurer.frame.every
    present, absent = (turns.measure(RULE_CHANGE, in_force=side, rule=rule) for side in (True, False))
    first, second = (measurer.correction(side, ALL, every) for side in (present, absent))
    if isinstance(first, str) or isinstance(second, str):
        return None
    estimate = measurer.corrected_contrast(RULE_CHANGE, ALL, (present, every), (absent, every))
    return estimate, partial(pseudo_outcomes.corrected_difference, first, second)


def _most_broken_first(count: RuleCount) -> tuple[float, int, int, int]:
    followed = count.followed
    fewest_breaches = (1 - followed.high) * followed.n if followed and followed.high is not None else 0.0
    # Rounded, so that the last digits of another machine's arithmetic cannot change the order.
    return -round(fewest_breaches, 6), -count.applied, -count.tokens, count.rule
