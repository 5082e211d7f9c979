"""The section on how far the rates hold under other rules of counting, and under other kinds of interval."""

from collections.abc import Iterator

from reports import measures
from reports import wording as words
from reports.document import Table
from reports.sections.section import Section


class Robustness(Section):
    template = anchor = "robustness"

    def tables(self) -> Iterator[Table]:
        yield self._sensitivity()
        yield self._intervals()

    def _sensitivity(self) -> Table:
        window, rows, shown = self.results.setting.focus, [], []
        for variant in self.results.setting.variants:
            estimates = [self.results.find(f"{id}.{variant}", window) for id in measures.READ_ROWS]
            if estimates[0] and estimates[0].n:
                rows.append([window, measures.variant_label(variant), *map(words.with_interval, estimates)])
                shown += estimates
        columns = ("Counting", "All: any note", "Relevant: any note", "Relevant: that note", "Control", "Ratio")
        return self.captioned(Table("sensitivity", columns, "pccccc", rows, "Window"), shown)

    def _intervals(self) -> Table:
        declared = [measure.id for measure in (*self.kind.measures, *measures.FURTHER)]
        ids = [id for id in (*declared, measures.RATIO) if "." not in id]
        estimates = [estimate for estimate in self.in_each_window(ids) if estimate.n]
        rows = [
            [
                estimate.window,
                measures.label(estimate.id),
                words.value(estimate),
                words.marked_interval(estimate),
                *(words.limits(estimate.intervals[kind], estimate.scale) for kind in ("wilson", "bootstrap")),
                words.limits(estimate.bounds),
            ]
            for estimate in estimates
        ]
        columns = ("Estimate", "Value", "Default", "Wilson", "Bootstrap", "Bounds")
        return self.captioned(Table("intervals", columns, "prrrrr", rows, "Window"), estimates)
