"""Agreement between passes, or between any two lists of labels."""

from collections.abc import Iterator, Sequence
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
from reports.stats.rates import rate
from reports.text.caveats import remarks

Kind = Literal["rejudge", "human", "other"]
Pair = tuple[Row, Verdict, Verdict]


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
    found = stats.kappa(stats.confusion(first, second, len(classes)), generator(seed, "kappa"))
    return _worded(_agreement(names, first, second, classes, found, ordered=ordered))


def _worded(agreement: Agreement) -> Agreement:
    return replace(agreement, note=remarks(agreement.remarks))


def _agreement(
    names: tuple[str, str], first: Ints, second: Ints, classes: Sequence[str], found: Interval, *, ordered: bool = False
) -> Agreement:
    table = stats.confusion(first, second, len(classes))
    ratings = [first.tolist(), second.tolist()]
    return Agreement(
        kind="other",
        a=names[0],
        b=names[1],
        n=len(first),
        agree=int(np.trace(table)),
        kappa=found.value,
        low=found.low,
        high=found.high,
        method=found.method,
        classes=list(classes),
        table=table.tolist(),
        ac1=stats.gwet_ac1(table),
        mcnemar=stats.mcnemar(table) if len(classes) == 2 else None,
        alpha=stats.krippendorff_alpha(ratings),
        ordinal_alpha=stats.krippendorff_alpha(ratings, "ordinal") if ordered else None,
        remarks=["one_class"] if len(first) and found.value is None else [],
    )


def shared_rows(rows: Sequence[Row], a: Pass, b: Pass) -> list[Pair]:
    """The counted human prompts on which both passes gave an answer."""
    question = a.definition.question.name
    human = (row for row in rows if row.window is not None and not row.machine and row.id in b.verdicts)
    pairs = (
        (row, a.verdict(row.id, row.seals.get(question)), b.verdict(row.id, row.seals.get(question))) for row in human
    )
    return [(row, x, y) for row, x, y in pairs if x and y and UNSURE not in (x.answer, y.answer)]


def _kind(a: Pass, b: Pass) -> Kind:
    first, second = a.definition, b.definition
    if (second.repeats == a.name or first.repeats == b.name) and first.judge == second.judge:
        return "rejudge"
    return "human" if {first.by, second.by} == {"model", "human"} else "other"


def between_passes(rows: Sequence[Row], draws: Sequence[Draw], a: Pass, b: Pass, seed: int) -> Agreement:
    pairs, question = shared_rows(rows, a, b), a.definition.question
    classes = tuple(dict.fromkeys((*question.answers, *b.definition.question.answers))) or (NO, YES)
    answers = [x.answer for _, x, _ in pairs], [y.answer for _, _, y in pairs]
    session = np.unique([row.session for row, _, _ in pairs], return_inverse=True)[1]
    first, second = (_codes(side, classes) for side in answers)
    kappa = stats.session_kappa(session, first, second, generator(seed, "kappa"))
    found, kind = _agreement((a.name, b.name), first, second, classes, kappa), _kind(a, b)
    deterministic = kind == "rejudge" and a.definition.screening
    found = replace(
        found,
        kind=kind,
        question=question.name,
        bootstrap=bootstrap_kappa(session, first, second, generator(seed, "bootstrap")) if pairs else None,
        weighted_kappa=_weighted_kappa(pairs, [one for one in draws if one.question == question.name], classes),
        notes=None if question.answers else _on_notes(pairs, seed),
        screening=a.definition.screening or b.definition.screening,
        deterministic=deterministic,
        remarks=[*_remarks(a, b, kind), *found.remarks],
    )
    found = _worded(found)
    if question.answers or {a.definition.by, b.definition.by} not in ({"model", "human"}, {"model", "construction"}):
        return found
    judge, said, truth = (a, first, second) if a.definition.by == "model" else (b, second, first)
    counts = (Counts.of(session, said + truth == 2, side == 1, len(session)) for side in (said, truth))
    precision, recall = (
        described(name, "sample", rate(c), c.hits, c.total, judge, "judged")
        for name, c in zip(("precision", "recall"), counts, strict=True)
    )
    return replace(found, precision=precision, recall=recall)


def _remarks(a: Pass, b: Pass, kind: Kind) -> Iterator[Remark]:
    if kind == "rejudge" and a.definition.screening:
        yield "deterministic"
    if a.definition.question != b.definition.question:
        yield "other_wording"
    if kind == "rejudge" and len({verdict.model for one in (a, b) for verdict in one.verdicts.values()}) > 1:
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
    if not said or len(said) < len(pairs) * 0.9:
        return None
    cells = [(row.session, at in x, at in y) for row, x, y in said for at in range(len(row.notes))]
    session, first, second = np.array(cells, np.int64).T
    table = stats.confusion(first, second, 2)
    found = stats.session_kappa(session, first, second, generator(seed, "kappa"))
    return NoteAgreement(
        rows=len(said),
        same_set=sum(x == y for _, x, y in said),
        table=table.tolist(),
        kappa=found.value,
        low=found.low,
        high=found.high,
        method=found.method,
    )


def _by_question(frame: Frame) -> dict[str, list[Pass]]:
    grouped: dict[str, list[Pass]] = {RELEVANCE: []}
    for one in frame.data.passes:
        if one.verdicts:
            grouped.setdefault(one.definition.question.name, []).append(one)
    return grouped


def agreements(frame: Frame, format: int = 2) -> Iterator[Agreement]:
    """The reported pass against every other, each other pass against its re-judge, and person against person."""
    for question, passes in _by_question(frame).items():
        main, named = frame.reported(question), {one.name: one for one in passes}
        pairs = [
            (main, one) for one in passes if main and one is not main and one.definition.repeats in (None, main.name)
        ]
        pairs.sort(key=lambda pair: pair[1].definition.repeats is None)
        pairs += [(named[one.definition.repeats], one) for one in passes if one.definition.repeats in named]
        pairs += combinations((one for one in passes if one.definition.by == "human"), 2)
        distinct: dict[frozenset[str], tuple[Pass, Pass]] = {}
        for a, b in pairs:
            distinct.setdefault(frozenset((a.name, b.name)), (a, b))
        for a, b in distinct.values():
            if (found := between_passes(frame.rows, frame.data.draws, a, b, frame.design.seed)).n:
                yield found


def raters(frame: Frame) -> Iterator[Raters]:
    for question, passes in _by_question(frame).items():
        if len(people := [one for one in passes if one.definition.by == "human"]) > 1:
            codes: dict[str, int] = {}
            answers = ([v.answer if v else UNSURE for v in frame.verdicts(one)] for one in people)
            units = [unit for unit in zip(*answers, strict=True) if len(unit) - unit.count(UNSURE) > 1]
            ratings = [
                [None if unit[at] == UNSURE else codes.setdefault(unit[at], len(codes)) for unit in units]
                for at in range(len(people))
            ]
            alpha = stats.krippendorff_alpha(ratings)
            yield Raters(question=question, names=[one.name for one in people], rows=len(units), alpha=alpha)
