"""What changed from one window to another, in a sentence."""

from itertools import pairwise

from reports import wording as words
from reports.estimates.ids import compared, difference
from reports.results import Estimate, Results
from reports.results.estimate import FEWEST_SESSIONS

_HOOK = {
    "machine": "the share of prompts that no person typed",
    "delivered": "delivery",
    "relevant": "relevance",
    "relevant_seen": "relevant notes seen",
    "applied_seen": "seen notes applied",
}
_CATALOGUE = {"needed": "prompts that needed a note", "needed_seen": "needed notes seen"}


def is_clear(change: Estimate) -> bool:
    return change.low is not None and change.high is not None and not change.low <= 0 <= change.high


def _movement(subject: str, change: Estimate) -> str:
    assert change.value is not None and change.low is not None and change.high is not None
    least, most = sorted(abs(100 * limit) for limit in (change.low, change.high))
    corrected = ", corrected" * (change.basis == "corrected")
    size = f"{abs(100 * change.value):.1f} points ({least:.1f} to {most:.1f}{corrected})"
    return f"{subject} {'rose' if change.value > 0 else 'fell'} by {size}"


def _has_enough(results: Results, id_: str, window: str) -> bool:
    rate = results.find(id_, window)
    return rate is not None and rate.sessions >= FEWEST_SESSIONS


def between(results: Results, earlier: str, later: str) -> str:
    subjects = _CATALOGUE if results.setting.catalogue else _HOOK
    changes = {
        id_: change
        for id_ in subjects
        if (change := results.best(id_, difference(later, earlier))) and change.value is not None
    }
    opening = f"From '{earlier}' to '{later}'"
    if not changes:
        return f"{opening}, no rate is measured in both, so they cannot be compared."
    changes = {
        id_: change
        for id_, change in changes.items()
        if _has_enough(results, id_, earlier) and _has_enough(results, id_, later)
    }
    if not changes:
        return f"{opening}, there are too few sessions to tell whether anything changed."
    moved = [_movement(subjects[id_], change) for id_, change in changes.items() if is_clear(change)]
    unclear = [id_ for id_, change in changes.items() if not is_clear(change)]
    steady = [subjects[id_] for id_ in unclear if id_ != "machine" or len(changes) == 1]
    if not moved:
        return f"{opening}, there is no clear change in {words.listed(steady, 'or')}."
    rest = f", with no clear change in {words.listed(steady, 'or')}" if steady else ""
    return f"{opening}, {words.listed(moved)}{rest}. Anything else that changed then could account for it."


def _windows_with_rows(results: Results) -> list[str]:
    return [window for window in results.setting.order[:-1] if (fired := results.find("machine", window)) and fired.n]


def every_change(results: Results) -> list[str]:
    filled = _windows_with_rows(results)
    pairs = compared(results.setting.order[:-1])
    return [between(results, earlier, later) for earlier, later in pairs if earlier in filled and later in filled]


def latest_change(results: Results) -> list[str]:
    """Into the headline's window, and from it to a newer one that is still too small to take the headline."""
    filled, focus = _windows_with_rows(results), results.setting.focus
    at = filled.index(focus) if focus in filled else len(filled) - 1
    around = filled[max(at - 1, 0) : at + 2]
    pairs = [pair for pair in compared(results.setting.order[:-1]) if pair in pairwise(around)]
    return [between(results, *pair) for pair in pairs]
