"""Each note's firings, and the order in which to mend the notes."""

from collections.abc import Iterator

import numpy as np

from frozen.passes import APPLIED, FOLLOWED
from reports.estimates.frame import Frame, Positions
from reports.estimates.questions import answer_measure
from reports.results import Link, NoteCount, NoteTally
from reports.results.funnel import Fault
from reports.stats.counts import Bools, Floats, Ints
from reports.stats.rates import wilson

_FEWEST_SESSIONS = 2
_FAULT_AT: dict[Link | None, Fault] = {"relevant": "irrelevant", "seen": "missed", "applied": "not_applied"}


class Namings:
    """One element for each pair of a counted row and a note that it names."""

    def __init__(self, frame: Frame) -> None:
        self._frame, said = frame, frame.judgement
        sizes = np.fromiter((len(row.notes) for row in frame.rows), np.int64)
        self._starts = np.cumsum(sizes) - sizes
        self._row = np.repeat(np.arange(len(sizes)), sizes)
        self._note = np.fromiter((note for row in frame.rows for note in row.notes), np.int64)
        self._notes = int(self._note.max(initial=-1)) + 1
        self._judged = (frame.human & said.answered & said.says_which)[self._row]
        self._relevant = self._judged & self._among(said.chosen)
        self._delivered = self._relevant & ~frame.undelivered[self._row]
        self._opened = self._among([outcome.opened for outcome in frame.outcomes])

    def left_unopened(self) -> list[NoteCount]:
        known = self._delivered & self._frame.known[self._row]
        return self._ranked(known & ~self._opened, known)

    def named_wrongly(self) -> list[NoteCount]:
        return self._ranked(self._judged & ~self._relevant, self._judged)

    def tallies(self, focus: str, weakest: Link | None) -> Iterator[NoteTally]:
        """In the window `focus`, the notes that fail at the weakest link come first."""
        frame, row = self._frame, self._row
        known, seen = self._delivered & frame.seen_known[row], self._among(frame.seen_notes)
        followed = answer_measure(frame, APPLIED, APPLIED, FOLLOWED, frame.every).share(frame.judgement_on(APPLIED))
        counted = {
            "named": frame.human[row],
            "judged": (frame.human & frame.judgement.answered)[row],
            "relevant": self._relevant,
            "irrelevant": self._judged & ~self._relevant,
            "seen": known & seen,
            "missed": known & ~seen,
            "opened": self._delivered & self._opened,
            "applied": known & seen & (followed.hit > 0)[row],
            "not_applied": known & seen & (followed.counted > followed.hit)[row],
        }
        could_fail: dict[Fault, Bools] = {
            "missed": known,
            "irrelevant": counted["judged"],
            "not_applied": counted["applied"] | counted["not_applied"],
        }
        for window, rows in frame.windows.items():
            inside, leading = rows[row], _FAULT_AT.get(weakest) if window == focus else None
            counts = {field: self._count(pairs & inside).tolist() for field, pairs in counted.items()}
            sessions = self._sessions(counted["named"] & inside).tolist()
            priorities = {
                fault: self._priority(counted[fault] & inside, among & inside) for fault, among in could_fail.items()
            }
            tallies = []
            for note in np.flatnonzero(counts["named"]).tolist():
                fault = max(priorities, key=lambda fault: priorities[fault][note])
                if leading and priorities[leading][note]:
                    fault = leading
                priority = round(float(priorities[fault][note]), 6)
                tallies.append(
                    NoteTally(
                        note=note,
                        window=window,
                        sessions=sessions[note],
                        fault=fault if priority else None,
                        priority=priority,
                        **{field: by_note[note] for field, by_note in counts.items()},
                    )
                )
            tallies.sort(key=lambda tally: (-tally.priority, -tally.named, tally.note))
            yield from sorted(tallies, key=lambda tally: tally.fault != leading) if leading else tallies

    def _among(self, positions: Positions) -> Bools:
        places = (
            start + at for start, notes in zip(self._starts.tolist(), positions, strict=True) for at in notes or ()
        )
        pairs = np.zeros(len(self._row), np.bool_)
        pairs[np.fromiter(places, np.int64)] = True
        return pairs

    def _count(self, pairs: Bools) -> Ints:
        return np.bincount(self._note[pairs], minlength=self._notes)

    def _sessions(self, pairs: Bools) -> Ints:
        distinct = np.unique(self._frame.session[self._row[pairs]] * self._notes + self._note[pairs])
        return np.bincount(distinct % max(self._notes, 1), minlength=self._notes)

    def _priority(self, faulty: Bools, among: Bools) -> Floats:
        """The lower limit keeps 1 of 1 below 30 of 60. Sharing a firing keeps a hook's spare names from swamping it."""
        row, hits, rows = self._row[among], self._count(faulty), self._count(among)
        firings = np.bincount(self._note[among], 1 / np.bincount(row)[row], self._notes)
        priority = np.zeros(self._notes)
        for note in np.flatnonzero(self._sessions(faulty) >= _FEWEST_SESSIONS):
            priority[note] = wilson(hits[note], rows[note])[0] * firings[note]
        return priority

    def _ranked(self, faulty: Bools, among: Bools) -> list[NoteCount]:
        hits, rows = self._count(faulty), self._count(among)
        ranked = np.lexsort((rows, -hits))[: np.count_nonzero(hits)]
        return [NoteCount(note=note, k=int(hits[note]), n=int(rows[note])) for note in ranked.tolist()]
