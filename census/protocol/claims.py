"""Validate claims as the protocol is read, since editing one after judging voids its preregistration."""

from collections.abc import Mapping
from difflib import get_close_matches
from math import isfinite

from frozen.design import Claim, Design
from frozen.errors import InputError
from frozen.passes import Question
from reports.estimates import ids


def check_claim(claim: Claim, design: Design, questions: Mapping[str, Question]) -> None:
    thresholds = [side for side in (claim.above, claim.below) if side is not None]
    if len(thresholds) != 1 or not isfinite(thresholds[0]):
        raise InputError("each [[claim]] needs a number in one of `above` and `below`.")
    pairs = [ids.difference(later, earlier) for earlier, later in ids.compared(design.window_names[:-1])]
    if claim.window not in (windows := [*design.window_names, *pairs]):
        raise InputError(f"a [[claim]] names the window '{claim.window}'. Use one of: {', '.join(windows)}.")
    known = ids.every_id(design, questions, between_windows=claim.window in pairs)
    if claim.estimate not in known:
        nearest = ", ".join(get_close_matches(claim.estimate, known, cutoff=0))
        raise InputError(f"a [[claim]] names the estimate '{claim.estimate}'. The nearest are: {nearest}.")
    if not claim.estimate.startswith(ids.RATIO) and abs(thresholds[0]) > 1:
        raise InputError(f"a [[claim]] on '{claim.estimate}' has the threshold {thresholds[0]:g}. Write 50% as 0.5.")
