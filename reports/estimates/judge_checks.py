"""How far the judge can be trusted: agreement between passes, and what a person's labels say of it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Literal

import numpy as np
from msgspec.structs import replace

from frozen.dataset import Row
from frozen.design import ALL
from frozen.draws import Draw
from frozen.passes import BROKEN, FOLLOWED, NO, NONE_APPLIED, RELEVANCE, UNSURE, YES, Pass, Verdict, row_of
from reports import measures
from reports.estimates.estimator import Measurer, described, generator
from reports.estimates.labels import CorrectingLabels
from reports.estimates.tables import Tables
from reports.measures import Measure
from reports.results import Agreement, Correction, Estimate, NoteAgreement, Raters, Remark
from reports.stats import agreement as stats
from reports.stats import pseudo_outcomes
from reports.stats.bootstrap import bootstrap_kappa
from reports.stats.conditionals import ENOUGH_LABELS, fewest_labels
from reports.stats.contrasts import Limits
from reports.stats.counts import Bools, Counts, Ints
from reports.stats.interval import Interval, undefined
from reports.stats.labelled import Labelled
from reports.stats.pseudo_outcomes import Checked, labels_alone
from reports.stats.rare_classes import guarded_kappa
from reports.stats.rates import rate, weighted_rate

AgreementKind = Literal["rejudge", "human", "other"]
Pair = tuple[Row, Verdict, Verdict]

_FEWEST_WITH_NOTES = 0.9
"""The share of rows in which both sides must say which notes they chose, for agreement note by note."""


def _codes(labels: Sequence[str], classes: Sequence[str]) -> Ints:
    numbers = {name: number for number, name in enumerate(classes)}
    return np.fromiter((numbers[label] for label in labels), np.int64)


def between_labels(
    names: tuple[str, str],
    a: Sequence[str],
    b: Sequence[str],
    classes: Sequence[str],
    seed: int,
    *,
    ordered: bool = False,
) -> Agreement:
    first, second = _codes(a, classes), _codes(b, classes)
    kappa = stats.kappa(stats.confusion(first, second, len(classes)), generator(seed, "kappa"))
    return _agreement(names, first, second, classes, kappa, ordered=ordered)


def _agreement(
    names: tuple[str, str], first: Ints, second: Ints, classes: Sequence[str], kappa: Interval, *, ordered: bool = False
) -> Agreement:
    table = stats.confusion(first, second, len(classes))
    ratings = [first.tolist(), second.tolist()]
    return Agreement(
        kind="other",
        a=names[0],
        b=names[1],
        n=len(first),
        agree=int(np.trace(table)),
        kappa=kappa.value,
        low=kappa.low,
        high=kappa.high,
        method=kappa.method,
        classes=list(classes),
        table=table.tolist(),
        ac1=stats.gwet_ac1(table),
        mcnemar=stats.mcnemar(table) if len(classes) == 2 else None,
        alpha=stats.krippendorff_alpha(ratings),
        ordinal_alpha=stats.krippendorff_alpha(ratings, "ordinal") if ordered else None,
        remarks=["one_class"] if len(first) and kappa.value is None else [],
    )


def shared_rows(rows: Sequence[Row], a: Pass, b: Pass) -> list[Pair]:
    """The counted human prompts on which both passes gave an answer."""
    question = a.definition.question.name
    answered = set(map(row_of, b.verdicts))
    human = (row for row in rows if row.window is not None and not row.machine and row.id in answered)
    pairs = (
        (row, a.verdict(row.id, row.seals.get(question)), b.verdict(row.id, row.seals.get(question))) for row in human
    )
    return [(row, x, y) for row, x, y in pairs if x and y and UNSURE not in (x.answer, y.answer)]


def _kind(a: Pass, b: Pass) -> AgreementKind:
    first, second = a.definition, b.definition
    if (second.repeats == a.name or first.repeats == b.name) and first.judge == second.judge:
        return "rejudge"
    return "human" if {first.by, second.by} == {"model", "human"} else "other"


def between_passes(rows: Sequence[Row], draws: Sequence[Draw], a: Pass, b: Pass, seed: int) -> Agreement:
    pairs, question, kind = shared_rows(rows, a, b), a.definition.question, _kind(a, b)
    if question.sees_circumstances:
        pairs = list(_rule_by_rule(pairs))
    classes = tuple(dict.fromkeys((*question.answers, *b.definition.question.answers))) or (NO, YES)
    answers = [x.answer for _, x, _ in pairs], [y.answer for _, _, y in pairs]
    session = np.unique([row.session for row, _, _ in pairs], return_inverse=True)[1]
    first, second = (_codes(side, classes) for side in answers)
    kappa = guarded_kappa(session, first, second, generator(seed, "kappa"))
    agreement = _agreement((a.name, b.name), first, second, classes, kappa)
    agreement = replace(
        agreement,
        kind=kind,
        question=question.name,
        bootstrap=bootstrap_kappa(session, first, second, generator(seed, "bootstrap")) if pairs else None,
        weighted_kappa=_weighted_kappa(pairs, [draw for draw in draws if draw.question == question.name], classes),
        notes=None if question.answers else _on_notes(pairs, seed),
        screening=a.definition.screening or b.definition.screening,
        deterministic=kind == "rejudge" and a.definition.screening,
        remarks=[*_remarks(a, b, kind), *agreement.remarks],
    )
    if question.answers or {a.definition.by, b.definition.by} not in ({"model", "human"}, {"model", "construction"}):
        return agreement
    judge, said, truth = (a, first, second) if a.definition.by == "model" else (b, second, first)
    sides = (Counts.of(session, said + truth == 2, side == 1, len(session)) for side in (said, truth))
    precision, recall = (
        described(name, "sample", rate(counts), counts.hits, counts.total, judge, "judged")
        for name, counts in zip(("precision", "recall"), sides, strict=True)
    )
    return replace(agreement, precision=precision, recall=recall)


def _rule_by_rule(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Each rule that either side marked in a turn, with what each said of it. A turn with none marked counts once."""

    def on(rule: int, verdict: Verdict) -> Verdict:
        answer = BROKEN if rule in verdict.broken else FOLLOWED if rule in (verdict.notes or ()) else NONE_APPLIED
        return replace(verdict, answer=answer)

    for row, x, y in pairs:
        marked = sorted({*(x.notes or ()), *(y.notes or ())})
        yield from [(row, on(rule, x), on(rule, y)) for rule in marked] or [(row, x, y)]


