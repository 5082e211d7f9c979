"""A catalogue study's rows as pairs of a prompt and a note: those that were needed, and those that were loaded."""

from typing import NamedTuple

import numpy as np

from frozen.outcomes import Outcome
from reports.estimates.frame import Frame, Judgement, column
from reports.estimates.hook_rates import notes_unsaid
from reports.stats.counts import Bools, Ints


class Needs(NamedTuple):
    """One entry for each pair of a prompt and a note that it needed."""

    row: Ints
    note: Ints
    seen: Bools
    missed: Bools
    typed: Bools
    """It was seen because the person had typed the skill's name."""
    named: Bools
    unnamed: Bools
    """A hook ran and did not name it."""


class Loads(NamedTuple):
    """One entry for each note that the agent loaded in a prompt's turn."""

    row: Ints
    note: Ints
    judged: Bools
    """Its row has a verdict, and no other prompt of the turn may have been the reason for the load."""
    unneeded: Bools
    shared: Bools


class Pairs:
    """By one pass's verdicts, a judge's or a person's."""

    def __init__(self, frame: Frame, judgement: Judgement) -> None:
        says_which = column(at is not None for at in judgement.chosen) & ~notes_unsaid(frame, judgement)
        self.judged = frame.human & (judgement.yes | judgement.no) & says_which
        """The rows whose verdict says which notes they needed."""
        needs, loads = [], []
        for at in np.flatnonzero(frame.human).tolist():
            notes, outcome = frame.rows[at].notes, frame.outcomes[at]
            chosen = judgement.chosen[at] or () if self.judged[at] else ()
            needs += [(at, notes[position], *_fate(position, outcome)) for position in chosen]
            for position in outcome.opened:
                shared = position in outcome.shared
                judged = self.judged[at] and not shared
                loads.append((at, notes[position], judged, judged and position not in chosen, shared))
        need_columns = np.array(needs, np.int64).reshape(-1, len(Needs._fields)).T
        load_columns = np.array(loads, np.int64).reshape(-1, len(Loads._fields)).T
        self.needs = Needs(need_columns[0], need_columns[1], *need_columns[2:].astype(np.bool_))
        self.loads = Loads(load_columns[0], load_columns[1], *load_columns[2:].astype(np.bool_))


def _fate(position: int, outcome: Outcome) -> tuple[bool, bool, bool, bool, bool]:
    seen = None if outcome.unknown or outcome.seen is None else position in outcome.seen
    typed = any(sighting.note == position and sighting.route == "typed" for sighting in outcome.sightings)
    named = None if outcome.named is None else position in outcome.named
    return seen is True, seen is False, typed and seen is True, named is True, named is False
