"""An experiment's findings. Only these may speak of an effect, and only where the assignment checks out."""

from collections.abc import Iterator

from reports import wording as words
from reports.results import Arm, Doubt, Estimate, Experiment, Results

_ARMS = {
    "names": "gives the notes' names",
    "content": "gives their text too",
    "gate": "blocks changes until a note is opened",
    "holdout": "gives nothing",
}
_UNANSWERED = "the arms cannot be compared until there are decided answers on whether their notes were applied."
_DOUBTS: dict[Doubt | None, str] = {
    "undecided_rows": " The rows with no decided answer could account for it.",
    "labels": " The judge finds a difference, and the labels do not bear it out.",
}


def arms_explained(experiment: Experiment) -> str:
    ways = "; ".join(f"{arm.name} {_ARMS[arm.name]}" if arm.name in _ARMS else arm.name for arm in experiment.arms)
    return f"Each session was assigned by lot to an arm, which is a way of delivering notes: {ways}."


def _size(change: Estimate) -> str:
    return f"{words.value(change)} points ({words.interval(change)})"


def _compared(experiment: Experiment) -> list[tuple[Arm, Estimate]]:
    return [(arm, arm.difference) for arm in experiment.arms if arm.difference and arm.difference.value is not None]


def _effect(experiment: Experiment, arm: Arm, change: Estimate) -> str:
    size = f"{_size(change)} against {experiment.reference}"
    if arm.finding not in ("better", "worse"):
        return f"The {arm.name} arm shows no clear difference: {size}.{_DOUBTS.get(arm.doubt, '')}"
    if experiment.randomised:
        verb = "raised" if arm.finding == "better" else "lowered"
    else:
        verb = f"is associated with a {'rise' if arm.finding == 'better' else 'fall'} in"
    return f"The {arm.name} arm {verb} the rate at which notes were applied: {size}."


def _without_answers(experiment: Experiment) -> list[str]:
    """Once any arm has a decided answer, a sentence on those that have none."""
    empty = [arm.name for arm in experiment.arms if not arm.applied.n]
    if len(empty) in (0, len(experiment.arms)):
        return []
    return [f"No relevant firing in the {words.listed(empty, 'or')} arm has a decided answer, so it is not compared."]


def effects(experiment: Experiment) -> list[str]:
    """A sentence for each arm but the reference."""
    sentences = [_effect(experiment, arm, change) for arm, change in _compared(experiment)]
    return [*sentences, *_without_answers(experiment)] or [words.capitalised(_UNANSWERED)]


def rests_on_judge(results: Results, experiment: Experiment) -> bool:
    judges = {record.name for record in results.passes if record.by == "model"}
    return any(change.basis != "corrected" and change.rests_on in judges for _, change in _compared(experiment))


def headline(experiment: Experiment, *, by_judge: bool) -> str:
    compared = _compared(experiment)
    if not compared:
        empty = _without_answers(experiment)
        return f"Too few to tell. {empty[0]}" if empty else f"Not measured yet: {_UNANSWERED}"
    if experiment.misassigned:
        return "No effect can be claimed: the sessions were not assigned to the arms as the seed gives."
    if not experiment.randomised:
        return "No effect can be claimed: the arms' sizes are too uneven for chance, so sessions may be missing."
    opening = "By the judge's verdicts, notes" if by_judge else "Notes"
    clauses = [
        f"{often} often with {words.listed(arms, 'or')}"
        for finding, often in (("better", "more"), ("worse", "less"))
        if (arms := [arm.name for arm, _ in compared if arm.finding == finding])
    ]
    if clauses:
        how_often = clauses[0] if len(clauses) == 1 else f"{clauses[0]}, and {clauses[1]},"
        return f"{opening} were applied {how_often} than with {experiment.reference}."
    return f"No arm clearly differs from {experiment.reference}{' so far' * (experiment.look == 'interim')}."


def best_arms(experiment: Experiment) -> Iterator[str]:
    """With two arms, the finding says it already."""
    if (best := experiment.best) and len(_compared(experiment)) != 1 and best.difference.value is not None:
        verdict = "can" if best.apart else "cannot"
        yield f"The two best arms, {best.best} and {best.second}, {verdict} be told apart: {_size(best.difference)}."


def look(experiment: Experiment) -> str:
    planned = words.count(experiment.planned_sessions or 0, "session")
    if experiment.look == "final":
        if not experiment.planned_sessions:
            return "The 95% intervals hold for all arms at once, at one look."
        later = f", and leaves out {words.count(experiment.later_sessions, 'later session')}" * bool(
            experiment.later_sessions
        )
        return f"This is the planned final look, at {planned}{later}."
    if not experiment.planned_sessions:
        why = "no size was planned in advance"
    elif not experiment.plan_sealed:
        why = f"the plan of {planned} was made after results existed"
    else:
        why = f"{sum(arm.sessions for arm in experiment.arms):,} of the planned {planned} are in"
    return f"The 95% intervals are widened to hold however often the report is rerun, since {why}."


def in_brief(experiment: Experiment) -> list[str]:
    """For the first screen, under the headline."""
    if not (compared := _compared(experiment)):
        return []
    sizes = "; ".join(f"{arm.name} {words.with_interval(change)}" for arm, change in compared)
    doubts = [f"On {arm.name}:{_DOUBTS[arm.doubt]}" for arm, _ in compared if arm.doubt in _DOUBTS]
    corrected = ", corrected by labels" * all(change.basis == "corrected" for _, change in compared)
    return [
        f"In percentage points against {experiment.reference}{corrected}: {sizes}.",
        *doubts,
        *_without_answers(experiment),
        *best_arms(experiment),
        look(experiment),
    ]
