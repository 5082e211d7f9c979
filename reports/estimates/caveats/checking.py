"""Caveats on how far the judge has been checked."""

from collections.abc import Iterator, Mapping

from frozen.design import ALL
from frozen.draws import FEWEST_LABELS
from frozen.passes import APPLIED, RELEVANCE
from reports.estimates import ids
from reports.estimates.catalogue_ids import NEEDED_SEEN
from reports.estimates.caveats.judging import coded
from reports.estimates.frame import Frame
from reports.estimates.labels import FEWEST_IN_A_RATE, CorrectingLabels
from reports.results import Caveat, Correction, Results, corrected_id
from reports.stats.contrasts import Limits
from reports.stats.interval import FEW_LABELS, UNLABELLED_DRAW

_HEADLINES = (corrected_id(ids.RELEVANT_SEEN), corrected_id(NEEDED_SEEN))


def of_the_judge(frame: Frame, results: Results) -> Iterator[Caveat]:
    judge = frame.judgement.source
    assert judge is not None
    again = next((pair for pair in results.agreement if pair.kind == "rejudge" and pair.a == judge.name), None)
    if again is None and not judge.definition.imported:
        yield Caveat(code="no_rejudge", owed=True)
    elif again and again.deterministic:
        yield Caveat(code="deterministic")
    elif again and again.agree == again.n:
        yield Caveat(code="self_agreement")
    if results.correction is None and judge.definition.by == "model":
        yield Caveat(code="no_person", owed=True)


def of_further_judges(results: Results) -> Iterator[Caveat]:
    checked = {RELEVANCE, *(correction.question for correction in results.corrections)}
    for pass_ in results.passes:
        if pass_.reported and pass_.by == "model" and pass_.verdicts and pass_.question not in checked:
            yield Caveat(code=coded("no_person", pass_.question), owed=True)


def of_applied(frame: Frame) -> Iterator[Caveat]:
    yield Caveat(code="partly_blind") if frame.reported(APPLIED) else Caveat(code="no_applied", owed=True)


def blocked(correction: Correction) -> Caveat:
    counts = {"labels": correction.labels, "skipped": correction.skipped, "unused": correction.unused}
    names: dict[str, list[str]] = {
        "question": [correction.question],
        "rater": [correction.rater],
        "obstacle": [correction.blocked_by or ""],
    }
    code = coded("no_correction", correction.question)
    return Caveat(code=code, owed=True, numbers={**counts, "fewest": FEWEST_LABELS}, names=names)


def ratio_uncorrected(results: Results, code: str) -> Iterator[Caveat]:
    if correction := results.correction:
        thin = [window for window in correction.thinnest if not results.find(corrected_id(ids.RATIO), window)]
        if thin:
            numbers = {"needed": correction.needed, "thinnest": min(correction.thinnest[window] for window in thin)}
            yield Caveat(code=code, owed=True, numbers=dict(numbers), names={"windows": thin})


def of_corrections(frame: Frame, results: Results, labels: Mapping[str, CorrectingLabels]) -> Iterator[Caveat]:
    for correction in results.corrections:
        question, used = correction.question, labels[correction.question]
        if correction.blocked_by:
            yield blocked(correction)
            continue
        own = [estimate for estimate in results.estimates if ids.question_of(estimate.id) == question]
        # Only the widest rate and the headline count: a narrow one, such as that of one kind of note, is often thin.
        widest = next((estimate.id for estimate in own if estimate.basis == "corrected"), None)
        main = [estimate for estimate in own if estimate.id in (widest, *_HEADLINES)]
        for code, method in (("unlabelled_draw", UNLABELLED_DRAW), ("few_labels", FEW_LABELS)):
            uncorrected = {estimate.window for estimate in main if estimate.method == method}
            if windows := [window for window in frame.windows if window in uncorrected]:
                numbers: dict[str, float] = {"fewest": FEWEST_IN_A_RATE} if method == FEW_LABELS else {}
                names = {"question": [question], "windows": windows}
                yield Caveat(code=coded(code, question), owed=True, numbers=numbers, names=names)
        if later := int((frame.human & frame.judgement_on(question).answered & ~used.sampled).sum()):
            names = {"question": [question]}
            yield Caveat(code=coded("unsampled_rows", question), owed=True, numbers={"rows": later}, names=names)
        if widest:
            yield from _contradiction(results, widest, question)
        if used.unsaid and question == RELEVANCE:
            yield Caveat(code="notes_unsaid", numbers={"labels": used.unsaid}, names={"rater": [correction.rater]})
    yield from ratio_uncorrected(results, "ratio_judged")


def _contradiction(results: Results, corrected_rate: str, question: str) -> Iterator[Caveat]:
    """The judged and the corrected interval of the question's widest rate have nothing in common."""
    rates = [results.find(name, ALL) for name in (ids.uncorrected(corrected_rate), corrected_rate)]
    measured = [
        Limits(rate.value, rate.low, rate.high)
        for rate in rates
        if rate and rate.value is not None and rate.low is not None and rate.high is not None
    ]
    if len(measured) == 2 and max(rate.low for rate in measured) > min(rate.high for rate in measured):
        numbers = {"judged": measured[0].value, "corrected": measured[1].value}
        yield Caveat(code=coded("contradicted", question), numbers=numbers)


def of_labels_after_report(results: Results) -> Iterator[Caveat]:
    if late := [pass_.name for pass_ in results.passes if pass_.imported and pass_.after_report]:
        yield Caveat(code="labels_after_report", names={"passes": late})


def of_label_order(results: Results) -> Iterator[Caveat]:
    yield from of_labels_after_report(results)
    shown = {pass_.name: set(pass_.shown_before or ()) - {"report"} for pass_ in results.passes}
    if late := [name for name, places in shown.items() if places]:
        yield Caveat(
            code="labels_after_verdicts", names={"passes": late, "shown": sorted(set().union(*shown.values()))}
        )
