"""The rates of the questions beyond relevance: whether a note was applied, and the protocol's own."""

from collections.abc import Iterator

from frozen.passes import APPLIED, FOLLOWED, RELEVANCE, Pass
from reports.estimates import ids
from reports.estimates.frame import Frame, Judgement, Positions, Share, column
from reports.estimates.hook_rates import relevant_note_share
from reports.estimates.measures import Measure
from reports.stats.counts import Bools


def further_passes(frame: Frame) -> dict[str, Pass]:
    """The reported pass of each question that has one answer a row, apart from relevance."""
    questions = (pass_.definition.question for pass_ in frame.data.passes)
    names = dict.fromkeys(question.name for question in questions if not question.per_rule)
    return {name: source for name in names if name != RELEVANCE and (source := frame.reported(name))}


def answer_measure(frame: Frame, name: str, question: str, answer: str, rows: Bools) -> Measure:
    """One answer's rate among `rows`. Those where the question does not apply are in neither `n` nor `missing`."""
    source = frame.reported(question)
    undecided = source.definition.question.undecided if source else ()
    applies = column(question in row.seals or question in row.unaskable for row in frame.rows)

    def share(said: Judgement) -> Share:
        decided = said.answered & ~said.says(*undecided)
        return Share(said.says(answer), decided, applies & ~decided).within(rows)

    return Measure(name, share, question, among=rows & frame.human)


def further_measures(frame: Frame) -> Iterator[Measure]:
    """Each decided answer's rate, and `applied` by whether a relevant note was opened."""
    for question, source in further_passes(frame).items():
        for answer in ids.decided_answers(source.definition.question):
            yield answer_measure(frame, ids.answer_id(question, answer), question, answer, frame.every)
        if question == APPLIED:
            opened = [outcome.opened for outcome in frame.outcomes]
            yield from _applied_by(frame, (APPLIED, ids.APPLIED_UNREAD), opened, frame.known)


def applied_by_seen(frame: Frame) -> Iterator[Measure]:
    if frame.reported(APPLIED):
        yield from _applied_by(frame, (ids.APPLIED_SEEN, ids.APPLIED_UNSEEN), frame.seen_notes, frame.seen_known)


def _applied_by(frame: Frame, names: tuple[str, str], notes: Positions, known: Bools) -> Iterator[Measure]:
    """Followed, of the relevant firings that have a relevant note among `notes`, and then of those that have none."""
    rows = frame.human & ~frame.undelivered & frame.judgement.yes
    share = relevant_note_share(frame.judgement, notes, known, rows)
    counted, hit = share.counted.astype(bool), share.hit.astype(bool)
    for name, part in zip(names, (counted & hit, counted & ~hit), strict=True):
        yield answer_measure(frame, name, APPLIED, FOLLOWED, part)
