"""Estimates for the questions beyond relevance: the fifth link, and the protocol's own."""

from collections.abc import Iterator

from msgspec.structs import replace

from frozen.passes import APPLIED, FOLLOWED, RELEVANCE, UNSURE, Pass
from reports.estimates.estimator import Estimator
from reports.estimates.frame import Frame, Share, column
from reports.estimates.ids import APPLIED_UNREAD, answer_id, decided_answers
from reports.results import Estimate


def further_passes(frame: Frame) -> dict[str, Pass]:
    names = dict.fromkeys(one.definition.question.name for one in frame.data.passes)
    return {name: found for name in names if name != RELEVANCE and (found := frame.reported(name))}


def answer_share(frame: Frame, source: Pass | None, question: str, answer: str) -> Share:
    """Rows where the question does not apply are in neither `n` nor `missing`."""
    undecided = (UNSURE, *(source.definition.question.undecided if source else ()))
    verdicts = frame.verdicts(source)
    counted = column(verdict and verdict.answer not in undecided for verdict in verdicts)
    applies = column(question in row.seals or question in row.unaskable for row in frame.rows)
    return Share(column(verdict and verdict.answer == answer for verdict in verdicts), counted, applies & ~counted)


def further_estimates(frame: Frame, estimator: Estimator, right_note: Share) -> Iterator[Estimate]:
    """`right_note` is the funnel's fourth link, on which the fifth stands."""
    for question, source in further_passes(frame).items():
        shares = {
            answer_id(question, one): answer_share(frame, source, question, one)
            for one in decided_answers(source.definition.question)
        }
        if question == APPLIED:
            followed = shares[answer_id(APPLIED, FOLLOWED)]
            shares[APPLIED] = followed.within(right_note.counted & right_note.hit)
            shares[APPLIED_UNREAD] = followed.within(right_note.counted & ~right_note.hit)
        for window, rows in frame.windows.items():
            for name, share in shares.items():
                yield resting_on_relevance(
                    estimator.rate(name, window, share.within(rows), "judged", source), frame, source
                )


def resting_on_relevance(estimate: Estimate, frame: Frame, source: Pass | None) -> Estimate:
    """An estimate among rows that a screening judge picked out is a screening one too."""
    judge = frame.judgement.source
    conditional = source is None or "relevant" in source.definition.question.applies_when
    return replace(estimate, screening=bool(conditional and judge and judge.definition.screening))
