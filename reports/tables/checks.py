"""Tables of what checks the rates: agreement, correction, claims and the experiment."""

from collections.abc import Iterator, Sequence

from reports.estimates.ids import CORRECTABLE
from reports.results import Agreement, Correction, Experiment, Results
from reports.stats.interval import PERSON_ONLY
from reports.tables.model import SCREENING, Table, notes_on
from reports.text import wording as words


def _pair(one: Agreement) -> str:
    return f"{one.a} and {one.b}"


def agreement(found: Sequence[Agreement], more: Sequence[str] = ()) -> Table:
    rows = [
        [
            _pair(one),
            f"{one.agree:,}/{one.n:,}",
            "undefined" if one.kappa is None else words.decimal(one.kappa, 3),
            words.limits((one.low, one.high), "ratio"),
            words.decimal(one.ac1, 3),
            words.p_value(one.mcnemar),
        ]
        for one in found
    ]
    notes = [f"{_pair(one)}: {one.note}" for one in found if one.note]
    notes += [
        f"{_pair(one)}: kappa is {words.decimal(one.weighted_kappa, 3)} with the draws weighted."
        for one in found
        if one.weighted_kappa is not None
    ]
    if any(one.kind == "rejudge" for one in found):
        notes.append("A judge's agreement with itself is consistency, not accuracy.")
    notes += [*more, *([SCREENING] if any(one.screening for one in found) else [])]
    columns = ("Passes", "Agree", "Kappa", "95% interval", "AC1", "McNemar p")
    return Table(
        "agreement",
        "Agreement between passes: Cohen's kappa, Gwet's AC1 and McNemar's exact test.",
        columns,
        "prrrrr",
        rows,
        notes,
    )


def rater_notes(results: Results) -> list[str]:
    return [
        f"Krippendorff's alpha among {words.listed(one.names)}, on {words.count(one.rows, 'row')}: "
        f"{words.decimal(one.alpha, 3)}."
        for one in results.raters
    ]


def confusion(found: Sequence[Agreement]) -> Iterator[Table]:
    for question in dict.fromkeys(one.question for one in found):
        same = [one for one in found if one.question == question]
        classes = list(dict.fromkeys(name for one in same for name in one.classes))
        rows = [
            [
                _pair(one),
                f"First: {name}",
                *(f"{dict(zip(one.classes, line, strict=True)).get(other, 0):,}" for other in classes),
            ]
            for one in same
            for name, line in zip(one.classes, one.table, strict=True)
        ]
        caption = (
            f"Confusion tables{f' on {question}' if question else ''}: the first pass's answers against the second's."
        )
        columns = ("Answer", *(f"Second: {name}" for name in classes))
        notes = [SCREENING] if any(one.screening for one in same) else []
        yield Table(f"confusion-{question}", caption, columns, "p" + "r" * len(classes), rows, notes, "Passes")


def accuracy(found: Sequence[Agreement]) -> Table:
    shown = [one for one in found if one.precision or one.notes]
    rows = [
        [
            _pair(one),
            *(words.with_interval(part) if part else words.NONE for part in (one.precision, one.recall)),
            f"{one.notes.same_set:,}/{one.notes.rows:,}" if one.notes else words.NONE,
            f"{words.decimal(one.notes.kappa)} ({words.limits((one.notes.low, one.notes.high), 'ratio')})"
            if one.notes
            else words.NONE,
        ]
        for one in shown
    ]
    caption = "The judge's precision and recall against the labels, and agreement on which notes are relevant."
    notes = [
        "Kappa by note takes each named note as a row. Intervals are at 95%.",
        *([SCREENING] if any(one.screening for one in shown) else []),
    ]
    return Table(
        "accuracy", caption, ("Passes", "Precision", "Recall", "Same notes", "Kappa by note"), "pccrc", rows, notes
    )


def labels_wanted(correction: Correction) -> str:
    width = f"±{100 * correction.half_width:g} points"
    if correction.more_labels is None:
        return f"No number of labels would bring the corrected rate to {width}: that takes more sessions."
    if not correction.more_labels:
        return f"The corrected rate is within {width}."
    return f"About {words.count(correction.more_labels, 'more label')} would bring the corrected rate to {width}."


