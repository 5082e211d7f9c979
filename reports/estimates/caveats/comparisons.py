"""Caveats on what else could explain a difference or a ratio."""

from collections.abc import Iterator

from reports.estimates import ids
from reports.results import Arm, Caveat, Estimate, Results

UNLIKE_LENGTHS = 1.3
"""Windows whose sessions differ in mean length by this factor leave unlike time for a later open."""


def of_horizons(results: Results) -> Iterator[Caveat]:
    """A contrast that shows over the rest of the session, and not in the firing's own turn."""
    ratios = [estimate for estimate in results.estimates if estimate.id == ids.RATIO]
    differences = [
        results.best(judged.id, judged.window) for judged in results.differences if judged.basis != "corrected"
    ]
    for code, contrasts in (("difference_horizon", differences), ("ratio_horizon", ratios)):
        doubted = [
            contrast
            for contrast in contrasts
            if contrast
            and (same_turn := results.find(f"{contrast.id}.{ids.SAME_TURN}", contrast.window))
            and _side(contrast) not in (0, _side(same_turn))
        ]
        if doubted:
            names = {"estimates": [each.id for each in doubted], "windows": [each.window for each in doubted]}
            yield Caveat(code=code, names=names)


def _side(contrast: Estimate) -> int:
    """Where the interval lies: 1 above no difference, -1 below, and 0 across it."""
    none = 1 if contrast.scale == "ratio" else 0
    if contrast.low is not None and contrast.low > none:
        return 1
    return -1 if contrast.high is not None and contrast.high < none else 0


def of_session_lengths(results: Results) -> Iterator[Caveat]:
    setting = results.setting
    lengths, windows = setting.session_lengths, setting.order[:-1]
    pairs = [sorted(pair, key=lengths.__getitem__) for pair in ids.compared(windows) if set(pair) <= lengths.keys()]
    if pairs and setting.horizon != ids.SAME_TURN and not setting.catalogue:
        shorter, longer = max(pairs, key=lambda pair: lengths[pair[1]] / lengths[pair[0]])
        if lengths[longer] >= UNLIKE_LENGTHS * lengths[shorter]:
            numbers = {"shorter": lengths[shorter], "longer": lengths[longer]}
            yield Caveat(code="session_lengths", numbers=numbers, names={"shorter": [shorter], "longer": [longer]})


def of_experiments(results: Results) -> Iterator[Caveat]:
    arms = [arm for experiment in results.experiments for arm in experiment.arms if arm.difference]
    judges = {pass_.name for pass_ in results.passes if pass_.by == "model"}
    if any(arm.difference and arm.difference.value is not None and arm.difference.rests_on in judges for arm in arms):
        yield Caveat(code="arms_judged", owed=True)
    if undecided := [arm.name for arm in arms if arm.doubt == "undecided_rows"]:
        yield Caveat(code="arms_undecided_rows", names={"arms": undecided})
    if prompted := [arm.name for arm in arms if _first_firing_differs(arm)]:
        yield Caveat(code="first_firing_differs", names={"arms": prompted})
    if interim := next((experiment for experiment in results.experiments if experiment.look == "interim"), None):
        numbers: dict[str, float] = {"sessions": sum(arm.sessions for arm in interim.arms)}
        if interim.planned_sessions:
            numbers["planned"] = interim.planned_sessions
        unsealed = interim.planned_sessions and not interim.plan_sealed
        yield Caveat(code="plan_unsealed" if unsealed else "arms_interim", numbers=numbers)


def _first_firing_differs(arm: Arm) -> bool:
    """Too few labels can leave the first firings uncorrected, and they are then held against the judged difference."""
    first = arm.first_firing
    pooled = arm.difference if first and first.basis == "corrected" else arm.judged_difference or arm.difference
    if pooled is None or first is None or pooled.value is None or first.low is None or first.high is None:
        return False
    return not first.low <= pooled.value <= first.high
