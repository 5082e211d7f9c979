"""The arms of each experiment, compared as they were assigned."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from math import comb

import numpy as np
from msgspec.structs import replace

from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.design import design_in
from frozen.passes import APPLIED
from reports.estimates.claims import protocols_since_known
from reports.estimates.estimator import Measurer, with_limits
from reports.estimates.tables import Tables, column
from reports.measures import ARM_APPLIED, ARM_SEEN, Measure, arm_reached, difference
from reports.results import Arm, ArmFinding, BestArms, Doubt, Estimate, Experiment
from reports.stats.arms import ArmRates, compare
from reports.stats.counts import Bools
from reports.stats.experiment import split_p
from reports.stats.looks import StudyProgress, level_at
from reports.stats.planning import planned_sessions

UNLIKELY_SPLIT = 0.001
FINDINGS: dict[int, ArmFinding] = {1: "better", -1: "worse", 0: "undecided"}


@dataclass(frozen=True, eq=False)
class Assigned:
    """The rows that one seed assigned among one list of arms."""

    tables: Tables
    seed: int
    drawn: tuple[str, ...]
    """An arm that stands twice gets twice the sessions."""
    rows: Bools

    @cached_property
    def arms(self) -> dict[str, Bools]:
        """Each arm's rows. The reference comes first."""
        names = sorted(set(self.drawn), key=lambda name: (name != "names", name != "holdout", name))
        rows = self.tables.stored
        return {
            name: self.rows & column(row.assignment and row.assignment.arm == name for row in rows) for name in names
        }

    def experiment(self, arms: list[Arm], sessions_needed: int | None) -> Experiment:
        misassigned = self.tables.sessions_in(self.rows & column(row.misassigned for row in self.tables.stored))
        split = split_p([arm.sessions for arm in arms], [self.drawn.count(arm.name) for arm in arms])
        return Experiment(
            seed=self.seed,
            reference=arms[0].name,
            arms=arms,
            misassigned=misassigned,
            split_p=split,
            randomised=not misassigned and (split is None or split >= UNLIKELY_SPLIT),
            sessions_needed=sessions_needed,
        )


def assignments(tables: Tables) -> Iterator[Assigned]:
    """One for each seed and list of arms. Pooling two would compare arms that ran at different times."""
    for number, setting in enumerate(tables.experiments, 1):
        yield Assigned(tables, *setting, tables.where(f"experiment('{number}')"))


def uncompared_arm(measurer: Measurer, name: str, rows: Bools) -> Arm:
    """An arm with its own rates, as the reference has them."""
    tables = measurer.tables
    assignments = (tables.stored[at].assignment for at in np.flatnonzero(rows))
    added = [assignment.added_characters for assignment in assignments if assignment]
    # A note that is still in view from an earlier turn has reached the model too, where the snapshots show that.
    reached = ARM_SEEN if (rows & tables.where("not unknown(any_seen)")).any() else arm_reached(name)
    share = tables.share(reached).within(rows)
    return Arm(
        name=name,
        sessions=tables.sessions_in(rows),
        firings=int(rows.sum()),
        added_tokens=sum(added) / len(added) / CHARACTERS_PER_TOKEN if added else None,
        reached=measurer.estimator.rate(reached.id, name, share, "judged", tables.judgement.source),
        applied=measurer.judged(ARM_APPLIED, name, rows),
        difference=None,
        finding="reference",
    )


@dataclasses.dataclass(frozen=True)
class _Decision:
    difference: Estimate
    """Corrected where every arm can be."""
    judged_difference: Estimate | None
    """By the judge alone, where `difference` is corrected."""
    worst_case: tuple[float, float] | None
    effect: int
    """1 if the first arm is better, -1 if it is worse, and 0 if that cannot be claimed."""
    doubt: Doubt | None