def _remarks(a: Pass, b: Pass, kind: AgreementKind) -> Iterator[Remark]:
    if kind == "rejudge" and a.definition.screening:
        yield "deterministic"
    if a.definition.question != b.definition.question:
        yield "other_wording"
    if kind == "rejudge" and len({verdict.model for pass_ in (a, b) for verdict in pass_.verdicts.values()}) > 1:
        yield "model_versions"


def _weighted_kappa(pairs: Sequence[Pair], draws: Sequence[Draw], classes: Sequence[str]) -> float | None:
    if len(draws) < 2:
        return None
    table = np.zeros((len(classes), len(classes)))
    for draw in draws:
        drawn = set(draw.sample)
        inside = [(x.answer, y.answer) for row, x, y in pairs if row.id in drawn]
        for x, y in inside:
            table[classes.index(x), classes.index(y)] += len(draw.pool) / len(inside)
    return stats.cohen_kappa(table)


def _on_notes(pairs: Sequence[Pair], seed: int) -> NoteAgreement | None:
    said = [(row, x.notes, y.notes) for row, x, y in pairs if x.notes is not None and y.notes is not None]
    # With only yes and no from one side, the rows left would be those with one note, or with none relevant.
    if not said or len(said) < len(pairs) * _FEWEST_WITH_NOTES:
        return None
    sizes = np.array([len(row.notes) for row, _, _ in said])
    session, starts = np.repeat([row.session for row, _, _ in said], sizes), (np.cumsum(sizes) - sizes).tolist()
    first, second = np.zeros((2, len(session)), np.int64)
    for start, (_, x, y) in zip(starts, said, strict=True):
        first[[start + at for at in x]] = 1
        second[[start + at for at in y]] = 1
    kappa = guarded_kappa(session, first, second, generator(seed, "kappa"))
    return NoteAgreement(
        rows=len(said),
        same_set=sum(x == y for _, x, y in said),
        table=stats.confusion(first, second, 2).tolist(),
        kappa=kappa.value,
        low=kappa.low,
        high=kappa.high,
        method=kappa.method,
    )


