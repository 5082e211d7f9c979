"""Every result, as a pure function of a text-free dataset."""

from collections.abc import Iterator, Sequence
from copy import copy

import numpy as np
import scipy
from msgspec.structs import replace
from numpy.typing import ArrayLike

from frozen.dataset import Dataset
from frozen.design import ALL, SESSION_LENGTH
from frozen.passes import RELEVANCE
from frozen.records import FORMAT
from frozen.version import VERSION
from reports import measures
from reports.estimates import funnel, history, judge_checks, reminders
from reports.estimates.caveats import caveats
from reports.estimates.claims import findings
from reports.estimates.estimator import Estimator, Measurer, described
from reports.estimates.experiments import experiments
from reports.estimates.judge_checks import agreements, raters
from reports.estimates.labels import correcting_labels
from reports.estimates.rules import written_rules
from reports.estimates.tables import Tables
from reports.measures import FIRED_SEEN, Measure
from reports.results import MOST_GROUPS, NOT_KNOWN, OTHERS, SESSION_LENGTHS, Breakdown, Estimate, Group, Results
from reports.stats import rates
from reports.stats.counts import Counts, Ints


def compute(data: Dataset) -> Results:
    return results_of(Tables(data))


def results_of(tables: Tables) -> Results:
    data, labels, measured = tables.data, correcting_labels(tables), _measures(tables)
    measurer, relevant = Measurer(tables, Estimator(tables), labels), measures.measure(tables.kind.relevant)
    # The first measure of a question is its widest.
    widest = {measure.question: measure for measure in reversed(measured)}
    summaries = [judge_checks.summary(measurer, used, widest.get(question)) for question, used in labels.items()]
    correction = next((summary for summary in summaries if summary.question == RELEVANCE), None)
    same_turn = _under(tables.kind.varied + tables.kind.varied_by_turn, measures.SAME_TURN)
    rule_sample, rules = written_rules(measurer)
    results = Results(
        format=FORMAT,
        versions={"blind-census": VERSION, "numpy": np.__version__, "scipy": scipy.__version__},
        head=data.entries[-1].hash,
        day=data.entries[-1].time[:10],
        setting=history.setting(tables, funnel.focus(tables)),
        estimates=[
            *(rate for measure in measured for rate in measurer.rates(measure)),
            *judge_checks.labels_only_by_window(measurer, relevant),
            *_contrasts(measurer, [measure.id for measure in measured]),
            *judge_checks.corrected_ratios(measurer, correction),
            *_under_changed_rules(measurer),
            *(rate for one in measured if one.main or one.id == FIRED_SEEN for rate in measurer.on_labelled_part(one)),
        ],
        agreement=[judge_checks.with_weighted_accuracy(measurer, relevant, pair) for pair in agreements(tables)],
        raters=list(raters(tables)),
        correction=correction,
        corrections=summaries,
        differences=[change for measure in (*measured, *same_turn) for change in measurer.differences(measure)],
        weekly=[rate for measure in measured if measure.weekly for rate in measurer.weekly(measure)],
        claims=[],
        experiments=list(experiments(measurer)),
        funnels=list(funnel.funnels(measurer)),
        accounting=funnel.accounting(tables),
        reads=funnel.reads(tables),
        snapshots=history.snapshot_records(data),
        passes=[history.pass_record(tables, pass_) for pass_ in data.passes],
        changes=list(history.changes(data)),
        trials=history.trial_records(data),
        written_rules=rule_sample,
        breakdowns=breakdowns(measurer, measured),
        caveats=[],
    )
    weakest_link, ranking = funnel.rank(results)
    if tables.kind is measures.CATALOGUE:
        catalogue, notes = reminders.catalogue_results(tables), reminders.catalogue_notes(tables)
    else:
        catalogue, notes = None, reminders.hook_notes(tables, results.setting.focus, weakest_link)
    results = replace(
        results,
        weakest_link=weakest_link,
        ranking=ranking,
        catalogue=catalogue,
        reminders=[*notes, *rules],
        claims=list(findings(measurer, results)),
    )
    return replace(results, caveats=list(caveats(tables, results, labels)))


def _measures(tables: Tables) -> list[Measure]:
    """Those that this study can give: its kind's own, and those of each further question that has been judged."""
    answers = [
        measures.answer_measure(question, answer)
        for question, decided in history.further_answers(tables).items()
        for answer in decided
    ]
    further = (measure for measure in measures.FURTHER if measure.question in tables.questions)
    return [one for one in (*tables.kind.measures, *answers, *further) if one.requires in (None, *tables.sources)]


def _contrasts(measurer: Measurer, ids: Sequence[str], variant: str = "") -> Iterator[Estimate]:
    """Each contrast whose two sides are among `ids`."""
    for contrast in measurer.tables.kind.contrasts:
        if contrast.first in ids and contrast.second in ids:
            yield from measurer.contrast(contrast.under(variant) if variant else contrast)


