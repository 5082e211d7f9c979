"""The studies' reported passes, re-judges and labels on each question, each merged into one pass."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from frozen.draws import Draw
from frozen.passes import Definition, Pass, Plan, Round, Tally, Usage, Verdict
from frozen.records import FORMAT
from reports.estimates.frame import Frame
from reports.estimates.labels import CorrectingLabels, correcting_labels
from reports.estimates.pool.terms import questions_of


class Contribution(NamedTuple):
    """What one study gives to a merged pass."""

    study: int
    source: Pass
    rows: Container[str]


class PooledPasses:
    """Each study's own rule chose its reported pass and its rater, so pooling gives no new choice of either."""

    def __init__(self, frames: Sequence[Frame], kept: Sequence[Container[str]]) -> None:
        self._frames, self._kept = frames, kept
        self.passes: list[Pass] = []
        self.parts: dict[str, list[Contribution]] = {}
        """By the merged pass's name."""
        self.reported: dict[str, str] = {}
        """For each question, the name of the merged pass of the judges."""
        self._labels = [_usable_labels(frame) for frame in frames]
        self.labelled = [
            {question: _labelled_rows(frame, labels) for question, labels in by_question.items()}
            for frame, by_question in zip(frames, self._labels, strict=True)
        ]
        """For each study and question, the rows whose labels can correct the judge."""
        for question in dict.fromkeys(question for frame in frames for question in questions_of(frame)):
            self._add_question(question)
        self.draws = [draw for study in range(len(frames)) for draw in self._draws(study)]

    def _add_question(self, question: str) -> None:
        judged, again, labelled = [], [], []
        for study, (frame, kept) in enumerate(zip(self._frames, self._kept, strict=True)):
            if (reported := frame.reported(question)) is None:
                continue
            judged.append(Contribution(study, reported, kept))
            repeat = replace(reported.definition, repeats=reported.name)
            again += [Contribution(study, pass_, kept) for pass_ in frame.data.passes if pass_.definition == repeat]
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
        frame, kept, labelled = self._frames[study], self._kept[study], self.labelled[study]
        drawn = {(draw.question, row) for draw in frame.data.draws for row in draw.pool}
        undrawn = (
            Draw(question, 0, tuple(sorted(row for row in rows if (question, row) not in drawn)), (), ())
            for question, rows in labelled.items()
        )
        for draw in (*frame.data.draws, *undrawn):
            pool = tuple(row for row in draw.pool if row in kept)
            if draw.question in labelled:
                sample = tuple(row for row in pool if row in labelled[draw.question])
            else:
                sample = tuple(row for row in draw.sample if row in kept)
            if pool:
                yield Draw(draw.question, draw.seed, pool, sample, (len(sample),))


def _usable_labels(frame: Frame) -> Mapping[str, CorrectingLabels]:
    return {question: labels for question, labels in correcting_labels(frame).items() if not labels.obstacle}


def _labelled_rows(frame: Frame, labels: CorrectingLabels) -> set[str]:
    return {frame.rows[at].id for at in np.flatnonzero(labels.rows)}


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
