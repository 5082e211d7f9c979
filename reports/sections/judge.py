"""The section on the judge: who judged what, how far passes agree, and the correction by a person's labels."""

from collections.abc import Iterator, Sequence

from frozen.draws import FEWEST_LABELS, MOST_SKIPPED
from frozen.passes import RELEVANCE, SCREENING_LIMIT
from frozen.plain import shell_word
from reports import measures
from reports import wording as words
from reports.document import Table
from reports.results import Agreement, Caveat, Raters
from reports.sections.section import Prose, Section


class JudgeChecks(Section):
    template = anchor = "judge"
    fewest_labels, most_skipped, screening_limit = FEWEST_LABELS, MOST_SKIPPED, SCREENING_LIMIT

    def label_command(self, caveat: Caveat, *flags: str, same_rater: bool = False) -> str:
        """Where more labels are wanted, the rater keeps their name: another would start with nothing labelled."""
        question = words.subject(caveat)
        raters = {used.question: used.rater for used in self.results.corrections if used.by == "human" and same_rater}
        name = words.option("--name", raters.get(question or RELEVANCE, "YOU"))
        return " ".join(["census label", name, *flags, *(["--question", shell_word(question)] if question else [])])

    def tables(self) -> Iterator[Table]:
        yield self._corrected()
        yield from agreement_tables(self.results.agreement, self.results.raters)

    def _corrected(self) -> Table:
        results, rows, shown = self.results, [], []
        for window in self.windows:
            for corrected in results.estimates:
                if corrected.window != window or measures.uncorrected(corrected.id) == corrected.id:
                    continue
                judged = results.find(measures.uncorrected(corrected.id), window)
                alone = results.find(corrected.id.replace("_corrected", "_person", 1), window)
                if judged and judged.n:
                    cells = map(words.with_interval, (judged, corrected, alone))
                    rows.append([window, measures.label(judged.id), *cells, f"{corrected.n:,}"])
                    shown.append(judged)
        judged_as = "Screening" if any(estimate.screening for estimate in shown) else "Judged"
        columns = ("Estimate", judged_as, "Corrected", "Labels alone", "Labels")
        return self.captioned(Table("corrected", columns, "pcccr", rows, "Window"), shown)


def agreement_tables(comparisons: Sequence[Agreement], raters: Sequence[Raters] = ()) -> Iterator[Table]:
    """These need no study, since `census agree` can compare two files."""
    prose = Prose(JudgeChecks.template)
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
    columns = ("Passes", "Agree", "Kappa", "95% interval", "AC1", "McNemar p")
    yield prose.captioned(Table("agreement", columns, "prrrrr", rows), comparisons, raters)
    yield _accuracy(prose, [comparison for comparison in comparisons if comparison.precision or comparison.notes])
    for question in dict.fromkeys(comparison.question for comparison in comparisons):
        same = [comparison for comparison in comparisons if comparison.question == question]
        yield prose.captioned(_confusion(question, same), question, same, macro="table_confusion")


def _pair(comparison: Agreement) -> str:
    return f"{comparison.a} and {comparison.b}"


def _accuracy(prose: Prose, comparisons: Sequence[Agreement]) -> Table:
    """Precision and recall need a person's labels. Between two judges, only the last two columns are given."""
    with_labels = any(comparison.precision for comparison in comparisons)

    def row(comparison: Agreement) -> list[str]:
        accuracy = map(words.with_interval, (comparison.precision, comparison.recall) if with_labels else ())
        if not (notes := comparison.notes):
            return [_pair(comparison), *accuracy, words.NONE, words.NONE]
        kappa = f"{words.decimal(notes.kappa)} ({words.limits((notes.low, notes.high), 'ratio')})"
        same = f"{notes.same_set:,}/{notes.rows:,}"
        return [_pair(comparison), *accuracy, same, "undefined" if notes.kappa is None else kappa]

    columns = ("Passes", *(("Precision", "Recall") if with_labels else ()), "Same notes", "Kappa by note")
    table = Table("accuracy", columns, "pccrc" if with_labels else "prc", list(map(row, comparisons)))
    return prose.captioned(table, comparisons, with_labels)


def _confusion(question: str | None, comparisons: Sequence[Agreement]) -> Table:
    classes = list(dict.fromkeys(name for comparison in comparisons for name in comparison.classes))
    rows = [
        [
            _pair(comparison),
            f"First: {name}",
            *(f"{dict(zip(comparison.classes, line, strict=True)).get(other, 0):,}" for other in classes),
        ]
        for comparison in comparisons
        for name, line in zip(comparison.classes, comparison.table, strict=True)
    ]
    columns = ("Answer", *(f"Second: {name}" for name in classes))
    return Table(f"confusion-{question}", columns, "p" + "r" * len(classes), rows, "Passes")