def _under(ids: Sequence[str], variant: str) -> list[Measure]:
    return [measures.measure(id).under(variant) for id in ids]


def _under_changed_rules(measurer: Measurer) -> Iterator[Estimate]:
    kind = measurer.tables.kind
    for variant in kind.variants(measurer.tables.design):
        for measure in _under(kind.varied, variant):
            yield from measurer.rates(measure)
        yield from _contrasts(measurer, kind.varied, variant)
    for measure in _under(kind.varied_by_turn, measures.SAME_TURN):
        yield from measurer.rates(measure)


def breakdowns(measurer: Measurer, measured: Sequence[Measure]) -> list[Breakdown]:
    """Every rate, by each way of grouping the rows. A grouping with one group among the human prompts is left out."""
    # An estimator of its own, so that no group's rate is taken for the one that a claim is about.
    tables, measurer = measurer.tables, copy(measurer)
    measurer.estimator = Estimator(tables)
    main = [measure.id for measure in measured if measure.main]
    return [
        Breakdown(by=by, main=main, groups=list(_groups(measurer, measured, numbers)))
        for by, numbers in _groupings(tables)
        if len(np.unique(numbers[tables.human & (numbers != NOT_KNOWN)])) > 1
    ]


def _groupings(tables: Tables) -> Iterator[tuple[str, Ints]]:
    """Each grouping's name, and each row's group in it."""
    for by in sorted({by for row in tables.stored for by in row.groups}):
        numbers = np.fromiter((row.groups.get(by, NOT_KNOWN) for row in tables.stored), np.int32)
        known, sizes = np.unique(numbers[numbers != NOT_KNOWN], return_counts=True)
        smaller = known[np.argsort(-sizes, kind="stable")[MOST_GROUPS:]]
        yield by, np.where(np.isin(numbers, smaller), OTHERS, numbers)
    lengths = np.bincount(tables.session, tables.human, tables.sessions)[tables.session]
    yield SESSION_LENGTH, np.searchsorted(SESSION_LENGTHS, np.maximum(lengths, 1), side="right") - 1


class _Cells:
    """The rows by their group, and within that by their session."""

    def __init__(self, groups: Ints, sessions: Ints) -> None:
        width = int(sessions.max()) + 1
        cells, self._cell = np.unique(groups.astype(np.int64) * width + sessions, return_inverse=True)
        self._groups, self._starts = np.unique(cells // width, return_index=True)

    def sums(self, by_row: ArrayLike) -> dict[int, Ints]:
        """For each group, the sum in each of its sessions."""
        sums = np.bincount(self._cell, by_row).astype(np.int64)
        return dict(zip(self._groups.tolist(), np.split(sums, self._starts[1:]), strict=True))


def _groups(measurer: Measurer, measured: Sequence[Measure], numbers: Ints) -> Iterator[Group]:
    tables = measurer.tables
    cells = _Cells(numbers, tables.session)
    estimates: dict[int, list[Estimate]] = {}
    for measure in measured:
        for window in tables.windows if measure.main else (ALL,):
            for group, estimate in _rates(measurer, measure, window, cells):
                estimates.setdefault(group, []).append(estimate)
                if measure.main and measurer.corrects(measure):
                    corrected = measurer.corrected(measure, window, tables.windows[window] & (numbers == group))
                    estimates[group] += [corrected] if corrected.value is not None else []
    sizes = cells.sums(tables.human)
    for group in sorted(sizes, key=lambda group: (group < 0, abs(group))):
        if rows := int(sizes[group].sum()):
            sessions = np.count_nonzero(sizes[group])
            yield Group(group=group, rows=rows, sessions=int(sessions), estimates=estimates.get(group, []))


def _rates(measurer: Measurer, measure: Measure, window: str, cells: _Cells) -> Iterator[tuple[int, Estimate]]:
    """The rate in each group that it counts any row of. A session is a cluster within each group that it touches."""
    tables = measurer.tables
    judgement = measurer.judgement(measure, window)
    share = measurer.share(measure, judgement).within(tables.windows[window])
    by_row, source = share.by_row(tables.every), judgement.source if measure.question else None
    hits, counted, missing = map(cells.sums, (by_row.k, by_row.n, share.missing))
    for group in hits:
        counts = Counts(hits[group], counted[group])
        if counts.total:
            estimate = described(
                measure.id, window, rates.rate(counts), counts.hits, counts.total, source, measure.basis
            )
            estimate = replace(estimate, missing=int(missing[group].sum()), sessions=counts.clusters)
            yield group, measurer.qualified(estimate, measure, judgement)