def _by_question(tables: Tables) -> dict[str, list[Pass]]:
    grouped: dict[str, list[Pass]] = {RELEVANCE: []}
    for pass_ in tables.data.passes:
        if pass_.verdicts:
            grouped.setdefault(pass_.definition.question.name, []).append(pass_)
    return grouped


def agreements(tables: Tables) -> Iterator[Agreement]:
    """The reported pass against every other, each other pass against its re-judge, and person against person."""
    for question, passes in _by_question(tables).items():
        main, named = tables.reported(question), {pass_.name: pass_ for pass_ in passes}
        pairs = [
            (main, other)
            for other in passes
            if main and other is not main and other.definition.repeats in (None, main.name)
        ]
        pairs.sort(key=lambda pair: pair[1].definition.repeats is None)
        pairs += [(named[again.definition.repeats], again) for again in passes if again.definition.repeats in named]
        pairs += combinations((pass_ for pass_ in passes if pass_.definition.by == "human"), 2)
        distinct: dict[frozenset[str], tuple[Pass, Pass]] = {}
        for a, b in pairs:
            distinct.setdefault(frozenset((a.name, b.name)), (a, b))
        for a, b in distinct.values():
            if (agreement := between_passes(tables.stored, tables.data.draws, a, b, tables.design.seed)).n:
                yield agreement


def raters(tables: Tables) -> Iterator[Raters]:
    for question, passes in _by_question(tables).items():
        if len(people := [pass_ for pass_ in passes if pass_.definition.by == "human"]) > 1:
            codes: dict[str, int] = {}
            answers = (
                [said.answer if said else UNSURE for said in tables.judgement_of(person).verdicts] for person in people
            )
            units = [unit for unit in zip(*answers, strict=True) if len(unit) - unit.count(UNSURE) > 1]
            ratings = [
                [None if unit[at] == UNSURE else codes.setdefault(unit[at], len(codes)) for unit in units]
                for at in range(len(people))
            ]
            alpha = stats.krippendorff_alpha(ratings)
            yield Raters(question=question, names=[person.name for person in people], rows=len(units), alpha=alpha)


def labels_only_by_window(measurer: Measurer, measure: Measure) -> Iterator[Estimate]:
    if measurer.corrects(measure):
        yield from (labels_only(measurer, measure, window, rows) for window, rows in measurer.tables.windows.items())


def labels_only(measurer: Measurer, measure: Measure, window: str, rows: Bools) -> Estimate:
    """The rate by the labelled rows alone, in which the judge has no part."""
    at_level = partial(_alone, measurer.checked(measure, window, rows))
    return replace(measurer.from_labels(f"{measure.id}_person", window, at_level, (measure, rows)), basis="judged")


def _alone(checked: Checked | str, level: float) -> Interval:
    return undefined(checked) if isinstance(checked, str) else weighted_rate(labels_alone(checked), level)


