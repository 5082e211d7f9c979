"""The funnel link by link, and a hook's notes one by one. Every count leads to its rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from reports import wording as words
from reports.document import Table, notes_on, screening_note
from reports.names import Names
from reports.results import NoteTally, Results
from reports.selection import Linked, Selection, linked_count
from reports.text.flow import FunnelExit, Stage, counted, delivered_condition, shown_funnels, stages

_FAULTS = {"missed": "deliver its text", "irrelevant": "reword its line", "not_applied": "enforce it", None: words.NONE}


def _together(exits: Sequence[FunnelExit]) -> str:
    if len(exits) < 2:
        return counted(exits[0]) if exits else "0"
    either = " or ".join(exit_.selection.where for exit_ in exits)
    return linked_count(sum(exit_.rows for exit_ in exits), replace(exits[0].selection, where=either))


def _link_cells(before: Stage, stage: Stage) -> list[str]:
    if stage.rows is None:
        entered = words.NONE if before.rows is None else counted(before)
        set_aside = _together(stage.exits) if stage.exits else words.NONE
        return [stage.label, entered, words.NONE, words.NONE, set_aside, "not measured", words.NONE]
    rate = stage.rate
    return [
        stage.label,
        counted(before),
        counted(stage),
        _together([exit_ for exit_ in stage.exits if exit_.lost]),
        _together([exit_ for exit_ in stage.exits if not exit_.lost]),
        words.with_interval(rate) if rate is None or rate.n else "not measured",
        words.basis(rate) if rate and rate.n else words.NONE if rate else "counted",
    ]


def funnel(results: Results) -> Table:
    flows = {shown.window: stages(results, shown) for shown in shown_funnels(results)}
    rows = [[window, *_link_cells(*pair)] for window, flow in flows.items() for pair in pairwise(flow)]
    every = [stage for flow in flows.values() for stage in flow]
    notes = [
        "Those that entered a link passed it, were lost, or were set aside because it is unknown for them or does not "
        "apply. The rate is of those for which it is known, uncorrected, with its 95% interval.",
        *(f"{stage.label} ({window}): {stage.remark}" for window in flows for stage in flows[window] if stage.remark),
        *notes_on(stage.rate for stage in every),
    ]
    columns = ("Link", "Entered", "Passed", "Lost", "Set aside", "Rate", "Basis")
    return Table("funnel", f"The {words.row_noun(results)}s at each link.", columns, "prrrrcl", rows, notes, "Window")


def hook_notes(results: Results, names: Names) -> Table:
    delivered = f"{delivered_condition(results)} and relevant"

    def row(tally: NoteTally) -> list[str]:
        def rows_where(condition: str) -> Selection:
            return Selection(condition, tally.window, tally.note)

        fates = [
            linked_count(tally.missed, rows_where(f"{delivered} and not seen")),
            linked_count(tally.seen, rows_where(f"{delivered} and seen")),
            linked_count(tally.opened, rows_where(f"{delivered} and opened")),
        ]
        if tally.relevant and not tally.missed + tally.seen:
            fates = [words.NONE if count == "0" else count for count in fates]
        return [
            tally.window,
            Linked(names.note(tally.note), rows_where("human")),
            linked_count(tally.named, rows_where("human")),
            linked_count(tally.irrelevant, rows_where("human and irrelevant")),
            linked_count(tally.relevant, rows_where("human and relevant")),
            *fates,
            _FAULTS[tally.fault],
        ]

    windows = [shown.window for shown in shown_funnels(results)]
    rows = [row(tally) for window in windows for tally in results.notes if tally.window == window]
    notes = [
        "Never seen, seen and opened are of the delivered firings in which that note was relevant. Notes are ranked by "
        "their faulty firings at the lower 95% limit, so a small count does not lead. In the headline's period, those "
        "that fail at the weakest link come first.",
        *screening_note(results),
    ]
    columns = ("Note", "Named", "Not relevant", "Relevant", "Never seen", "Seen", "Opened", "Remedy")
    caption = "Every note that the hook named for a human prompt, the first to mend first."
    return Table("notes", caption, columns, "prrrrrrl", rows, notes, "Window", named=True)
