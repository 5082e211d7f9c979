"""Several studies' text-free data, merged into one dataset and estimated as any other is."""

from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from frozen.dataset import Dataset, Row
from frozen.design import ALL, STUDY, Design, Window
from frozen.draws import Draw
from frozen.errors import InputError
from frozen.ledger import Entry, head
from frozen.outcomes import JoinFacts, horizon_name, join_facts
from frozen.passes import RELEVANCE, Definition, Pass, Plan, Question, Round, Tally, Usage, Verdict
from frozen.records import FORMAT, digest
from frozen.rules import RuleStudy, RuleTurn
from frozen.snapshots import Snapshot
from frozen.version import VERSION
from reports.estimates.compute import compute, results_of
from reports.estimates.labels import CorrectingLabels, correcting_labels
from reports.estimates.tables import Tables
from reports.results import PassRecord, PooledBundle, Results

_SAME_PROTOCOL = "Give them the same one in study.toml, and bundle again."
_TERMS: list[tuple[str, Callable[[Tables], Hashable], str]] = [
    ("rows", lambda tables: tables.kind.rows_are, ""),
    ("data", lambda tables: "synthetic" if tables.design.synthetic else "real", ""),
    ("join.horizon", lambda tables: tables.kind.horizon or horizon_name(tables.design.horizon), _SAME_PROTOCOL),
    ("join.credit", lambda tables: tables.design.credit if tables.kind.varied else "", _SAME_PROTOCOL),
]
"""Each with a bundle's value, and the remedy. Rates would not mean the same in bundles that differ in one."""


def refuse_unlike(studies: Mapping[str, Tables]) -> None:
    """`studies` are by the names under which the user gave the bundles."""
    (first_name, first), *others = studies.items()
    for term, value, remedy in _TERMS:
        for name, tables in others:
            if value(tables) != value(first):
                raise InputError(
                    f"The bundles differ in their {term}, and cannot be pooled. {first_name}: {value(first)}. "
                    f"{name}: {value(tables)}. {remedy or 'Pool each kind apart.'}"
                )
    asked: dict[str, tuple[str, Question]] = {}
    for name, tables in studies.items():
        for question in (source.definition.question for source in tables.questions.values()):
            earlier_name, earlier = asked.setdefault(question.name, (name, question))
            if question != earlier:
                raise InputError(
                    f"The bundles ask different questions under the name '{question.name}', and cannot be pooled. "
                    f"{_how_they_differ(earlier_name, earlier, name, question)} Judge both on one question, name "
                    "that pass in study.toml, and bundle again."
                )


def _how_they_differ(first_name: str, first: Question, second_name: str, second: Question) -> str:
    if first.text != second.text:
        return f'{first_name} asks: "{first.text}" {second_name} asks: "{second.text}"'
    keys = [key for key in first.__struct_fields__ if getattr(first, key) != getattr(second, key)]
    return f"{first_name} and {second_name} differ in its {', '.join(keys)}."


def pooled_design(designs: list[Design]) -> Design:
    """A claim or a planned size was sealed for one study, and says nothing of the pool, so the pool has neither."""
    return replace(
        designs[0],
        title="A pooled census",
        authors=tuple(sorted({author for design in designs for author in design.authors})),
        machine_markers=tuple(dict.fromkeys(marker for design in designs for marker in design.machine_markers)),
        windows=_shared_windows(designs),
        claims=(),
        planned_sessions=None,
        licence=None,
    )


def _shared_windows(designs: list[Design]) -> tuple[Window, ...]:
    """Windows are pooled by name, since each machine may have made the same change on another day."""
    if len({tuple(design.window_names) for design in designs}) > 1:
        return ()
    return tuple(
        same_name[0] if len(set(same_name)) == 1 else Window(same_name[0].name, None, None, "each bundle's own dates")
        for same_name in zip(*(design.windows for design in designs), strict=True)
    )


PooledSession = tuple[int, int]
"""A study's place in the pool, and a session's number in that study."""