class ArmComparer:
    def __init__(self, measurer: Measurer, followed: Measure, members: Mapping[str, Bools]) -> None:
        """`members` has each arm's rows."""
        self._measurer, self._followed, self._members = measurer, followed, members
        tables, said = measurer.tables, measurer.tables.judgement_on(APPLIED)
        self._three_ways = followed, _undecided_as(followed, hit=False), _undecided_as(followed, hit=True)
        self._judged = {
            name: ArmRates(*(tables.count(measurer.share(way, said).within(rows)) for way in self._three_ways))
            for name, rows in members.items()
        }
        answered = {name: rows for name, rows in members.items() if (rows & tables.judgement.yes & said.answered).any()}
        self._by_labels = self._corrected(answered)
        self.corrects_every_arm = bool(answered) and len(self._by_labels) == len(answered)
        labels = measurer.labels_on(APPLIED)
        self._labelled = {name for name, rows in members.items() if labels and (rows & labels.rows).any()}
        if labels and not self.corrects_every_arm:
            # Labels that no longer cover the experiment still have a say, or more sessions would be a way round them.
            self._by_labels = self._corrected({name: rows & labels.sampled for name, rows in answered.items()})

    def _corrected(self, arms: Mapping[str, Bools]) -> dict[str, ArmRates]:
        """The rates of those arms that the labels can correct."""
        corrected = {}
        for name, rows in arms.items() if self._measurer.corrects(self._followed) else ():
            rates = [self._measurer.correction(way, name, rows) for way in self._three_ways]
            if len(usable := [rate for rate in rates if not isinstance(rate, str)]) == len(rates):
                corrected[name] = ArmRates(*usable)
        return corrected

    def decide(self, a: str, b: str, level: float) -> _Decision:
        """Arm a less arm b."""
        followed, members = self._followed, self._members
        contrast = followed.id, difference(a, b), (followed, members[a]), (followed, members[b])
        by_judge = compare(self._judged[a], self._judged[b], level)
        judged = with_limits(self._measurer.judged_contrast(*contrast), by_judge.difference)
        by_labels = None
        if a in self._by_labels and b in self._by_labels:
            by_labels = compare(self._by_labels[a], self._by_labels[b], level)
        if by_labels and self.corrects_every_arm:
            shown, effect = by_labels, by_labels.effect
            estimate = with_limits(self._measurer.corrected_contrast(*contrast), by_labels.difference)
        else:
            shown, estimate = by_judge, judged
            borne_out = by_labels.effect == by_judge.effect if by_labels else self._labelled.isdisjoint((a, b))
            effect = by_judge.effect if borne_out else 0
        doubt: Doubt = "labels" if by_judge.effect else "interval"
        if shown.difference.low is None:
            doubt = "unmeasured"
        elif shown.apparent and not shown.effect:
            doubt = "undecided_rows"
        return _Decision(
            estimate, None if estimate is judged else judged, shown.worst_case, effect, None if effect else doubt
        )


def _undecided_as(followed: Measure, *, hit: bool) -> Measure:
    """The same measure, with every undecided row counted as a hit or as a miss."""
    decided = f"unknown({followed.hit}) or" if hit else f"not unknown({followed.hit}) and"
    return dataclasses.replace(followed, hit=f"{decided} {followed.hit}")


PLANNED_EFFECT = 0.10


def experiments(measurer: Measurer) -> Iterator[Experiment]:
    tables = measurer.tables
    for whole in assignments(tables):
        stage, planned, rows = _look(tables, whole.rows)
        assigned = dataclasses.replace(whole, rows=rows)
        yield replace(
            _compared(measurer, assigned, stage),
            look="final" if stage == "final" else "interim",
            planned_sessions=planned,
            plan_sealed=stage != "endless",
            later_sessions=tables.sessions_in(whole.rows) - tables.sessions_in(assigned.rows),
        )


