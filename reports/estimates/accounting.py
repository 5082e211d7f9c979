"""Where every logged row ended; and which notes an operator should look at."""

from collections import Counter

from frozen.dataset import Dataset
from reports.estimates.frame import Frame, column
from reports.results import NoteCount

_TOP = 10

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
    chosen = (one for one in data.snapshots if (one.name in data.design.exclude) == excluded)
    return {row for snapshot in chosen for row in snapshot.ids()}


def accounting(frame: Frame) -> dict[str, int]:
    data, judgement = frame.data, frame.judgement
    summaries = [snapshot.summary for snapshot in data.snapshots]
    included = frozen_ids(data, excluded=False)
    excluded = frozen_ids(data, excluded=True) - included
    ends = {
        LOGGED: sum(one.log.rows for one in summaries),
        REBUILT: sum(one.rebuilt for one in summaries),
        "without_notes": sum(one.log.without_notes for one in summaries),
        "skipped": sum(one.log.skipped for one in summaries),
        "torn": sum(one.log.torn for one in summaries),
        "excluded": len(excluded),
        "repeated": sum(one.log.firings + one.rebuilt for one in summaries) - len(included) - len(excluded),
        "superseded": len(included) - len(data.rows),
        "outside": len(data.rows) - len(frame.rows),
    }
    unjudged, opened = ~(judgement.yes | judgement.no), column(outcome.opened for outcome in frame.outcomes)
    remote = judgement.source is not None and judgement.source.definition.remote
    left = frame.every
    for name, rows in {
        "machine": ~frame.human,
        "withheld": unjudged & column(remote and row.sensitive for row in frame.rows),
        "unjudged": unjudged,
        "undelivered": frame.undelivered,
        "unknown": ~frame.known,
        "relevant_opened": judgement.yes & opened,
        "relevant_unopened": judgement.yes,
        "irrelevant_opened": opened,
        "irrelevant_unopened": frame.every,
    }.items():
        ends[name], left = int((left & rows).sum()), left & ~rows
    return ends


def reads(frame: Frame) -> dict[str, int]:
    """One read can credit several firings, so the two are counted apart."""
    counted = frame.human & ~frame.undelivered
    credited = [
        (row, one) for row, one, yes in zip(frame.rows, frame.outcomes, counted, strict=True) if yes and one.opened
    ]
    return {
        "firings_credited": len(credited),
        "reads": len({(row.session, read) for row, outcome in credited for read in outcome.reads}),
    }


def notes_to_mend(frame: Frame) -> tuple[list[NoteCount], list[NoteCount]]:
    """The notes most often right and left unopened, and those most often named wrongly."""
    right, unopened, named, wrong = (Counter[int]() for _ in range(4))
    answered = frame.human & (frame.judgement.yes | frame.judgement.no)
    for row, outcome, chosen, yes in zip(frame.rows, frame.outcomes, frame.judgement.chosen, answered, strict=True):
        for at, note in enumerate(row.notes if yes and chosen is not None else ()):
            named[note] += 1
            if at not in (chosen or ()):
                wrong[note] += 1
            elif outcome.unknown is None and outcome.delivered is not False:
                right[note] += 1
                unopened[note] += at not in outcome.opened
    return _top(unopened, right), _top(wrong, named)


def _top(hits: Counter[int], among: Counter[int]) -> list[NoteCount]:
    ranked = sorted((note for note in hits if hits[note]), key=lambda note: (-hits[note], among[note], note))
    return [NoteCount(note=note, k=hits[note], n=among[note]) for note in ranked[:_TOP]]
