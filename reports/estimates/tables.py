"""A study's data as two tables, on which every measure is a filter and a count.

`rows` has one line for each firing or prompt. `pairs` has one for each row and note, or row and written rule, of which
anything is known: a catalogue's hundreds of notes have a line only where one was needed, loaded, seen or named. Their
columns are the words of `reports.selection`, and a fact that is not known is null.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations

import numpy as np
import polars as pl
from msgspec.structs import replace

from frozen.catalogue import NOTE_KINDS, SOURCE_OF
from frozen.dataset import Dataset
from frozen.design import ALL
from frozen.errors import Stopped
from frozen.outcomes import OUTCOMES, SET_ASIDE_BECAUSE
from frozen.passes import (
    APPLIED,
    CANNOT_TELL,
    FOLLOWED,
    NO,
    NOT_FOLLOWED,
    RELEVANCE,
    RULES,
    UNSURE,
    YES,
    Pass,
    Verdict,
    reported_pass,
)
from frozen.rules import RuleTurn
from reports.estimates.view import View
from reports.estimates.words import with_needs_that_count, with_pair_words, with_words_from_pairs
from reports.measures import CATALOGUE, HOOK, NOT_READ_BEFORE, SAME_TURN, Measure, Requirement
from reports.results import Remark
from reports.selection import all_of
from reports.stats.counts import Bools, Counts, Ints

UNEVEN_CUT = 0.05
"""Windows whose shares of cut prompts differ by more than this could be told apart by the judge."""
_MOST_UNSAID = 0.1
_MOST_NOTES = 2**24
"""A pair's key is its row's number times this, plus the note's position in that row."""

Positions = Iterable[Sequence[int] | None]
"""For each row, some of its notes by position, or None where they are not known."""


def column(values: Iterable[object]) -> Bools:
    return np.fromiter(map(bool, values), np.bool_)


def _facts(values: Iterable[bool | None]) -> pl.Series:
    return pl.Series(list(values), dtype=pl.Boolean)


def _keys(positions: Positions) -> Ints:
    return np.fromiter((row * _MOST_NOTES + at for row, notes in enumerate(positions) for at in notes or ()), np.int64)


def _is_among(positions: Positions) -> pl.Expr:
    return pl.col("key").is_in(pl.Series(_keys(positions)).implode())


@dataclass(frozen=True, eq=False)
class Share:
    """What each row adds to a rate: to its hits, to its count, and to what is missing from that count.

    The columns hold booleans for a rate over rows, and integers for a rate over pairs.
    """

    hit: Bools | Ints
    counted: Bools | Ints
    missing: Bools | Ints

    def within(self, rows: Bools) -> "Share":
        return Share(self.hit * rows, self.counted * rows, self.missing * rows)

    def by_row(self, rows: Bools) -> Counts:
        return Counts(self.hit[rows].astype(np.int64), self.counted[rows].astype(np.int64))


class Judgement:
    """One pass's verdict on each row, or none at all."""

    def __init__(self, tables: "Tables", question: str, source: Pass | None, remark: Remark | None = None) -> None:
        self.question, self.source = question, source
        given = (source.verdict(row.id, row.seals.get(question)) if source else None for row in tables.stored)
        self.verdicts = verdicts = [
            verdict and verdict.as_met(outcome.seen) for verdict, outcome in zip(given, tables.outcomes, strict=True)
        ]
        self.remarks: list[Remark] = [remark] if remark else []
        codes: dict[str | None, int] = {None: 0, UNSURE: 1, YES: 2, NO: 3}
        answers = (codes.setdefault(verdict.answer if verdict else None, len(codes)) for verdict in verdicts)
        self.answer: Ints = np.fromiter(answers, np.int16)
        """Each row's answer as its place in `answers`, which is 0 where it has none."""
        self.answers = list(codes)
        self.answered: Bools = self.answer > codes[UNSURE]
        self.yes: Bools = self.answer == codes[YES]
        self.chosen: list[Sequence[int] | None] = [verdict.notes if verdict else None for verdict in verdicts]

    @property
    def says_which(self) -> Bools:
        """An imported label can say yes without saying which note."""
        return column(notes is not None for notes in self.chosen)

    def equals(self) -> Iterator[Sequence[Sequence[int]]]:
        """For each row, the groups of notes of which any one would have met a need."""
        return (verdict.equals if verdict else () for verdict in self.verdicts)