def corrected(results: Results) -> Table:
    rows, shown, notes = [], [], []
    for window in words.shown_windows(results):
        for name in CORRECTABLE:
            judged, mended, alone = (results.find(name + suffix, window) for suffix in ("", "_corrected", "_person"))
            if judged and mended:
                cells = (words.with_interval(one) if one else words.NONE for one in (judged, mended, alone))
                rows.append([window, words.label(name), *cells, f"{mended.n:,}"])
                shown.append(judged)
                if mended.method == PERSON_ONLY:
                    notes.append(f"{window}: the judge may be no better than chance, so the labels stand alone.")
    correction = results.correction
    source = f"{words.AUTHORS[correction.by]} ({correction.rater})" if correction else ""
    caption = f"Judged rates corrected by {source}, with 95% intervals."
    if correction and rows:
        notes += ["With few labels, a corrected rate can fall outside the other two.", labels_wanted(correction)]
    columns = (
        "Estimate",
        "Screening" if any(one.screening for one in shown) else "Judged",
        "Corrected",
        "Labels alone",
        "Labels",
    )
    return Table("corrected", caption, columns, "pcccr", rows, [*notes, *notes_on(shown)], "Window")


def claims(results: Results) -> Table:
    rows, shown = [], []
    for claim in results.claims:
        found = results.find(claim.estimate, claim.window)
        bar = f"{claim.threshold:g}" if found and found.scale == "ratio" else f"{100 * claim.threshold:g}%"
        text = f"{words.label(claim.estimate)}, in {claim.window}: {claim.direction} {bar}"
        finding = claim.outcome + (" (screening)" if found and found.screening else "")
        rows.append(
            [
                text,
                words.with_interval(found) if found else words.NONE,
                finding,
                "yes" if claim.sealed else "no",
                "yes" if claim.could_fail else "no",
            ]
        )
        shown.append(found)
    notes = [
        "Sealed: stated, with its windows and rules, before any of those rows had a verdict or an outcome.",
        "A claim that could not have failed at this sample size is no evidence.",
        *notes_on(shown),
    ]
    columns = ("Claim", "Estimate", "Finding", "Sealed", "Could fail")
    return Table("claims", "The protocol's claims, each held against its 95% interval.", columns, "pclll", rows, notes)


def effects(experiment: Experiment) -> list[str]:
    """The one place that may speak of an effect, and only where the assignment checks out."""
    verbs = (
        {"better": "raised", "worse": "lowered"}
        if experiment.randomised
        else {"better": "is associated with a rise in", "worse": "is associated with a fall in"}
    )
    said = []
    for arm in experiment.arms:
        if arm.difference is None or arm.difference.value is None:
            continue
        size = f"{words.value(arm.difference)} points ({words.interval(arm.difference)}) against {experiment.reference}"
        if arm.finding in verbs:
            said.append(f"The {arm.name} arm {verbs[arm.finding]} the rate at which notes were applied: {size}.")
        else:
            said.append(f"The {arm.name} arm shows no clear difference: {size}.")
    return said or ["The arms cannot be compared until the question 'applied' is judged."]


def arms(experiment: Experiment, number: int) -> Table:
    rows = [
        [
            arm.name,
            f"{arm.sessions:,}",
            words.fraction(arm.applied),
            words.with_interval(arm.applied),
            words.with_interval(arm.difference) if arm.difference else "reference",
            f"{arm.applied.missing:,}",
            words.value(arm.reached),
            words.decimal(arm.added_tokens, 0),
        ]
        for arm in experiment.arms
    ]
    split = f"The split of sessions has a p-value of {words.p_value(experiment.split_p)} under the assignment"
    check = "passes that check" if experiment.randomised else "fails that check, so no effect is claimed"
    needed = (
        f"at least {words.count(experiment.sessions_needed, 'session')} with a judged firing in each arm"
        if experiment.sessions_needed
        else "a number of sessions that these data cannot yet tell"
    )
    notes = [
        *effects(experiment),
        f"{split}, with {words.count(experiment.misassigned, 'session')} in the wrong arm: it {check}.",
        f"Detecting a ten-point difference with 80% power takes {needed}.",
        "The differences' intervals hold for all arms at once. Reached: the note's text reached the context, which "
        "only checks that the arm worked. Tokens: added by the hook for each firing, at four characters a token.",
        *notes_on(arm.applied for arm in experiment.arms),
    ]
    caption = (
        f"Notes applied among relevant firings, by delivery arm as assigned to each session (seed {experiment.seed})."
    )
    columns = ("Arm", "Sessions", "Count", "Applied", "Difference", "Unknown", "Reached", "Tokens")
    return Table(f"arms-{number}" if number > 1 else "arms", caption, columns, "prrccrrr", rows, notes)
