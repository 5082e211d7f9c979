"""Where every logged row ended."""

from itertools import compress

from frozen.dataset import Dataset
from reports.estimates.frame import Frame

LOGGED, REBUILT = "logged", "rebuilt"
ENDS = {
    "without_notes": "Named no note",
    "skipped": "Broken, and skipped",
    "torn": "Torn last line",
    "excluded": "In an excluded snapshot only",
    "repeated": "Frozen more than once",
    "superseded": "Rebuilt, and also logged or rebuilt before",
    "outside": "Outside every window",
    "machine": "Machine prompt",
    "withheld": "Withheld from the judge as sensitive",
    "unjudged": "No verdict",
    "undelivered": "Judged; not delivered",
    "unknown": "Judged; outcome unknown",
    "relevant_opened": "Relevant; a named note opened",
    "relevant_unopened": "Relevant; nothing opened",
    "irrelevant_opened": "Not relevant; a named note opened",
    "irrelevant_unopened": "Not relevant; nothing opened",
}
"""In the order in which a row meets them. It ends at the first that fits."""


def frozen_ids(data: Dataset, *, excluded: bool) -> set[str]:
    chosen = (snapshot for snapshot in data.snapshots if (snapshot.name in data.design.exclude) == excluded)
    return {row for snapshot in chosen for row in snapshot.ids()}


def accounting(frame: Frame) -> dict[str, int]:
    data, judgement = frame.data, frame.judgement
    summaries = [snapshot.summary for snapshot in data.snapshots]
    included = frozen_ids(data, excluded=False)
    excluded = frozen_ids(data, excluded=True) - included
    ends = {
        LOGGED: sum(summary.log.rows for summary in summaries),
        REBUILT: sum(summary.rebuilt for summary in summaries),
        "without_notes": sum(summary.log.without_notes for summary in summaries),
        "skipped": sum(summary.log.skipped for summary in summaries),
        "torn": sum(summary.log.torn for summary in summaries),
        "excluded": len(excluded),
        "repeated": sum(summary.log.firings + summary.rebuilt for summary in summaries) - len(included) - len(excluded),
        "superseded": len(included) - len(data.rows),
        "outside": len(data.rows) - len(frame.rows),
    }
    left = frame.every
    for name, rows in {
        "machine": ~frame.human,
        "withheld": frame.withheld,
        "unjudged": ~judgement.answered,
        "undelivered": frame.undelivered,
        "unknown": ~frame.known,
        "relevant_opened": judgement.yes & frame.opened,
        "relevant_unopened": judgement.yes,
        "irrelevant_opened": frame.opened,
        "irrelevant_unopened": frame.every,
    }.items():
        ends[name], left = int((left & rows).sum()), left & ~rows
    return ends


def reads(frame: Frame) -> dict[str, int]:
    """One read can credit several firings, so the two are counted apart."""
    counted = frame.human & ~frame.undelivered & frame.opened
    credited = compress(zip(frame.rows, frame.outcomes, strict=True), counted)
    return {
        "firings_credited": int(counted.sum()),
        "reads": len({(row.session, read) for row, outcome in credited for read in outcome.reads}),
    }