class PooledRows:
    """Where several studies hold a firing, one study's copy is counted, with that study's verdict and outcome."""

    def __init__(self, studies: Sequence[Tables]) -> None:
        self._studies = studies
        self.kept: list[dict[str, Row]] = [{} for _ in studies]
        """For each study, the rows that are counted from it, by id."""
        self.counted_as: dict[str, str] = {}
        """For a copy whose id is not that of the counted row: the counted row's id."""
        self._same_session: dict[PooledSession, PooledSession] = {}
        self._choose()

    def _choose(self) -> None:
        """The same firing has the same id; or, if only one log gave it an id of its own, the same seal."""
        taken: dict[str | tuple[str, int], tuple[int, Row]] = {}
        copies = (copy for study, tables in enumerate(self._studies) for copy in _copies(study, tables))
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
        distinct = ({row.notes for row in tables.data.rows} for tables in self._studies)
        counts = (1 + max((note for notes in lists for note in notes), default=-1) for lists in distinct)
        return [0, *accumulate(counts)]

    def merged(self, *, with_windows: bool) -> list[Row]:
        groups = [{STUDY: study} for study in range(len(self._studies))]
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
            )

        kept = ((study, row) for study, rows in enumerate(self.kept) for row in rows.values())
        rows = [renumbered(study, row) for study, row in sorted(kept, key=lambda pair: pair[1].id)]
        if rows:
            # A change's sessions go by one study's own numbers.
            facts = tuple(replace(facts, changes=()) for tables in self._studies for facts in tables.data.notes)
            rows[0] = replace(rows[0], new_notes=facts)
        return rows

    def written_rules(self) -> RuleStudy | None:
        pooled = None
        for tables, kept in zip(self._studies, self.kept, strict=True):
            if own := tables.data.written_rules:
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


def _copies(study: int, tables: Tables) -> Iterator[_Copy]:
    judge, ties = tables.judgement.source, Counter[str]()
    for row in tables.data.rows:
        outcome, seal = tables.data.outcomes[row.id], row.seals.get(RELEVANCE, row.id)
        judged = judge is not None and judge.verdict(row.id, seal) is not None
        lacks = (row.window is None, not judged, outcome.unknown is not None, outcome.running, row.cut)
        ties[seal] += 1
        yield _Copy(lacks, study, row, (seal, ties[seal]))


def _followed_by(first: RuleStudy, second: RuleStudy) -> RuleStudy:
    def later(rules: Sequence[int]) -> tuple[int, ...]:
        return tuple(rule + len(first.rules) for rule in rules)

    def shifted(rule: int | None) -> int | None:
        return None if rule is None else rule + len(first.rules)

    facts = (replace(rule, same_as=shifted(rule.same_as), contradicts=later(rule.contradicts)) for rule in second.rules)
    projects = len(first.offered)
    turns = (
        RuleTurn(turn.id, turn.project + projects, later(turn.absent), later(turn.edited)) for turn in second.turns
    )
    return RuleStudy(
        (*first.rules, *facts),
        (*first.offered, *(tuple(map(shifted, offer)) for offer in second.offered)),
        (*first.turns, *turns),
        first.eligible + second.eligible,
        first.unknown_instructions + second.unknown_instructions,
        first.without_work + second.without_work,
        first.excluded + second.excluded,
        first.descriptions + second.descriptions,
        first.description_tokens + second.description_tokens,
    )


class Contribution(NamedTuple):
    """What one study gives to a merged pass."""

    study: int
    source: Pass
    rows: Container[str]


