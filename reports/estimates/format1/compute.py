"""The results of format 1, as version 1.0.0 computed them."""

from collections.abc import Iterator

from msgspec.structs import replace

from frozen.design import ALL, Claim
from frozen.passes import APPLIED, RELEVANCE
from reports.estimates import hook_rates, ids, sealing
from reports.estimates.agreements import agreements
from reports.estimates.arms import ARM_APPLIED, FINDINGS, assignments, followed_measure, uncompared_arm
from reports.estimates.caveats import checking, judging, rows
from reports.estimates.estimator import Estimator, with_limits
from reports.estimates.findings import ruled
from reports.estimates.format1.corrections import Corrections
from reports.estimates.frame import Frame
from reports.estimates.measures import Measurer
from reports.estimates.notes import Namings
from reports.estimates.questions import further_measures
from reports.results import Caveat, Experiment, Results
from reports.stats.agreement import session_kappa
from reports.stats.arms import Comparison
from reports.stats.experiment import arm_differences, sessions_needed
from reports.stats.interval import LEVEL

_WEEKLY = ("machine", "relevant", "opened", ids.RIGHT)
_NOTES_LISTED = 10


def estimated(frame: Frame, results: Results) -> Results:
    """`results` holds the study's history, which every format shares, and gains the rest."""
    estimator = Estimator(frame)
    measurer, corrections, namings = Measurer(frame, estimator, {}), Corrections(frame, estimator), Namings(frame)
    published = hook_rates.published_measures(frame)
    observed = [name for name in frame.named_windows if (frame.windows[name] & frame.human & frame.known).any()]
    results = replace(
        results,
        setting=replace(results.setting, focus=observed[-1] if observed else ALL),
        estimates=[
            *(rate for measure in published for rate in measurer.rates(measure)),
            *hook_rates.open_ratios(measurer, published),
            *corrections.estimates,
            *(rate for measure in further_measures(frame) for rate in measurer.rates(measure)),
            *hook_rates.sensitivity(measurer, resample=True),
        ],
        agreement=[corrections.weighted(pair) for pair in agreements(frame, session_kappa)],
        correction=corrections.summary,
        differences=[difference for measure in published for difference in measurer.differences(measure)],
        weekly=[rate for measure in published if measure.id in _WEEKLY for rate in measurer.weekly(measure)],
        experiments=list(_experiments(measurer)),
        left_unopened=namings.left_unopened()[:_NOTES_LISTED],
        named_wrongly=namings.named_wrongly()[:_NOTES_LISTED],
    )
    claims = []
    for claim in frame.design.claims:
        workings = estimator.workings.get((claim.estimate, claim.window))
        estimate, sides = results.find(claim.estimate, claim.window), workings.sides if workings else ()
        claims.append(ruled(claim, estimate, sides, LEVEL, sealed=_sealed(frame, claim)))
    return replace(results, claims=claims, caveats=list(_caveats(frame, results)))


def without_later_fields(results: Results) -> Results:
    """Format 1 stored sentences alone, so the codes and numbers that they were made from go once they are worded."""
    correction = results.correction
    return replace(
        results,
        estimates=[replace(estimate, remarks=[]) for estimate in results.estimates],
        differences=[replace(estimate, remarks=[]) for estimate in results.differences],
        weekly=[replace(estimate, remarks=[]) for estimate in results.weekly],
        agreement=[replace(pair, remarks=[]) for pair in results.agreement],
        correction=correction and replace(correction, blocked_by=None, skipped=0, unused=0),
        caveats=[replace(caveat, numbers={}, names={}) for caveat in results.caveats],
    )


def _experiments(measurer: Measurer) -> Iterator[Experiment]:
    """Each report was taken as the one look, by the judge's verdicts on the rows that it decided."""
    frame, followed = measurer.frame, followed_measure(measurer.frame)
    for assigned in assignments(frame):
        members = assigned.arms
        reference, *others = (uncompared_arm(measurer, followed, name, rows) for name, rows in members.items())
        share = measurer.share(followed, frame.judgement_on(APPLIED))
        counts, arms = [frame.count(share.within(rows)) for rows in members.values()], [reference]
        for arm, interval in zip(others, arm_differences(counts[1:], counts[0]), strict=True):
            sides = (followed, members[arm.name]), (followed, members[reference.name])
            difference = measurer.judged_contrast(ARM_APPLIED, ids.difference(arm.name, reference.name), *sides)
            finding = FINDINGS[Comparison(interval, None).apparent]
            arms.append(replace(arm, difference=with_limits(difference, interval), finding=finding))
        yield assigned.experiment(arms, sessions_needed(counts))


def _sealed(frame: Frame, claim: Claim) -> bool:
    """The reported pass and the question's wording were no part of a claim's terms."""
    return not {"stated_late", "windows", "rules"}.intersection(sealing.broken_terms(frame, claim))


def _caveats(frame: Frame, results: Results) -> Iterator[Caveat]:
    yield from rows.of_synthetic_data(frame)
    yield from judging.of_verdicts(frame, results)
    if judge := frame.judgement.source:
        asked, design = judge.definition, frame.design
        changed = {"wording": asked.question != design.questions[RELEVANCE], "seed": asked.seed != design.seed}
        if not asked.imported and (terms := [term for term in changed if changed[term]]):
            names = {"question": [RELEVANCE], "pass": [judge.name], "changed": terms, "newer": []}
            yield Caveat(code="earlier_protocol", names=names)
        yield from checking.of_the_judge(frame, results)
        if results.correction and results.correction.blocked_by:
            yield checking.blocked(results.correction)
        if blank := [
            rate.window for rate in results.estimates if rate.id == "relevant_corrected" and rate.value is None
        ]:
            yield Caveat(code="unlabelled_draw", owed=True, names={"question": [RELEVANCE], "windows": blank})
        yield from checking.ratio_uncorrected(results, "conditionals_judged")
        yield from checking.of_labels_after_report(results)
        yield from checking.of_applied(frame)
    yield from rows.of_outcomes(frame, results)
    yield from rows.of_input(frame, results, rows.of_snapshots(frame))
