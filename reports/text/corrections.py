"""What a correction gained from the judge, and what more labels would gain."""

from reports import wording as words
from reports.results import Correction, Results

_NEXT_TO_NOTHING = 0.02


def used_corrections(results: Results) -> list[Correction]:
    every = results.corrections or ([results.correction] if results.correction else [])
    return [correction for correction in every if not correction.obstacle and not correction.blocked_by]


def labels_wanted(correction: Correction) -> str:
    if not correction.half_width or (correction.more_labels is None and correction.narrowest is None):
        return ""
    width = f"±{100 * correction.half_width:g} points"
    if correction.more_labels is None:
        best = (
            f" With every row labelled it would be ±{100 * correction.narrowest:.1f}." if correction.narrowest else ""
        )
        return f"Bringing the corrected rate to {width} takes more sessions, and not only more labels.{best}"
    if not correction.more_labels:
        return f"The corrected rate is within {width}."
    return f"About {words.count(correction.more_labels, 'more label')} would bring the corrected rate to {width}."


def what_the_judge_bought(correction: Correction) -> str:
    if (gain := correction.narrower_by) is None:
        return ""
    if gain < _NEXT_TO_NOTHING:
        return "The judge bought no precision: the labels alone give about as narrow an interval, or a narrower one."
    return f"The judge's verdicts make the interval {gain:.0%} narrower than that of the labels alone."
