"""Every result, as a pure function of a text-free dataset."""

from collections.abc import Iterator, Sequence

import numpy
import scipy
from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.passes import RELEVANCE
from frozen.records import FORMAT
from frozen.version import VERSION
from reports.estimates import accounting, corrections, groups, history, hook_rates, ids, rules, setting
from reports.estimates.agreements import agreements, raters
from reports.estimates.catalogue import CatalogueEstimates
from reports.estimates.catalogue_ids import NAMING_DIFFERENCE, NEEDED, NEEDED_SEEN, SEEN_IF_NAMED, SEEN_IF_UNNAMED
from reports.estimates.caveats import caveats
from reports.estimates.estimator import Estimator
from reports.estimates.experiments import experiments
from reports.estimates.findings import findings
from reports.estimates.frame import Frame
from reports.estimates.funnel import funnels
from reports.estimates.labels import correcting_labels
from reports.estimates.measures import Measure, Measurer
from reports.estimates.notes import Namings
from reports.estimates.questions import applied_by_seen, further_measures
from reports.estimates.ranking import rank
from reports.estimates.sentences import worded
from reports.results import Estimate, Results

_WEEKLY = ("machine", "relevant", "opened", ids.RIGHT, ids.RELEVANT_SEEN, NEEDED, NEEDED_SEEN)


def compute(data: Dataset) -> Results:
    frame = Frame(data)
    return worded(_estimated(frame, _history(frame)))


def _history(frame: Frame) -> Results:
    """The parts that need no estimate. The others are empty."""
    data = frame.data
    return Results(
        format=FORMAT,
        versions={"blind-census": VERSION, "numpy": numpy.__version__, "scipy": scipy.__version__},
        head=data.entries[-1].hash,
        day=data.entries[-1].time[:10],
        setting=setting.of_the_protocol(frame),
        estimates=[],
        agreement=[],
        raters=list(raters(frame)),
        correction=None,
        differences=[],
        weekly=[],
        claims=[],
        experiments=[],
        accounting=accounting.accounting(frame),
        reads=accounting.reads(frame),
        left_unopened=[],
        named_wrongly=[],
        snapshots=history.snapshot_records(data),
        passes=[history.pass_record(frame, pass_) for pass_ in data.passes],
        changes=list(history.changes(data)),
        caveats=[],
    )


def _estimated(frame: Frame, results: Results) -> Results:
    labels = correcting_labels(frame)
    measurer = Measurer(frame, Estimator(frame), labels)
    catalogue = CatalogueEstimates(frame) if frame.catalogue else None
    own = list(catalogue.measures()) if catalogue else hook_rates.measures(frame)
    measures = [*own, *further_measures(frame), *applied_by_seen(frame), *rules.measures(frame)]
    by_id = {measure.id: measure for measure in measures}
    relevant = by_id[NEEDED if catalogue else "relevant"]
    summaries = [corrections.summary(measurer, used, _headline(name, measures)) for name, used in labels.items()]
    results = replace(
        results,
        setting=setting.with_periods(frame, results.setting),
        estimates=[
            *(rate for measure in measures for rate in measurer.rates(measure)),
            *corrections.labels_only_by_window(measurer, relevant),
        ],
        agreement=[corrections.with_weighted_accuracy(measurer, relevant, pair) for pair in agreements(frame)],
        correction=next((summary for summary in summaries if summary.question == RELEVANCE), None),
        corrections=summaries,
        differences=[difference for measure in measures for difference in measurer.differences(measure)],
        weekly=[rate for measure in measures if measure.id in _WEEKLY for rate in measurer.weekly(measure)],
        experiments=list(experiments(measurer)),
        funnels=list(funnels(measurer)),
        passes=history.with_what_raters_saw(frame, results.passes),
        trials=history.trial_records(frame.data),
        written_rules=rules.rule_results(measurer),
        breakdowns=groups.breakdowns(measurer, measures),
    )
    if catalogue:
        estimates = [*results.estimates, *_naming_difference(measurer, by_id)]
        results = replace(results, estimates=estimates, catalogue=catalogue.results())
    else:
        results = _with_hook_results(measurer, own, results)
    weakest_link, ranking = rank(results)
    results = replace(results, weakest_link=weakest_link, ranking=ranking, claims=list(findings(measurer, results)))
    if not catalogue:
        results = _with_notes(Namings(frame), results)
    return replace(results, caveats=list(caveats(frame, results, labels)))


def _headline(question: str, measures: Sequence[Measure]) -> Measure | None:
    """The first rate that is defined on a question is its widest."""
    return next((measure for measure in measures if measure.question == question), None)


def _naming_difference(measurer: Measurer, by_id: dict[str, Measure]) -> Iterator[Estimate]:
    if SEEN_IF_NAMED in by_id:
        yield from measurer.contrast(NAMING_DIFFERENCE, by_id[SEEN_IF_NAMED], by_id[SEEN_IF_UNNAMED])


def _with_hook_results(measurer: Measurer, measures: Sequence[Measure], results: Results) -> Results:
    """What only a hook's firings have: the ratio to the control, and the rates under changed rules."""
    frame = measurer.frame
    seen_in_turn = hook_rates.without_bootstrap(hook_rates.seen_measures(frame, same_turn=True))
    same_turn = [*hook_rates.without_bootstrap(hook_rates.open_measures(frame, ids.SAME_TURN)), *seen_in_turn]
    estimates = [
        *hook_rates.open_ratios(measurer, measures),
        *corrections.corrected_ratios(measurer, measures, results.correction),
        *hook_rates.sensitivity(measurer, resample=False),
        *(rate for measure in seen_in_turn for rate in measurer.rates(measure)),
    ]
    differences = [difference for measure in same_turn for difference in measurer.differences(measure)]
    return replace(results, estimates=results.estimates + estimates, differences=results.differences + differences)


def _with_notes(namings: Namings, results: Results) -> Results:
    tallies = list(namings.tallies(results.setting.focus, results.weakest_link))
    return replace(results, left_unopened=namings.left_unopened(), named_wrongly=namings.named_wrongly(), notes=tallies)
