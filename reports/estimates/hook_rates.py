"""The rates of a hook's firings: delivered, relevant, opened and seen, and the same with one rule changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from reports.estimates import ids
from reports.estimates.frame import Frame, Judgement, Positions, Share, column, overlap
from reports.estimates.measures import Measure, Measurer
from reports.results import Estimate
from reports.stats.counts import Bools

_MOST_UNSAID = 0.1


def measures(frame: Frame) -> list[Measure]:
    """Every rate of a hook study under the protocol's own rules."""
    return [*published_measures(frame), *seen_measures(frame)]


def published_measures(frame: Frame) -> list[Measure]:
    """The rates that need nothing but opens, and which format 1 has too."""
    # In the holdout arm nothing was meant to arrive.
    meant, shown = frame.human & ~frame.holdout, frame.arrived | frame.undelivered
    return [
        _counted("machine", Share(~frame.human, frame.every, ~frame.every)),
        _counted("delivered", Share(frame.arrived, meant & shown, meant & ~shown)),
        Measure("relevant", lambda said: Share(said.yes, said.answered, ~said.answered).within(frame.human)),
        *open_measures(frame),
        *_logged_reads(frame),
    ]


def open_measures(frame: Frame, variant: str = "") -> list[Measure]:
    """Opened of all firings, of relevant ones, a relevant note of relevant ones, and the control."""
    opens = _Opens(frame, variant)
    suffix, among = f".{variant}" if variant else "", opens.rows & frame.known
    conditional = {ids.RIGHT: opens.any_of_relevant, ids.RIGHT_NOTE: opens.relevant_note, ids.CONTROL: opens.control}
    corrected = (ids.RIGHT, ids.RIGHT_NOTE) if variant in ("", ids.SAME_TURN) else ()
    return [
        _counted(f"opened{suffix}", opens.anything),
        *(
            Measure(name + suffix, share, among=among, possible=opens.opened, correct=name in corrected)
            for name, share in conditional.items()
        ),
    ]


def seen_measures(frame: Frame, *, same_turn: bool = False) -> list[Measure]:
    notes, suffix = frame.seen_notes, f".{ids.SAME_TURN}" if same_turn else ""
    if same_turn:
        notes = [outcome.seen and _without(outcome.seen, outcome.seen_late) for outcome in frame.outcomes]
    rows, known, seen = frame.human & ~frame.undelivered, frame.seen_known, column(notes)
    anything, fired = Share(seen, known, ~known).within(rows), frame.human & ~frame.holdout

    def relevant_seen(said: Judgement) -> Share:
        return relevant_note_share(said, notes, known, rows & said.yes)

    def fired_seen(said: Judgement) -> Share:
        # Irrelevant firings with no transcript are left out as well, or they alone would stand for those sessions.
        told = known & said.answered & said.says_which & ~notes_unsaid(frame, said)
        return Share(relevant_seen(said).hit, told, ~told).within(fired)

    return [
        _counted(ids.SEEN + suffix, anything),
        Measure(ids.RELEVANT_SEEN + suffix, relevant_seen, among=rows & known, possible=seen),
        Measure(ids.IRRELEVANT_SEEN + suffix, lambda said: anything.within(said.no), correct=False),
        Measure(ids.FIRED_SEEN + suffix, fired_seen, among=fired & known, possible=seen & rows),
    ]


def notes_unsaid(frame: Frame, said: Judgement) -> Bools:
    """The firings with several notes, if the verdicts on them often say yes without saying which note; else none.

    A no always counts, so leaving out only those yeses would make a rate over all firings too low.
    """
    if not (unsaid := np.count_nonzero(said.yes & ~said.says_which)):
        return ~frame.every
    several = column(len(row.notes) > 1 for row in frame.rows)
    rows: Bools = several & (unsaid > _MOST_UNSAID * np.count_nonzero(said.yes & several))
    return rows


def relevant_note_share(said: Judgement, notes: Positions, known: Bools, rows: Bools) -> Share:
    """Of `rows`, those in which one of the notes that `said` chose is among `notes`."""
    told = known & said.says_which
    return Share(overlap(said.chosen, notes, rows & told), told, ~told).within(rows)


def open_ratios(measurer: Measurer, opens: Sequence[Measure], suffix: str = "") -> Iterator[Estimate]:
    """The open rate of relevant firings over that of the control, in each window."""
    by_id = {measure.id: measure for measure in opens}
    return measurer.contrast(ids.RATIO + suffix, by_id[ids.RIGHT + suffix], by_id[ids.CONTROL + suffix], ratio=True)


def sensitivity(measurer: Measurer, *, resample: bool) -> Iterator[Estimate]:
    """The open rates and their ratio again, under each changed rule."""
    for variant in ids.variants(measurer.frame.design):
        opens = open_measures(measurer.frame, variant)
        opens = opens if resample else without_bootstrap(opens)
        for measure in opens:
            yield from measurer.rates(measure)
        yield from open_ratios(measurer, opens, f".{variant}")


def without_bootstrap(measures: Sequence[Measure]) -> list[Measure]:
    return [replace(measure, resample=False) for measure in measures]


def _counted(name: str, share: Share) -> Measure:
    return Measure(name, lambda _: share, question=None)


def _logged_reads(frame: Frame) -> list[Measure]:
    if not any(snapshot.summary.logged_reads for snapshot in frame.snapshots):
        return []
    read = column(outcome.logged_read for outcome in frame.outcomes)
    known = column(outcome.logged_read is not None for outcome in frame.outcomes)
    logged = Share(read, known, ~known).within(frame.human & ~frame.undelivered)
    return [
        _counted("logged_reads", logged),
        Measure("relevant_logged_reads", lambda said: logged.within(said.yes), correct=False),
    ]


def _without(notes: Sequence[int], gone: Sequence[int]) -> Sequence[int]:
    return [note for note in notes if note not in gone] if gone else notes


class _Opens:
    """What was opened under one variant of the rules."""

    def __init__(self, frame: Frame, variant: str) -> None:
        self._frame, self._strike_read_before = frame, variant == ids.NOT_READ_BEFORE
        self._notes: Positions = [outcome.otherwise.get(variant, outcome.opened) for outcome in frame.outcomes]
        self.rows = frame.human & ~frame.undelivered
        if self._strike_read_before:
            # A note that was already read is struck out, and a firing leaves when none of its notes is left.
            self._notes = self._unread(self._notes)
            pairs = zip(frame.rows, frame.outcomes, strict=True)
            self.rows &= column(len(outcome.read_before) < len(row.notes) for row, outcome in pairs)
        self.opened = column(self._notes)

    @cached_property
    def anything(self) -> Share:
        return Share(self.opened, self._frame.known, ~self._frame.known).within(self.rows)

    def any_of_relevant(self, said: Judgement) -> Share:
        return self.anything.within(self._relevant(said))

    def relevant_note(self, said: Judgement) -> Share:
        return relevant_note_share(said, self._notes, self._frame.known, self.rows & self._relevant(said))

    def control(self, said: Judgement) -> Share:
        return self.anything.within(said.no)

    def _relevant(self, said: Judgement) -> Bools:
        if not self._strike_read_before:
            return said.yes
        return said.yes & column(notes is None or notes for notes in self._unread(said.chosen))

    def _unread(self, positions: Positions) -> Positions:
        pairs = zip(positions, self._frame.outcomes, strict=True)
        return [notes and _without(notes, outcome.read_before) for notes, outcome in pairs]
