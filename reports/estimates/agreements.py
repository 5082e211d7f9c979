"""Agreement between passes, or between any two lists of labels."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from msgspec.structs import replace

from frozen.dataset import Row
from frozen.draws import Draw
from frozen.passes import NO, RELEVANCE, UNSURE, YES, Pass, Verdict
from reports.estimates.estimator import described, generator
from reports.estimates.frame import Frame
from reports.results import Agreement, NoteAgreement, Raters, Remark
from reports.stats import agreement as stats
from reports.stats.bootstrap import bootstrap_kappa
from reports.stats.counts import Counts, Ints
from reports.stats.interval import Interval
from reports.stats.rare_classes import guarded_kappa
from reports.stats.rates import rate
from reports.text.caveats import remarks

AgreementKind = Literal["rejudge", "human", "other"]
Pair = tuple[Row, Verdict, Verdict]
KappaMethod = Callable[[Ints, Ints, Ints, np.random.Generator], Interval]
"""From each row's session and both sides' classes to kappa with its limits."""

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
    return _worded(_agreement(names, first, second, classes, kappa, ordered=ordered))


def _worded(agreement: Agreement) -> Agreement:
    return replace(agreement, note=remarks(agreement.remarks))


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
    human = (row for row in rows if row.window is not None and not row.machine and row.id in b.verdicts)
    pairs = (
        (row, a.verdict(row.id, row.seals.get(question)), b.verdict(row.id, row.seals.get(question))) for row in human
    )
    return [(row, x, y) for row, x, y in pairs if x and y and UNSURE not in (x.answer, y.answer)]


def _kind(a: Pass, b: Pass) -> AgreementKind:
    first, second = a.definition, b.definition
    if (second.repeats == a.name or first.repeats == b.name) and first.judge == second.judge:
        return "rejudge"
    return "human" if {first.by, second.by} == {"model", "human"} else "other"


def between_passes(
    rows: Sequence[Row], draws: Sequence[Draw], a: Pass, b: Pass, seed: int, method: KappaMethod = guarded_kappa
) -> Agreement:
    pairs, question, kind = shared_rows(rows, a, b), a.definition.question, _kind(a, b)
    classes = tuple(dict.fromkeys((*question.answers, *b.definition.question.answers))) or (NO, YES)
    answers = [x.answer for _, x, _ in pairs], [y.answer for _, _, y in pairs]
    session = np.unique([row.session for row, _, _ in pairs], return_inverse=True)[1]
    first, second = (_codes(side, classes) for side in answers)
    kappa = method(session, first, second, generator(seed, "kappa"))
    agreement = _agreement((a.name, b.name), first, second, classes, kappa)
    agreement = replace(
        agreement,
        kind=kind,
        question=question.name,
        bootstrap=bootstrap_kappa(session, first, second, generator(seed, "bootstrap")) if pairs else None,
        weighted_kappa=_weighted_kappa(pairs, [draw for draw in draws if draw.question == question.name], classes),
        notes=None if question.answers else _on_notes(pairs, seed, method),
        screening=a.definition.screening or b.definition.screening,
        deterministic=kind == "rejudge" and a.definition.screening,
        remarks=[*_remarks(a, b, kind), *agreement.remarks],
    )
    if question.answers or {a.definition.by, b.definition.by} not in ({"model", "human"}, {"model", "construction"}):
        return _worded(agreement)
    judge, said, truth = (a, first, second) if a.definition.by == "model" else (b, second, first)
    sides = (Counts.of(session, said + truth == 2, side == 1, len(session)) for side in (said, truth))
    precision, recall = (
        described(name, "sample", rate(counts), counts.hits, counts.total, judge, "judged")
        for name, counts in zip(("precision", "recall"), sides, strict=True)
    )
    return _worded(replace(agreement, precision=precision, recall=recall))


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


def _on_notes(pairs: Sequence[Pair], seed: int, method: KappaMethod) -> NoteAgreement | None:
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
    kappa = method(session, first, second, generator(seed, "kappa"))
    return NoteAgreement(
        rows=len(said),
        same_set=sum(x == y for _, x, y in said),
        table=stats.confusion(first, second, 2).tolist(),
        kappa=kappa.value,
        low=kappa.low,
        high=kappa.high,
        method=kappa.method,
    )


def _by_question(frame: Frame) -> dict[str, list[Pass]]:
    grouped: dict[str, list[Pass]] = {RELEVANCE: []}
    for pass_ in frame.data.passes:
        if pass_.verdicts:
            grouped.setdefault(pass_.definition.question.name, []).append(pass_)
    return grouped


def agreements(frame: Frame, method: KappaMethod = guarded_kappa) -> Iterator[Agreement]:
    """The reported pass against every other, each other pass against its re-judge, and person against person."""
    for question, passes in _by_question(frame).items():
        main, named = frame.reported(question), {pass_.name: pass_ for pass_ in passes}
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
            if (agreement := between_passes(frame.rows, frame.data.draws, a, b, frame.design.seed, method)).n:
                yield agreement


def raters(frame: Frame) -> Iterator[Raters]:
    for question, passes in _by_question(frame).items():
        if len(people := [pass_ for pass_ in passes if pass_.definition.by == "human"]) > 1:
            codes: dict[str, int] = {}
            answers = ([said.answer if said else UNSURE for said in frame.verdicts(person)] for person in people)
            units = [unit for unit in zip(*answers, strict=True) if len(unit) - unit.count(UNSURE) > 1]
            ratings = [
                [None if unit[at] == UNSURE else codes.setdefault(unit[at], len(codes)) for unit in units]
                for at in range(len(people))
            ]
            alpha = stats.krippendorff_alpha(ratings)
            yield Raters(question=question, names=[person.name for person in people], rows=len(units), alpha=alpha)