class PooledPasses:
    """Each study's own rule chose its reported pass and its rater, so pooling gives no new choice of either."""

    def __init__(self, studies: Sequence[Tables], kept: Sequence[Container[str]]) -> None:
        self._studies, self._kept = studies, kept
        self.passes: list[Pass] = []
        self.parts: dict[str, list[Contribution]] = {}
        """By the merged pass's name."""
        self.reported: dict[str, str] = {}
        """For each question, the name of the merged pass of the judges."""
        self._labels = [_usable_labels(tables) for tables in studies]
        self.labelled = [
            {question: _labelled_rows(tables, labels) for question, labels in by_question.items()}
            for tables, by_question in zip(studies, self._labels, strict=True)
        ]
        """For each study and question, the rows whose labels can correct the judge."""
        for question in dict.fromkeys(question for tables in studies for question in tables.questions):
            self._add_question(question)
        self.draws = [draw for study in range(len(studies)) for draw in self._draws(study)]

    def _add_question(self, question: str) -> None:
        judged, again, labelled = [], [], []
        for study, (tables, kept) in enumerate(zip(self._studies, self._kept, strict=True)):
            if (reported := tables.reported(question)) is None:
                continue
            judged.append(Contribution(study, reported, kept))
            repeat = replace(reported.definition, repeats=reported.name)
            again += [Contribution(study, pass_, kept) for pass_ in tables.data.passes if pass_.definition == repeat]
            if labels := self._labels[study].get(question):
                rows = {row for row in self.labelled[study][question] if row in kept}
                labelled.append(Contribution(study, labels.rater, rows))
        name = self.reported[question] = f"pooled-{question}"
        definition = _definition(judged)
        self._add(name, definition, judged)
        if again:
            self._add(f"{name}-rejudge", replace(definition, repeats=name), again)
        if labelled:
            self._add(f"{name}-labels", replace(_definition(labelled), judge="each bundle's rater"), labelled)

    def _add(self, name: str, definition: Definition, parts: list[Contribution]) -> None:
        rounds: list[Round] = []
        verdicts: dict[str, Verdict] = {}
        for _, source, rows in parts:
            verdicts |= {
                row: replace(verdict, round=verdict.round and verdict.round + len(rounds))
                for row, verdict in source.verdicts.items()
                if row in rows
            }
            rounds += source.plan.rounds
        finished = all(part.source.finished_at is not None for part in parts)
        plan, tally = Plan(FORMAT, name, definition, tuple(rounds)), _tally([part.source.tally for part in parts])
        self.passes.append(Pass(plan, verdicts, tally, 0 if finished else None, finished))
        self.parts[name] = parts

    def _draws(self, study: int) -> Iterator[Draw]:
        """Each stays a stratum of its own. Where it was labelled, its sample is cut to the labels that can serve."""
        tables, kept, labelled = self._studies[study], self._kept[study], self.labelled[study]
        drawn = {(draw.question, row) for draw in tables.data.draws for row in draw.pool}
        undrawn = (
            Draw(question, 0, tuple(sorted(row for row in rows if (question, row) not in drawn)), (), ())
            for question, rows in labelled.items()
        )
        for draw in (*tables.data.draws, *undrawn):
            pool = tuple(row for row in draw.pool if row in kept)
            if draw.question in labelled:
                sample = tuple(row for row in pool if row in labelled[draw.question])
            else:
                sample = tuple(row for row in draw.sample if row in kept)
            if pool:
                yield Draw(draw.question, draw.seed, pool, sample, (len(sample),))


def _usable_labels(tables: Tables) -> Mapping[str, CorrectingLabels]:
    return {question: labels for question, labels in correcting_labels(tables).items() if not labels.obstacle}


def _labelled_rows(tables: Tables, labels: CorrectingLabels) -> set[str]:
    return {tables.stored[at].id for at in np.flatnonzero(labels.rows)}


def judge_name(definition: Definition) -> str:
    return f"{definition.judge} at {definition.effort} effort" if definition.effort else definition.judge


def _definition(parts: Sequence[Contribution]) -> Definition:
    """It is a screening pass if any part is, and a model's if any part is."""
    order = sorted((part.source.definition for part in parts), key=lambda own: (not own.screening, own.by != "model"))
    first, *others = dict.fromkeys(map(judge_name, order))
    # Whether a pass only screens is read from what stands before the first colon.
    judges = " + ".join([f"{first}:default" if others and order[0].screening and ":" not in first else first, *others])
    return replace(order[0], judge=judges, effort=None, cut_alike=all(own.cut_alike for own in order))


def _tally(tallies: Sequence[Tally]) -> Tally:
    models = sorted({model for tally in tallies for model in tally.models})
    return Tally(
        {model: _usage([tally.models[model] for tally in tallies if model in tally.models]) for model in models},
        tuple(row for tally in tallies for row in tally.exhausted),
        sum(tally.unanswered for tally in tallies),
    )


def _usage(parts: Sequence[Usage]) -> Usage:
    costs = [part.cost for part in parts if part.cost is not None]
    return Usage(
        sum(part.requests for part in parts),
        sum(part.input_tokens for part in parts),
        sum(part.output_tokens for part in parts),
        sum(costs) if len(costs) == len(parts) else None,
        dict(sum((Counter(part.rejections) for part in parts), Counter[str]())),
        sum(part.unknown_bills for part in parts),
    )


class Pooled(NamedTuple):
    results: Results
    order: list[str]
    """The given names of the bundles, in the order of `results.pool`."""


