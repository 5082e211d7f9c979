"""Builds the text-free dataset of a synthetic study in memory, step by step, with no files and no judge."""

from dataclasses import dataclass
from functools import cache, partial
from unittest.mock import patch

import msgspec
import numpy as np
from msgspec.structs import replace

from census.protocol.file import parse_protocol
from frozen.catalogue import NoteFacts
from frozen.dataset import Dataset, Row
from frozen.draws import Draw, labelling_order
from frozen.firings import Assignment
from frozen.ledger import Entry, Stored
from frozen.outcomes import Outcome
from frozen.passes import APPLIED, NO, RELEVANCE, VERDICTS, YES, Definition, Pass, Plan, Tally, Verdict, path
from frozen.snapshots import Summary
from judging.questions import BUILT_IN
from reports.estimates.compute import compute
from reports.estimates.estimator import Estimator, Measurer
from reports.estimates.labels import correcting_labels
from reports.estimates.tables import Tables

WINDOWS = "[windows]\nearly = { to = 2026-03-31 }\nlate = { from = 2026-04-01 }\n"
ARMS = ("names", "content")
_SEALS = {RELEVANCE: "seal", APPLIED: "seal"}


@dataclass
class _Snapshot:
    name: str
    entry: Entry
    summary: Summary
    held: list[str]
    hash: str = ""

    def ids(self):
        return self.held


@cache
def _design(protocol):
    design = parse_protocol(protocol.encode(), "study.toml").design
    return design, msgspec.to_builtins(design)


def _each(value, rows):
    """One value for every row, or a list or an array of them."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    return value if isinstance(value, list) else [value] * rows


class Synthetic:
    """Rows are known by their place, from zero. Each has two notes."""

    def __init__(self, protocol="", *, catalogue=False):
        """In a catalogue study, the two notes are a skill and a memory entry."""
        self.catalogue = catalogue
        self.entries, self.snapshots, self.rows, self.draws = [], [], [], []
        self.outcomes, self.passes = {}, {}
        self.today = "2026-03-02"
        self.amend(protocol)

    def step(self, step, subject="", **fields):
        name = str(len(self.entries))
        self.entries.append(Entry(2, f"{self.today}T12:00:00Z", "", step, "", subject, hash=name, **fields))
        return self

    def amend(self, protocol):
        self.design, facts = _design(protocol)
        return self.step("protocol", facts=facts)

    def freeze(self, session, *, window="all", machine=False, arm=None, arms=ARMS, opened=False, **outcome):
        """Each argument is one value for every row, or a list. `outcome` has further fields of `Outcome`.

        By default a firing is delivered, and its first note is seen if it is opened.
        """
        session = list(map(int, session))
        rows, first = len(session), len(self.rows)
        ids = [f"{at:07}" for at in range(first, first + rows)]
        assignments = {name: Assignment(name, arms, 1) for name in arms}
        columns = zip(ids, session, *(_each(part, rows) for part in (window, machine, arm)), strict=True)
        self.rows += [
            Row(
                id,
                own,
                (0, 1),
                self.today,
                period,
                by_machine,
                assignment=assignments.get(name),
                place=at,
                seals=_SEALS,
            )
            for at, (id, own, period, by_machine, name) in enumerate(columns, first)
        ]
        if self.catalogue:
            self.rows[0] = replace(self.rows[0], new_notes=(NoteFacts("skill", 9, 0), NoteFacts("memory", 9, 0)))
        shown = [(0,) if yes else () for yes in _each(opened, rows)]
        fields = {"delivered": True, "opened": shown, "seen": shown} | outcome
        for id, *values in zip(ids, *(_each(value, rows) for value in fields.values()), strict=True):
            self.outcomes[id] = Outcome(id, **dict(zip(fields, values, strict=True)))
        self.step("freeze", name := f"snapshot-{len(self.snapshots) + 1}")
        self.snapshots.append(_Snapshot(name, self.entries[-1], Summary(rebuilt=rows, catalogue=self.catalogue), ids))
        return self.step("join")

    def judge(self, answers, question=RELEVANCE, name=None):
        """One answer for every row so far, or None for no verdict.

        On relevance it is a tuple of the chosen notes, or True for the first alone, or False for none.
        """
        return self._record(name or f"judge-{question}", "model", question, enumerate(_each(answers, len(self.rows))))

    def draw(self, size, rng, question=RELEVANCE):
        """Sample the rows that no draw holds yet. Returns the question's whole sample, in a rater's order."""
        drawn = {row for draw in self.draws if draw.question == question for row in draw.pool}
        judged = self.passes.get(f"judge-{APPLIED}") if question == APPLIED else None
        asked = (row.id for row in self.rows if not row.machine and (judged is None or row.id in judged.verdicts))
        pool = [row for row in asked if row not in drawn]
        sample = tuple(pool[at] for at in rng.choice(len(pool), size, replace=False))
        self.draws.append(Draw(question, 1, tuple(pool), sample, (size,)))
        return list(map(int, labelling_order(self.draws, question)))

    def label(self, rows, truth, question=RELEVANCE, name="rater", by="human"):
        """The rater gives each of `rows` its answer in `truth`, which has one for every row."""
        truth = _each(truth, len(self.rows))
        return self._record(name, by, question, ((at, truth[at]) for at in rows))

    def _record(self, name, by, question, answers):
        verdicts = {}
        for at, answer in answers:
            if answer is not None:
                id, notes = self.rows[at].id, answer if isinstance(answer, tuple) else (0,) * (answer is True)
                verdicts[id] = Verdict(id, "seal", answer if isinstance(answer, str) else YES if notes else NO, notes)
        written = {path(name, VERDICTS): Stored(str(len(self.entries)), 0)}
        held = self.passes[name].verdicts if name in self.passes else {}
        facts = {"replaced": sum(held.get(id, verdict) != verdict for id, verdict in verdicts.items())}
        self.step("plan" if by == "model" else "label", name, outputs=written, facts=facts)
        definition = Definition(BUILT_IN[question], name, self.design.seed, 0, by=by, imported=by != "model")
        finished = self.passes[name].finished_at if name in self.passes else len(self.entries)
        self.passes[name] = Pass(
            Plan(2, name, definition), verdicts, Tally(), finished if by == "model" else None, True
        )
        return self

    @property
    def dataset(self):
        passes = list(self.passes.values())
        return Dataset(self.design, self.entries, self.snapshots, self.rows, self.outcomes, passes, self.draws)

    def results(self):
        """Without the bootstrap intervals, which would take most of the time."""
        with patch("reports.estimates.compute.Estimator", partial(Estimator, resample=False)):
            return compute(self.dataset)

    def measurer(self):
        """For a simulation that needs a few of the estimates many times."""
        tables = Tables(self.dataset)
        return Measurer(tables, Estimator(tables, resample=False), correcting_labels(tables))
