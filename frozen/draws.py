"""The random sample of rows that is judged again and labelled, and the order in which a rater is shown it."""

from collections.abc import Container, Mapping, Sequence
from hashlib import sha256
from itertools import accumulate, pairwise
from typing import NamedTuple

from frozen.ledger import Entry
from frozen.passes import UNSURE
from frozen.records import Record, decode_lines
from frozen.store import Files

DRAWS = "judging/samples.jsonl"

MOST_SKIPPED = 0.10
"""Past this share of blank and unsure rows, labels are no random sample: hard rows are the likeliest to be skipped."""

FEWEST_LABELS = 20
"""Fewer labels than this correct nothing."""

SHOWN_BEFORE = "shown_before"
"""The fact, in a `label` entry of the ledger, that lists where verdicts on its rows had been shown."""


class Draw(Record, frozen=True):
    """A simple random sample, with the rows that it was drawn from. A question's draws have no row in common."""

    question: str
    seed: int
    pool: tuple[str, ...]
    sample: tuple[str, ...]
    """The first rows of the pool in its seeded order."""
    sizes: tuple[int, ...]
    """Each size at which the sample was handed out. The rows that one size added to the last are an instalment."""
    open: bool = False
    """No rater has had it yet, so new rows join its pool. Once a rater has, they get another draw."""
    displaced: tuple[str, ...] = ()
    """Rows that were in the sample while it was open, and may have been judged again, until new rows came."""
    trial: tuple[str, ...] = ()
    """Rows for trials, from the far end of the seeded order. The sample never grows as far as one of them."""


def read_draws(files: Files) -> list[Draw]:
    return decode_lines(files.read(DRAWS), Draw, DRAWS)


def seeded_key(row: str, seed: int, purpose: str) -> bytes:
    """What every seeded order sorts by: the SHA-256 of `seed:purpose:row id`."""
    return sha256(f"{seed}:{purpose}:{row}".encode()).digest()


def ever_sampled(draws: Sequence[Draw], question: str) -> set[str]:
    """The rows that a re-judge may have been asked."""
    return {row for draw in draws if draw.question == question for row in (*draw.sample, *draw.displaced)}


def trial_rows(draws: Sequence[Draw], question: str) -> set[str]:
    return {row for draw in draws if draw.question == question for row in draw.trial}


def labelling_order(draws: Sequence[Draw], question: str) -> list[str]:
    """The sample in the order of the page and the sheet: instalment by instalment, each in the seeded order `label`.

    Growth never reorders the rows that a rater already had. So the rows of one draw come in a random order of its
    pool, and a rater who stops anywhere has a simple random sample of each draw.
    """
    own = [draw for draw in draws if draw.question == question]
    places = {
        row: (instalment, seeded_key(row, own[0].seed, "label"))
        for draw in own
        for instalment, (start, end) in enumerate(pairwise((0, *draw.sizes)))
        for row in draw.sample[start:end]
    }
    return sorted(places, key=places.__getitem__)


class RandomLabels(NamedTuple):
    rows: frozenset[str]
    """The rows whose labels are a random sample, and can correct the judge. None of them is unsure."""
    reached: int
    """Sampled rows up to where the rater stopped."""
    skipped: int
    """Those of them that are blank or unsure."""


def random_labels(
    draws: Sequence[Draw], question: str, asked: Container[str], answers: Mapping[str, str]
) -> RandomLabels:
    """Which of one rater's `answers`, by row id, are a random sample of the `asked` rows.

    They are those of each draw up to where the rater stopped. If too many of these are blank or unsure, they are
    those of the most instalments in which few enough are; and failing that, there are none.
    """
    order = [row for row in labelling_order(draws, question) if row in asked]
    own = [(draw, set(draw.sample)) for draw in draws if draw.question == question]
    shown = [[row for row in order if row in sample] for _, sample in own]
    decided = {row for row in order if answers.get(row, UNSURE) != UNSURE}
    reached = {row for rows in shown for row in _up_to_the_stop(rows, answers)}
    candidates = [reached]
    for instalments in range(max((len(draw.sizes) for draw, _ in own), default=0), 0, -1):
        whole = [sample.intersection(draw.sample[: draw.sizes[:instalments][-1]]) for draw, sample in own]
        # Draw by draw, from the newest: a later draw that went badly does not undo an earlier one.
        candidates += [reached.intersection(set().union(*whole[:count])) for count in range(len(own), 0, -1)]
    usable = (rows & decided for rows in candidates if len(rows - decided) <= MOST_SKIPPED * len(rows))
    return RandomLabels(frozenset(max(usable, key=len, default=())), len(reached), len(reached - decided))


def _up_to_the_stop(rows: Sequence[str], answers: Container[str]) -> Sequence[str]:
    """Up to the last answer before which few enough rows are blank. An answer far ahead of the rest is left out."""
    blanks = accumulate(row not in answers for row in rows)
    counted = enumerate(zip(rows, blanks, strict=True), 1)
    stops = (place for place, (row, blank) in counted if row in answers and blank <= MOST_SKIPPED * place)
    return rows[: max(stops, default=0)]


def shown_before(entries: Sequence[Entry], name: str) -> list[str] | None:
    """Where verdicts on the rows of this pass had been shown before they were labelled, such as `agree` or `export`.

    `report` means that a report which holds them had been written; nothing tells whether it was read. None where
    nothing is known to have been shown, but some of the labels are from a version that did not record it.
    """
    recorded = [entry.facts.get(SHOWN_BEFORE) for entry in entries if entry.step == "label" and entry.subject == name]
    places = sorted({place for places in recorded for place in places or ()})
    return None if None in recorded and not places else places