class Tables:
    """The rows that a report counts. A row's number is its place in `stored`, and in every array and table here."""

    def __init__(self, data: Dataset, *, outside_too: bool = False, every_pair_of: int | None = None) -> None:
        """For `census export`, the rows outside every window can be kept, and one note can have all its pairs."""
        self.data, self.design, self._every_pair_of = data, data.design, every_pair_of
        self.stored = [row for row in data.rows if outside_too or row.window is not None]
        try:
            self.outcomes = [data.outcomes[row.id] for row in self.stored]
        except KeyError:
            raise Stopped(f"{OUTCOMES} lacks a row that the report counts. Run: census join") from None
        self.snapshots = [snapshot for snapshot in data.snapshots if snapshot.name not in self.design.exclude]
        self.kind = CATALOGUE if any(snapshot.summary.catalogue for snapshot in self.snapshots) else HOOK
        self.session = np.fromiter((row.session for row in self.stored), np.int64)
        self.sessions = int(self.session.max(initial=-1)) + 1
        self.every = np.ones(len(self.stored), np.bool_)
        self.human = column(not row.machine for row in self.stored)
        self.windows = {
            name: column(row.window is not None if name == ALL else row.window == name for row in self.stored)
            for name in self.design.window_names
        }
        self.named_windows = [name for name in self.windows if name != ALL]
        self._judgements: dict[str, Judgement] = {}
        self._views: dict[tuple[Judgement, str], View] = {}

    # Counting

    def view(self, said: Judgement | None = None, variant: str = "") -> View:
        """Under the reported verdicts, or with those of `said` on its question; and with one rule changed."""
        said = said or self.judgement
        on_rules = said.source is not None and said.source.definition.question.per_rule
        # A comparison of one rule takes the place of the sample's verdicts, and so needs a view of its own.
        if said is self.judgement_on(RULES if on_rules else said.question):
            said, on_rules = self.judgement, False
        if (said, variant) not in self._views:
            # Each variant is counted in one go, and a large study has no room for them all.
            self._views = {key: view for key, view in self._views.items() if key[1] in ("", variant)}
            judgements = {name: self.judgement_on(name) for name in (RELEVANCE, APPLIED, RULES, *self.questions)}
            judgements |= {said.question: said, **({RULES: said} if on_rules else {})}
            self._views[said, variant] = self._view(judgements, variant)
        return self._views[said, variant]

    def where(self, condition: str, said: Judgement | None = None, variant: str = "") -> Bools:
        """The rows for which the condition is known to hold."""
        return self.view(said, variant).of_rows(condition).fill_null(False).to_numpy()

    def share(self, measure: Measure, said: Judgement | None = None) -> Share:
        view = self.view(said, measure.variant)
        holds = view.of_pairs if measure.of_pairs else view.of_rows
        known = all_of(measure.among, measure.known, f"not unknown({measure.hit})")
        among, counted, hit = (holds(part).fill_null(False) for part in (measure.among, known, measure.hit))
        parts = [counted & hit, counted, among & ~counted]
        if not measure.of_pairs:
            return Share(*(part.to_numpy() for part in parts))
        if measure.rule is not None:
            parts = [part & view.pairs["rule"].eq_missing(measure.rule) for part in parts]
        row = view.pairs["row"]
        return Share(*(np.bincount(row.filter(part).to_numpy(), minlength=len(self.stored)) for part in parts))

    def count(self, share: Share) -> Counts:
        """A share's hits and rows in each session."""
        rows = share.counted.astype(np.bool_, copy=False)
        session, by_row = self.session[rows], share.by_row(rows)
        return Counts(*(np.bincount(session, part, self.sessions).astype(np.int64) for part in (by_row.k, by_row.n)))

    @property
    def traced(self) -> Bools:
        """The human prompts whose outcome a transcript shows."""
        return self.where("human and not unknown(any_opened)")

    def sessions_in(self, rows: Bools) -> int:
        return int(np.count_nonzero(np.bincount(self.session[rows])))

    @cached_property
    def sources(self) -> set[Requirement]:
        present: dict[Requirement, bool] = {
            "hook": any(outcome.named is not None for outcome in self.outcomes),
            "typed_skills": any(way.route == "typed" for outcome in self.outcomes for way in outcome.sightings),
            "built_in": any(facts.owner == "client" for facts in self.data.notes),
            "departures": any(row.asked_notes for row in self.stored),
            "read_log": any(snapshot.summary.logged_reads for snapshot in self.snapshots),
        }
        return {source for source, is_present in present.items() if is_present}

    # Verdicts

    def reported(self, question: str) -> Pass | None:
        return reported_pass(self.data.passes, question, self.design.reported_passes.get(question))

    @cached_property
    def questions(self) -> dict[str, Pass]:
        """The reported pass of each question that has one."""
        names = dict.fromkeys(pass_.definition.question.name for pass_ in self.data.passes)
        return {name: source for name in names if (source := self.reported(name))}

    def judgement_of(self, source: Pass) -> Judgement:
        return Judgement(self, source.definition.question.name, source)

    def judgement_on(self, question: str) -> Judgement:
        """The verdicts of the pass that is reported for this question."""
        if question not in self._judgements:
            self._judgements[question] = Judgement(self, question, self.reported(question))
        return self._judgements[question]

    @property
    def judgement(self) -> Judgement:
        """The reported verdicts on relevance."""
        return self.judgement_on(RELEVANCE)

    @cached_property
    def pooled(self) -> Judgement:
        """The verdicts on relevance that may be pooled or compared across windows."""
        source, cut = self.judgement.source, column(row.cut for row in self.stored)
        groups = (self.windows[name] & self.human for name in self.named_windows)
        shares = [cut[rows].mean() for rows in groups if rows.any()]
        uneven = any(abs(a - b) > UNEVEN_CUT for a, b in combinations(shares, 2))
        if source is None or source.definition.cut_alike or not uneven:
            return self.judgement
        wanted = replace(source.definition, cut_alike=True)
        alike = next((pass_ for pass_ in self.data.passes if pass_.definition == wanted), None)
        return Judgement(self, RELEVANCE, alike, "cut_alike" if alike else "uneven_cut")

    def judgement_in(self, window: str, question: str = RELEVANCE) -> Judgement:
        """The verdicts for one named window. Any other `window`, such as `all`, a pair or a week, may span several."""
        if question != RELEVANCE:
            return self.judgement_on(question)
        return self.judgement if window in self.named_windows else self.pooled

    # When each row came

    @cached_property
    def weeks(self) -> tuple[list[str], Ints]:
        """The Mondays of the weeks that have rows, in order, and each row's place among them."""
        mondays = sorted({row.week for row in self.stored})
        places = {monday: place for place, monday in enumerate(mondays)}
        return mondays, np.fromiter((places[row.week] for row in self.stored), np.int32)

    @cached_property
    def frozen_at(self) -> Ints:
        """For each row, the place in the ledger of the first freeze that holds it."""
        places: dict[str, int] = {}
        for snapshot in reversed(self.data.snapshots):
            places.update(dict.fromkeys(snapshot.ids(), self.data.entries.index(snapshot.entry)))
        return np.fromiter((places.get(row.id, 0) for row in self.stored), np.int32)

    @cached_property
    def experiments(self) -> list[tuple[int, tuple[str, ...]]]:
        """Each seed and list of arms by which sessions were assigned. They are numbered from 1, in this order."""
        settings = {(row.assignment.seed, row.assignment.arms) for row in self.stored if row.assignment}
        return sorted(setting for setting in settings if len(set(setting[1])) > 1)

    def _experiment_of_each(self) -> list[str | None]:
        numbers = {setting: str(number) for number, setting in enumerate(self.experiments, 1)}
        return [
            numbers.get((row.assignment.seed, row.assignment.arms)) if row.assignment else None for row in self.stored
        ]

    # Building the tables

    @cached_property
    def _rows(self) -> pl.DataFrame:
        """What is known of each row whichever verdicts are used."""
        rows, outcomes, judge = self.stored, self.outcomes, self.judgement.source
        remote = judge is not None and judge.definition.remote
        columns = {
            "row": np.arange(len(rows), dtype=np.uint32),
            "session": self.session,
            "week": pl.Series([row.week for row in rows], dtype=pl.Categorical),
            "human": self.human,
            "machine": ~self.human,
            "arm": pl.Series([row.assignment and row.assignment.arm for row in rows], dtype=pl.Categorical),
            "experiment": pl.Series(self._experiment_of_each(), dtype=pl.Categorical),
            "holdout": column(row.assignment and row.assignment.arm == "holdout" for row in rows),
            "withheld": ~self.judgement.answered & column(remote and row.sensitive for row in rows),
            "unanswered": column(outcome.unanswered for outcome in outcomes),
            "delivered": _facts(outcome.delivered for outcome in outcomes),
            "undelivered": column(outcome.delivered is False for outcome in outcomes),
            "logged_read": _facts(outcome.logged_read for outcome in outcomes),
            "opened_known": column(outcome.unknown is None for outcome in outcomes),
            "seen_known": column(outcome.unknown is None and outcome.seen is not None for outcome in outcomes),
            "named_known": column(outcome.named is not None for outcome in outcomes),
        }
        columns |= {f"{kind}_known": column(SOURCE_OF[kind] not in row.unknown for row in rows) for kind in NOTE_KINDS}
        for question in {RELEVANCE, APPLIED, RULES, *self.questions}:
            columns[f"asked {question}"] = column(question in row.seals or question in row.unaskable for row in rows)
        return pl.DataFrame(columns)

    @cached_property
    def _note_pairs(self) -> pl.DataFrame:
        """What the transcripts show of each pair of a row and a note."""
        rows, outcomes = self.stored, self.outcomes
        keys = np.unique(np.concatenate(list(map(_keys, self._positions_with_a_line()))))
        row, position = np.divmod(keys, _MOST_NOTES)
        note = np.fromiter((rows[at].notes[place] for at, place in zip(row, position, strict=True)), np.int32)
        pairs = pl.DataFrame(
            {"key": keys, "row": row.astype(np.uint32), "note": note, "position": position.astype(np.int32)}
        )
        numbered = list(enumerate(self.data.notes))
        of_kind = {kind: [number for number, facts in numbered if facts.kind == kind] for kind in NOTE_KINDS}
        return pairs.with_columns(
            opened=_is_among(outcome.opened for outcome in outcomes),
            seen=_is_among(outcome.seen for outcome in outcomes),
            named=_is_among(outcome.named for outcome in outcomes),
            shared=_is_among(outcome.shared for outcome in outcomes),
            edited=_is_among(outcome.edited for outcome in outcomes),
            typed=_is_among([way.note for way in outcome.sightings if way.route == "typed"] for outcome in outcomes),
            built_in=pl.col("note").is_in([number for number, facts in numbered if facts.owner == "client"]),
            **{why: _is_among(each.set_aside.get(why) for each in outcomes) for why in SET_ASIDE_BECAUSE},
            **{kind: pl.col("note").is_in(numbers) for kind, numbers in of_kind.items()},
        )

    def _positions_with_a_line(self) -> Iterable[Positions]:
        """A hook named each of a firing's notes, so something is known of them all."""
        if self.kind is HOOK:
            yield (range(len(row.notes)) for row in self.stored)
            return
        yield (list(chain(each.opened, each.seen or (), each.named or ())) for each in self.outcomes)
        for source in self.data.passes:
            if source.definition.question.name == RELEVANCE:
                yield self.judgement_of(source).chosen
        if (note := self._every_pair_of) is not None:
            yield ([row.notes.index(note)] if note in row.notes else None for row in self.stored)

    def _view(self, judgements: dict[str, Judgement], variant: str) -> View:
        said = judgements[RELEVANCE]
        rows = self._rows.with_columns(**self._verdict_words(said), **self._answers(judgements))
        chosen = _is_among(said.chosen)
        pairs = self._note_pairs.with_columns(
            chosen=chosen,
            would_do=_is_among(list(chain(*groups)) for groups in said.equals()),
            named=pl.col("named") | (chosen & _is_among(self._named_by_an_equal(said))),
            departed=self._departed(judgements[APPLIED]),
        )
        if self.kind is CATALOGUE:
            rows = with_needs_that_count(rows, pairs)
        if variant:
            rows, pairs = self._varied(rows, pairs, variant)
        pairs = with_pair_words(rows, pairs)
        rows = with_words_from_pairs(rows, pairs, of_needs=self.kind is CATALOGUE)
        return self._with_rules(View(rows, pairs), judgements[RULES])

    def _named_by_an_equal(self, said: Judgement) -> Positions:
        """A hook that names any of the notes which would meet a need has named that need."""
        for groups, outcome in zip(said.equals(), self.outcomes, strict=True):
            yield [at for group in groups if not set(group).isdisjoint(outcome.named or ()) for at in group]

    def _departed(self, said: Judgement) -> pl.Expr:
        """Whether the work departed from each pair's note. A rater's label tells that only of a row with one note.

        Work on which the note had no bearing did not depart from it. Where the judge cannot tell, it is unknown.
        """
        answers: list[dict[int, str]] = []
        for row, verdict in zip(self.stored, said.verdicts, strict=True):
            own = said.source.on_each_note(row.id, row.seals[APPLIED]) if said.source and verdict else []
            parts = own or ([verdict] if verdict and verdict.answer != UNSURE and len(row.asked_notes) == 1 else [])
            given = zip(row.asked_notes, parts, strict=False)
            answers.append({at: part.answer for at, part in given if part.answer != CANNOT_TELL})
        departed = ([at for at in own if own[at] == NOT_FOLLOWED] for own in answers)
        return pl.when(_is_among(map(list, answers))).then(_is_among(departed))

    def _verdict_words(self, said: Judgement) -> dict[str, pl.Series | pl.Expr]:
        """A no always counts. So where many a yes fails to say which note, every row with several is `unsaid`."""
        says_which, yes = said.answered & said.says_which, said.yes & self.windows[ALL]
        unsaid = ~self.every
        if bare := np.count_nonzero(yes & ~says_which):
            several = column(len(row.notes) > 1 for row in self.stored)
            unsaid = several & (bare > _MOST_UNSAID * np.count_nonzero(yes & several))
        relevant = pl.when(pl.Series(said.answered)).then(pl.Series(said.yes))
        return {
            "judged": pl.Series(said.answered),
            "relevant": relevant,
            "irrelevant": ~relevant,
            "unsaid": pl.Series(unsaid),
            "relevant_known": pl.Series(says_which),
            "needed_known": pl.Series(self.human & says_which & ~unsaid),
        }

    def _answers(self, judgements: dict[str, Judgement]) -> dict[str, pl.Series]:
        """Each row's answer to each question, or null where it has none or an undecided one."""
        columns = {}
        for question, said in judgements.items():
            source = self.questions.get(question)
            undecided = (UNSURE, *(source.definition.question.undecided if source else ()))
            answers = pl.Series([None if answer in undecided else answer for answer in said.answers], dtype=pl.String)
            columns[f"answer {question}"] = answers.cast(pl.Categorical).gather(said.answer)
        return columns | {"applied": columns[f"answer {APPLIED}"] == FOLLOWED}

    def _varied(self, rows: pl.DataFrame, pairs: pl.DataFrame, variant: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        outcomes = self.outcomes
        pairs = pairs.with_columns(opened=_is_among(each.otherwise.get(variant, each.opened) for each in outcomes))
        if variant == SAME_TURN:
            pairs = pairs.with_columns(seen=pl.col("seen") & ~_is_among(each.seen_late for each in outcomes))
        if variant == NOT_READ_BEFORE:
            # A note that was already read is struck out, and a firing leaves when none of its notes is left.
            pairs = pairs.filter(~_is_among(each.read_before for each in outcomes))
            has_note, has_chosen = (pl.col("row").is_in(of["row"].implode()) for of in (pairs, pairs.filter("chosen")))
            relevant = pl.col("relevant") & (has_chosen | ~pl.col("relevant_known"))
            rows = rows.with_columns(human=pl.col("human") & has_note, relevant=relevant)
        return rows, pairs

    def _with_rules(self, view: View, said: Judgement) -> View:
        """A rule has a line in each turn to which it applied, unless that turn's own session edited it."""
        study = self.data.written_rules
        by_id = study.turns_on(said.question) if study else {}
        turns = [by_id.get(row.id) for row in self.stored]
        marks = [
            (at, *mark)
            for at, turn in enumerate(turns)
            if study and turn and (verdict := said.verdicts[at])
            for mark in _marks(verdict, turn, study.offered[turn.project])
        ]
        facts = dict.fromkeys(("in_force", "followed", "excused", "failed"), pl.Boolean)
        rules = pl.DataFrame(marks, {"row": pl.UInt32, "rule": pl.Int32, **facts}, orient="row")
        breaking = rules.filter("in_force", ~pl.col("followed"))["row"]
        rows = view.rows.with_columns(
            rules_sampled=column(turns),
            rules_absent=column(turn and turn.absent for turn in turns),
            broken=pl.when(pl.Series(said.answered)).then(pl.col("row").is_in(breaking.implode())),
        )
        return View(rows, pl.concat([view.pairs, rules], how="diagonal"))


def _marks(verdict: Verdict, turn: RuleTurn, offered: Sequence[int | None]) -> Iterator[tuple[int | bool | None, ...]]:
    """One for each behaviour, however many rules ask for it: its number, and the columns that follow `rule`."""
    applied, broken, excused, failed = (
        {rule for at in positions or () if (rule := offered[at]) is not None and rule not in turn.edited}
        for positions in (verdict.notes, verdict.broken, verdict.excused, verdict.failed)
    )
    yield from ((rule, rule not in turn.absent, rule not in broken, False, False) for rule in sorted(applied))
    for rule in sorted((excused | failed).difference(applied, turn.absent)):
        yield rule, None, None, rule in excused, rule in failed