class _PooledSnapshot(Snapshot):
    """A study's snapshot, under a name that is its own in the pool, and with the ids of the rows that are counted."""

    def __init__(self, snapshot: Snapshot, study: int, counted_as: Mapping[str, str]) -> None:
        super().__init__(snapshot.files, snapshot.entry, snapshot.facts)
        self.name = _in_pool(study, snapshot.name)
        self._ids = sorted(counted_as.get(row, row) for row in snapshot.ids())

    def ids(self) -> list[str]:
        return self._ids


def pooled(datasets: Mapping[str, Dataset]) -> Pooled:
    """`datasets` are by the names under which they were given. Neither names nor order change the results."""
    named = {name: Tables(data) for name, data in datasets.items()}
    refuse_unlike(named)
    order = sorted(named, key=lambda name: head(datasets[name].entries))
    studies = [named[name] for name in order]
    rows = PooledRows(studies)
    passes = PooledPasses(studies, rows.kept)
    own = [results_of(tables) for tables in studies]
    results = compute(_merged([tables.data for tables in studies], rows, passes))
    shared = {caveat.code for caveat in results.caveats}
    bundles = [_bundle(study, tables, own[study], rows, passes, shared) for study, tables in enumerate(studies)]
    records = [_with_history(record, passes.parts[record.name], own) for record in results.passes]
    return Pooled(replace(results, passes=records, pool=bundles), order)


def _in_pool(study: int, name: str) -> str:
    return f"{study + 1}/{name}"


def _merged(studies: Sequence[Dataset], rows: PooledRows, passes: PooledPasses) -> Dataset:
    design = replace(
        pooled_design([data.design for data in studies]),
        exclude=tuple(_in_pool(study, name) for study, data in enumerate(studies) for name in data.design.exclude),
        reported_passes=passes.reported,
    )
    snapshots: list[Snapshot] = [
        _PooledSnapshot(snapshot, study, rows.counted_as)
        for study, data in enumerate(studies)
        for snapshot in data.snapshots
    ]
    # The pool has no ledger. One is made up that ends with the protocol, under a hash of the studies' heads.
    day, heads = max(data.entries[-1].time for data in studies), [head(data.entries) for data in studies]
    protocol = Entry(FORMAT, day, VERSION, "protocol", "", facts=msgspec.to_builtins(design), hash=digest(heads))
    steps = (entry for data in studies for entry in data.entries if entry.step in ("freeze", "trial"))
    entries = [protocol, *sorted(steps, key=lambda entry: entry.time), protocol]
    outcomes = {row: data.outcomes[row] for data, kept in zip(studies, rows.kept, strict=True) for row in kept}
    merged = rows.merged(with_windows=bool(design.windows))
    return Dataset(design, entries, snapshots, merged, outcomes, passes.passes, passes.draws, rows.written_rules())


def _with_history(record: PassRecord, parts: Sequence[Contribution], own: Sequence[Results]) -> PassRecord:
    """What any of its parts could have known, the merged pass could."""
    told = [told for part in parts for told in own[part.study].passes if told.name == part.source.name]
    shown = sorted({place for part in told for place in part.shown_before or ()})
    return replace(
        record,
        after_outcomes=any(part.after_outcomes for part in told),
        after_report=any(part.after_report for part in told),
        shown_before=shown if shown or all(part.shown_before is not None for part in told) else None,
    )


def _bundle(
    study: int, tables: Tables, results: Results, rows: PooledRows, passes: PooledPasses, shared: set[str]
) -> PooledBundle:
    last = tables.data.entries[-1]
    return PooledBundle(
        head=last.hash,
        day=last.time[:10],
        version=last.version,
        join_rules=(join_facts(tables.data.entries) or JoinFacts()).rules,
        rows=len(tables.stored),
        repeated=sum(row.id not in rows.kept[study] for row in tables.stored),
        first_note=rows.first_notes[study],
        judges={question: judge_name(pass_.definition) for question, pass_ in tables.questions.items()},
        labels={question: len(labelled) for question, labelled in passes.labelled[study].items()},
        arms=sorted({row.assignment.arm for row in tables.stored if row.assignment}),
        windows=results.setting.windows,
        passes=results.passes,
        changes=results.changes,
        caveats=[caveat for caveat in results.caveats if caveat.code not in shared],
    )
