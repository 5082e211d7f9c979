"""The rows of several studies as those of one: each firing once, with its sessions, notes and rules renumbered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from frozen.dataset import Row
from frozen.design import ALL, STUDY
from frozen.passes import RELEVANCE
from frozen.rules import RuleStudy, RuleTurn
from reports.estimates.frame import Frame

PooledSession = tuple[int, int]
"""A study's place in the pool, and a session's number in that study."""


class PooledRows:
    """Where several studies hold a firing, one study's copy is counted, with that study's verdict and outcome."""

    def __init__(self, frames: Sequence[Frame]) -> None:
        self._frames = frames
        self.kept: list[dict[str, Row]] = [{} for _ in frames]
        """For each study, the rows that are counted from it, by id."""
        self.counted_as: dict[str, str] = {}
        """For a copy whose id is not that of the counted row: the counted row's id."""
        self._same_session: dict[PooledSession, PooledSession] = {}
        self._choose()

    def _choose(self) -> None:
        """The same firing has the same id; or, if only one log gave it an id of its own, the same seal."""
        taken: dict[str | tuple[str, int], tuple[int, Row]] = {}
        copies = (copy for study, frame in enumerate(self._frames) for copy in _copies(study, frame))
        for _, study, row, content in sorted(copies, key=lambda copy: (copy.lacks, copy.study, copy.row.id)):
            counted = taken.get(row.id) or taken.get(content)
            if counted is None or counted[0] == study:
                taken[row.id] = taken[content] = study, row
                self.kept[study][row.id] = row
                continue
            if counted[1].id != row.id:
                self.counted_as[row.id] = counted[1].id
            own, other = self._session((study, row.session)), self._session((counted[0], counted[1].session))
            if own != other:
                self._same_session[own] = other

    def _session(self, session: PooledSession) -> PooledSession:
        while session in self._same_session:
            session = self._same_session[session]
        return session

    @cached_property
    def first_notes(self) -> list[int]:
        """Names are private, so one study's notes cannot be matched with another's. Each keeps a range of numbers."""
        distinct = ({row.notes for row in frame.data.rows} for frame in self._frames)
        counts = (1 + max((note for notes in lists for note in notes), default=-1) for lists in distinct)
        return [0, *accumulate(counts)]

    def merged(self, *, with_windows: bool) -> list[Row]:
        groups = [{STUDY: study} for study in range(len(self._frames))]
        sessions: dict[PooledSession, int] = {}
        catalogues: dict[tuple[int, int], int] = {}

        @cache
        def notes(study: int, own: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(note + self.first_notes[study] for note in own)

        def renumbered(study: int, row: Row) -> Row:
            own_catalogue = None if row.catalogue is None else (study, row.catalogue)
            return replace(
                row,
                session=sessions.setdefault(self._session((study, row.session)), len(sessions)),
                notes=notes(study, row.notes),
                window=row.window if with_windows or row.window is None else ALL,
                groups=groups[study],
                catalogue=catalogues.setdefault(own_catalogue, len(catalogues)) if own_catalogue else None,
                new_notes=(),
                written_rules=None,
            )

        kept = ((study, row) for study, rows in enumerate(self.kept) for row in rows.values())
        rows = [renumbered(study, row) for study, row in sorted(kept, key=lambda pair: pair[1].id)]
        if rows:
            facts = tuple(facts for frame in self._frames for facts in frame.data.notes)
            rows[0] = replace(rows[0], new_notes=facts, written_rules=self._written_rules())
        return rows

    def _written_rules(self) -> RuleStudy | None:
        pooled = None
        for frame, kept in zip(self._frames, self.kept, strict=True):
            if own := frame.data.written_rules:
                turns = tuple(turn for turn in own.turns if turn.id in kept)
                pooled = _followed_by(pooled or RuleStudy((), (), (), 0), replace(own, turns=turns))
        return pooled


class _Copy(NamedTuple):
    """One study's row."""

    lacks: tuple[bool, ...]
    """The copy that lacks least is counted. What its verdict or its outcome says plays no part."""
    study: int
    row: Row
    content: tuple[str, int]
    """Its seal, and which of its study's rows with that seal it is."""


def _copies(study: int, frame: Frame) -> Iterator[_Copy]:
    judge, ties = frame.judgement.source, Counter[str]()
    for row in frame.data.rows:
        outcome, seal = frame.data.outcomes[row.id], row.seals.get(RELEVANCE, row.id)
        judged = judge is not None and judge.verdict(row.id, seal) is not None
        lacks = (row.window is None, not judged, outcome.unknown is not None, outcome.running, row.cut)
        ties[seal] += 1
        yield _Copy(lacks, study, row, (seal, ties[seal]))


def _followed_by(first: RuleStudy, second: RuleStudy) -> RuleStudy:
    def later(rules: Sequence[int]) -> tuple[int, ...]:
        return tuple(rule + len(first.rules) for rule in rules)

    projects = len(first.offered)
    turns = (
        RuleTurn(turn.id, turn.project + projects, later(turn.absent), later(turn.edited)) for turn in second.turns
    )
    return RuleStudy(
        (*first.rules, *second.rules),
        (*first.offered, *map(later, second.offered)),
        (*first.turns, *turns),
        first.eligible + second.eligible,
        first.unknown_instructions + second.unknown_instructions,
        first.without_work + second.without_work,
        first.excluded + second.excluded,
    )