def _look(tables: Tables, rows: Bools) -> tuple[StudyProgress, int | None, Bools]:
    """Where the experiment stands, its planned size, and the rows to compare.

    The final look has the rows of the first freeze that reached the sealed size. Later rows and a later size are
    ignored, or every report after that freeze would be one more look.
    """
    entries, protocols = tables.data.entries, protocols_since_known(tables, rows)
    sealed = design_in(protocols[0]).planned_sessions
    changes = (entries.index(entry) for entry in protocols if design_in(entry).planned_sessions != sealed)
    changed_at = next(changes, len(entries))
    for freeze in np.unique(tables.frozen_at[rows]) if sealed else ():
        so_far: Bools = rows & (tables.frozen_at <= freeze)
        if sealed and freeze < changed_at and tables.sessions_in(so_far) >= sealed:
            return "final", sealed, so_far
    standing = sealed and changed_at == len(entries)
    return "before_the_end" if standing else "endless", tables.design.planned_sessions, rows


def _compared(measurer: Measurer, assigned: Assigned, stage: StudyProgress) -> Experiment:
    tables, followed, members = measurer.tables, ARM_APPLIED, assigned.arms
    level = partial(level_at, stage, tables.sessions_in(assigned.rows))
    reference, *others = (uncompared_arm(measurer, name, rows) for name, rows in members.items())
    against_reference = level(sum(1 for arm in others if arm.applied.n))
    pooled = ArmComparer(measurer, followed, members)
    first = _first_relevant(tables, assigned.rows)
    first_only = ArmComparer(
        measurer,
        dataclasses.replace(followed, id=f"{followed.id}.first", correct=pooled.corrects_every_arm),
        {name: rows & first for name, rows in members.items()},
    )

    def against(arm: Arm) -> Arm:
        decision = pooled.decide(arm.name, reference.name, against_reference)
        return replace(
            arm,
            difference=decision.difference,
            finding=FINDINGS[decision.effect],
            doubt=decision.doubt,
            judged_difference=decision.judged_difference,
            worst_case=decision.worst_case,
            first_firing=first_only.decide(arm.name, reference.name, against_reference).difference,
        )

    arms = [reference, *map(against, others)]
    if measurer.corrects(followed):
        arms = [
            replace(arm, applied_corrected=measurer.corrected(followed, arm.name, members[arm.name])) for arm in arms
        ]
    experiment = assigned.experiment(arms, _sessions_needed(measurer, followed, members))
    rates = {arm.name: (arm.applied_corrected if pooled.corrects_every_arm else None) or arm.applied for arm in arms}
    ranked = sorted(
        (name for name in rates if rates[name].value is not None), key=lambda name: -(rates[name].value or 0)
    )
    if len(ranked) < 2:
        return experiment
    # The two were picked by their results, so the risk is shared among every pair that they could have been.
    decision = pooled.decide(ranked[0], ranked[1], level(comb(len(ranked), 2)))
    best = BestArms(best=ranked[0], second=ranked[1], difference=decision.difference, apart=bool(decision.effect))
    return replace(experiment, best=best)


def _first_relevant(tables: Tables, rows: Bools) -> Bools:
    """Each session's first relevant firing. A failure can draw a correcting prompt, and so add later ones."""
    candidates = np.flatnonzero(rows & tables.human & tables.judgement.yes)
    in_order = candidates[np.argsort([tables.stored[at].place for at in candidates], kind="stable")]
    first = np.zeros(len(rows), np.bool_)
    first[in_order[np.unique(tables.session[in_order], return_index=True)[1]]] = True
    return first


def _sessions_needed(measurer: Measurer, followed: Measure, members: dict[str, Bools]) -> int | None:
    tables = measurer.tables
    shares = [measurer.share(followed, tables.judgement_on(APPLIED)).within(rows) for rows in members.values()]
    counts, undecided = list(map(tables.count, shares)), sum(int(share.missing.sum()) for share in shares)
    rows = undecided + sum(arm.total for arm in counts)
    return planned_sessions(counts, PLANNED_EFFECT, len(members), undecided / rows) if rows else None
