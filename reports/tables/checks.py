"""Tables of what checks the judge: agreement between passes, and the correction by labels."""

from collections.abc import Iterator, Sequence

from frozen.passes import RELEVANCE
from reports import wording as words
from reports.document import SCREENING, Table, notes_on
from reports.results import Agreement, Results
from reports.stats.interval import PERSON_ONLY
from reports.text.corrections import labels_wanted, used_corrections, what_the_judge_bought


def _pair(comparison: Agreement) -> str:
    return f"{comparison.a} and {comparison.b}"


def _screening(comparisons: Sequence[Agreement]) -> list[str]:
    return [SCREENING] if any(comparison.screening for comparison in comparisons) else []


def agreement(comparisons: Sequence[Agreement], more_notes: Sequence[str] = ()) -> Table:
    rows = [
        [
            _pair(comparison),
            f"{comparison.agree:,}/{comparison.n:,}",
            "undefined" if comparison.kappa is None else words.decimal(comparison.kappa, 3),
            words.limits((comparison.low, comparison.high), "ratio"),
            words.decimal(comparison.ac1, 3),
            words.p_value(comparison.mcnemar),
        ]
        for comparison in comparisons
    ]
    notes = [f"{_pair(comparison)}: {comparison.note}" for comparison in comparisons if comparison.note]
    notes += [
        f"{_pair(comparison)}: kappa is {words.decimal(comparison.weighted_kappa, 3)} with the draws weighted."
        for comparison in comparisons
        if comparison.weighted_kappa is not None
    ]
    if any(comparison.kind == "rejudge" for comparison in comparisons):
        notes.append("A judge's agreement with itself is consistency, not accuracy.")
    caption = "Agreement between passes: Cohen's kappa, Gwet's AC1 and McNemar's exact test."
    columns = ("Passes", "Agree", "Kappa", "95% interval", "AC1", "McNemar p")
    return Table("agreement", caption, columns, "prrrrr", rows, [*notes, *more_notes, *_screening(comparisons)])


def rater_notes(results: Results) -> list[str]:
    return [
        f"Krippendorff's alpha among {words.listed(raters.names)}, on {words.count(raters.rows, 'row')}: "
        f"{words.decimal(raters.alpha, 3)}."
        for raters in results.raters
    ]


def confusion(comparisons: Sequence[Agreement]) -> Iterator[Table]:
    for question in dict.fromkeys(comparison.question for comparison in comparisons):
        same = [comparison for comparison in comparisons if comparison.question == question]
        classes = list(dict.fromkeys(name for comparison in same for name in comparison.classes))
        rows = [
            [
                _pair(comparison),
                f"First: {name}",
                *(f"{dict(zip(comparison.classes, line, strict=True)).get(other, 0):,}" for other in classes),
            ]
            for comparison in same
            for name, line in zip(comparison.classes, comparison.table, strict=True)
        ]
        topic = f" on {question}" if question else ""
        caption = f"Confusion tables{topic}: the first pass's answers against the second's."
        columns = ("Answer", *(f"Second: {name}" for name in classes))
        yield Table(
            f"confusion-{question}", caption, columns, "p" + "r" * len(classes), rows, _screening(same), "Passes"
        )


def _by_note(comparison: Agreement) -> list[str]:
    if not (notes := comparison.notes):
        return [words.NONE, words.NONE]
    kappa = f"{words.decimal(notes.kappa)} ({words.limits((notes.low, notes.high), 'ratio')})"
    return [f"{notes.same_set:,}/{notes.rows:,}", "undefined" if notes.kappa is None else kappa]


def accuracy(comparisons: Sequence[Agreement]) -> Table:
    shown = [comparison for comparison in comparisons if comparison.precision or comparison.notes]
    rows = [
        [_pair(comparison), *map(words.with_interval, (comparison.precision, comparison.recall)), *_by_note(comparison)]
        for comparison in shown
    ]
    caption = "The judge's precision and recall against the labels, and agreement on which notes are relevant."
    notes = ["Kappa by note takes each named note as a row. Intervals are at 95%.", *_screening(shown)]
    columns = ("Passes", "Precision", "Recall", "Same notes", "Kappa by note")
    if not any(comparison.precision for comparison in shown):
        rows = [[row[0], *row[3:]] for row in rows]
        return Table("accuracy", "Agreement on which notes are relevant.", ("Passes", *columns[3:]), "prc", rows, notes)
    return Table("accuracy", caption, columns, "pccrc", rows, notes)


def corrected(results: Results) -> Table:
    rows, shown, notes = [], [], []
    for window in words.shown_windows(results):
        for mended in results.estimates:
            if mended.window != window or "_corrected" not in mended.id.partition(".")[0]:
                continue
            judged, alone = (results.find(mended.id.replace("_corrected", new, 1), window) for new in ("", "_person"))
            if judged and judged.n:
                cells = map(words.with_interval, (judged, mended, alone))
                rows.append([window, words.label(judged.id), *cells, f"{mended.n:,}"])
                shown.append(judged)
                if mended.method == PERSON_ONLY:
                    notes.append(f"{window}: the judge may be no better than chance, so the labels stand alone.")
    for correction in used_corrections(results):
        topic = "" if correction.question == RELEVANCE else f" on '{correction.question}'"
        source = f"Corrected by {words.AUTHORS[correction.by]}{topic} ({correction.rater})."
        notes.append(" ".join(filter(None, (source, what_the_judge_bought(correction), labels_wanted(correction)))))
    notes.append(
        "With few labels, a corrected rate can fall outside the other two. Each is corrected on its own, so a part "
        "can come out a little above its whole."
    )
    judged_as = "Screening" if any(estimate.screening for estimate in shown) else "Judged"
    columns = ("Estimate", judged_as, "Corrected", "Labels alone", "Labels")
    caption = "Judged rates corrected by labels on a random sample, with 95% intervals."
    return Table("corrected", caption, columns, "pcccr", rows, [*dict.fromkeys(notes), *notes_on(shown)], "Window")
