"""How sure a headline rate is, in plain words."""

from reports import wording as words
from reports.estimates.ids import uncorrected
from reports.results import Estimate, Results
from reports.results.estimate import FEWEST_SESSIONS

_WIDEST = 0.5
"""An interval that spans more than half of the scale tells a reader next to nothing."""


def too_few(estimate: Estimate) -> bool:
    """Whether the rate is too uncertain to stand as a headline. It is then given as a count so far."""
    if estimate.low is None or estimate.high is None:
        return True
    return estimate.sessions < FEWEST_SESSIONS or estimate.high - estimate.low > _WIDEST


def so_far(estimate: Estimate) -> str:
    """The opening of a headline that gives the judged count in place of this rate, which the labels may contradict."""
    return f"Too few to tell. {'By the judge alone' if estimate.basis == 'corrected' else 'So far'}"


def _basis(results: Results, estimate: Estimate) -> str:
    if estimate.basis == "counted":
        return "It is counted by code, with no judge."
    source = next((record for record in results.passes if record.name == estimate.rests_on), None)
    if estimate.basis == "corrected":
        labels = words.AUTHORS[source.by] if source else "labels"
        judged = results.find(uncorrected(estimate.id), estimate.window)
        alone = (
            f"; uncorrected, it is {words.whole_percent(judged.value)}" if judged and judged.value is not None else ""
        )
        return f"The judge's verdicts are corrected by {labels}{alone}."
    if estimate.screening:
        return "It rests on screening: a local judge that only compares words."
    if source and source.by != "model":
        return f"It rests on {words.AUTHORS[source.by]}."
    return "It rests on a model's verdicts, with no allowance for that judge's errors."


def _next_step(results: Results, estimate: Estimate) -> str:
    """Where the sessions are few, a caveat says so with the same remedy."""
    if not too_few(estimate) or any(caveat.code == "few_sessions" for caveat in results.caveats):
        return ""
    return f" To narrow it, {'label more rows' if estimate.basis == 'corrected' else 'run the census again later'}."


def certainty(results: Results, estimate: Estimate) -> str:
    """An interval from a handful of sessions has no known coverage, and is left to the tables."""
    basis = _basis(results, estimate) + _next_step(results, estimate)
    if estimate.low is None or estimate.high is None or estimate.sessions < FEWEST_SESSIONS:
        return basis
    span = f"{words.whole_percent(estimate.low)} to {words.whole_percent(estimate.high)}"
    sessions = words.count(estimate.sessions, "session") + " with labels" * (estimate.basis == "corrected")
    return f"The rate could be from {span} (95% interval, from {sessions}). {basis}"
