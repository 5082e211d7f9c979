"""What a reader must know before quoting a number, and what the study still owes.

A caveat is a code with its numbers and names. `reports.text.caveats` puts it into words.
"""

from collections.abc import Iterator, Mapping

from reports.estimates.caveats import checking, comparisons, judging, rows
from reports.estimates.frame import Frame
from reports.estimates.labels import CorrectingLabels
from reports.results import Caveat, Results


def caveats(frame: Frame, results: Results, labels: Mapping[str, CorrectingLabels]) -> Iterator[Caveat]:
    yield from rows.of_synthetic_data(frame)
    yield from judging.of_verdicts(
        frame, results, unaskable=results.catalogue.without_notes if results.catalogue else 0
    )
    yield from judging.of_unsaid_notes(frame)
    yield from judging.of_further_passes(results, frame)
    yield from judging.of_outdated_passes(frame)
    if frame.judgement.source:
        yield from checking.of_the_judge(frame, results)
        yield from checking.of_applied(frame)
    yield from checking.of_further_judges(results)
    yield from checking.of_corrections(frame, results, labels)
    yield from checking.of_label_order(results)
    yield from rows.of_outcomes(frame, results)
    yield from rows.of_seen(frame)
    yield from rows.of_the_catalogue(results)
    yield from comparisons.of_horizons(results)
    yield from comparisons.of_session_lengths(results)
    yield from comparisons.of_experiments(results)
    yield from rows.of_input(frame, results, rows.without_repeats(rows.of_snapshots(frame)))
