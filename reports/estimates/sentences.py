"""Fills in the fields of the results that hold sentences. Each is made from codes and numbers that stand beside it."""

from msgspec.structs import replace

from reports.results import Correction, Estimate, Results
from reports.text.caveats import obstacle, remarks, sentence


def worded(results: Results) -> Results:
    return replace(
        results,
        estimates=list(map(_estimate, results.estimates)),
        differences=list(map(_estimate, results.differences)),
        correction=results.correction and _correction(results.correction),
        corrections=list(map(_correction, results.corrections)),
        caveats=[replace(caveat, note=sentence(caveat)) for caveat in results.caveats],
    )


def _estimate(estimate: Estimate) -> Estimate:
    return replace(estimate, note=remarks(estimate.remarks)) if estimate.remarks else estimate


def _correction(correction: Correction) -> Correction:
    return replace(correction, obstacle=obstacle(correction)) if correction.blocked_by else correction