def summary(measurer: Measurer, labels: CorrectingLabels, headline: Measure | None) -> Correction:
    """`headline` is the question's main rate, on which the judge's worth and the labels still needed are reckoned."""
    tables, definition = measurer.tables, labels.rater.definition
    correction = Correction(
        question=definition.question.name,
        rater=labels.rater.name,
        by=definition.by,
        labels=int(labels.rows.sum()),
        blocked_by=labels.obstacle,
        skipped=labels.skipped,
        unused=labels.unused,
    )
    if labels.obstacle or headline is None:
        return correction
    wanted = tables.design.half_width
    correction = replace(correction, half_width=wanted)
    if correction.question == RELEVANCE and tables.kind is measures.HOOK:
        correction = replace(correction, thinnest=_thinnest_strata(tables, labels), needed=ENOUGH_LABELS)
    checked = measurer.checked(headline, ALL, tables.every)
    if isinstance(checked, str) or (rate := pseudo_outcomes.corrected(checked)) is None:
        return correction
    corrected, alone = Limits.of(rate.interval()), Limits.of(weighted_rate(labels_alone(checked)))
    return replace(
        correction,
        more_labels=pseudo_outcomes.labels_needed(checked, rate, wanted),
        narrower_by=1 - (corrected.high - corrected.low) / (alone.high - alone.low),
        narrowest=pseudo_outcomes.half_width(checked, rate, int(np.count_nonzero(checked.weight == 0))),
    )


def _thinnest_strata(tables: Tables, labels: CorrectingLabels) -> dict[str, int]:
    """By window, the labels in the thinnest stratum of verdict and outcome that has rows without one."""
    label, thinnest = np.where(labels.rows, labels.judgement.yes, -1).astype(np.int8), {}
    delivered, opened = tables.traced & tables.where("not undelivered"), tables.where("any_opened")
    for window, inside in tables.windows.items():
        said = tables.judgement_in(window)
        if (rows := inside & said.answered & delivered).any():
            together = np.zeros(np.count_nonzero(rows), np.int64)
            labelled = Labelled(together, together, said.yes[rows], label[rows])
            thinnest[window] = fewest_labels(labelled, opened[rows])
    return thinnest


def corrected_ratios(measurer: Measurer, correction: Correction | None) -> Iterator[Estimate]:
    """The control and the ratio to it. With fewer labels, often none is both irrelevant and opened."""
    right, control = measures.measure(measures.RIGHT), measures.measure(measures.CONTROL)
    thinnest = correction.thinnest if correction else {}
    for window in (window for window, labels in thinnest.items() if labels >= ENOUGH_LABELS):
        rows = measurer.tables.windows[window]
        yield measurer.corrected(control, window, rows)
        yield measurer.corrected_contrast(measures.RATIO, window, (right, rows), (control, rows), ratio=True)


def with_weighted_accuracy(measurer: Measurer, relevant: Measure, agreement: Agreement) -> Agreement:
    """Where the sample has several draws, precision and recall weigh each label by the rows that it stands for."""
    tables, labels = measurer.tables, measurer.labels_on(RELEVANCE)
    judge = tables.judgement.source
    if not (labels and judge and agreement.precision and agreement.recall and agreement.weighted_kappa is not None):
        return agreement
    if {agreement.a, agreement.b} != {judge.name, labels.rater.name}:
        return agreement
    shares = measurer.share(relevant, tables.judgement), measurer.share(relevant, labels.judgement)
    checked = labels.checked(tables, tables.judgement, shares, tables.human, tables.every)
    both = checked.judged.k * checked.labelled.k

    def weighted(plain: Estimate, among: Counts) -> Estimate:
        rate = weighted_rate(labels_alone(checked, Counts(both, among.k)))
        if rate.value is None:
            return plain
        return replace(plain, value=rate.value, low=rate.low, high=rate.high, method=f"weighted {rate.method}")

    precision, recall = weighted(agreement.precision, checked.judged), weighted(agreement.recall, checked.labelled)
    return replace(agreement, precision=precision, recall=recall)
