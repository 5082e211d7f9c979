"""What the protocol and the ledger say of how the study was set up and run."""

from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from frozen.dataset import Dataset
from frozen.design import ALL
from frozen.draws import shown_before
from frozen.outcomes import horizon_name
from frozen.passes import RELEVANCE, VERDICTS, Pass, path, trials
from frozen.times import from_millis
from reports.estimates.tables import Tables
from reports.measures import CATALOGUE, decided_answers
from reports.results import Change, PassRecord, Setting, SnapshotRecord, TrialRecord

_COSMETIC = ("title", "authors")


def setting(tables: Tables, focus: str) -> Setting:
    design, (mondays, week), zone = tables.design, tables.weeks, ZoneInfo(tables.design.timezone)
    weeks = {name: week[rows] for name, rows in tables.windows.items() if rows.any()}
    traced = {name: rows & tables.traced for name, rows in tables.windows.items()}
    return Setting(
        title=design.title,
        authors=list(design.authors),
        synthetic=design.synthetic,
        seed=design.seed,
        timezone=design.timezone,
        windows={window.name: window.dates for window in design.windows},
        order=design.window_names,
        focus=focus,
        markers=list(design.machine_markers),
        rebuilt=sum(row.rebuilt for row in tables.stored),
        horizon=tables.kind.horizon or horizon_name(design.horizon),
        credit=design.credit,
        variants=tables.kind.variants(design),
        answers=further_answers(tables),
        samples=[(len(draw.sample), len(draw.pool)) for draw in tables.data.draws if draw.question == RELEVANCE],
        catalogue=tables.kind is CATALOGUE,
        starts={
            window.name: from_millis(window.start).astimezone(zone).date().isoformat()
            for window in design.windows
            if window.start is not None
        },
        weeks={name: (mondays[places.min()], mondays[places.max()]) for name, places in weeks.items()},
        session_lengths={
            name: int(rows.sum()) / tables.sessions_in(rows) for name, rows in traced.items() if rows.any()
        },
    )


def further_answers(tables: Tables) -> dict[str, list[str]]:
    """The decided answers of each judged question that has one answer a row, apart from relevance."""
    asked = (source.definition.question for name, source in tables.questions.items() if name != RELEVANCE)
    return {question.name: decided_answers(question) for question in asked if not question.per_rule}


def snapshot_records(data: Dataset) -> list[SnapshotRecord]:
    return [
        SnapshotRecord(
            name=snapshot.name,
            hash=snapshot.hash,
            day=snapshot.entry.time[:10],
            firings=len(snapshot.ids()),
            transcripts=snapshot.summary.transcripts,
            excluded=snapshot.name in data.design.exclude,
        )
        for snapshot in data.snapshots
    ]


def pass_record(tables: Tables, pass_: Pass) -> PassRecord:
    definition, entries = pass_.definition, tables.data.entries
    question = definition.question.name
    # The last entry that changed its verdicts; opening the labelling page again changes none.
    hashes = {
        at: stored for at, entry in enumerate(entries) if (stored := entry.outputs.get(path(pass_.name, VERDICTS)))
    }
    changed = min((at for at, stored in hashes.items() if stored == hashes[max(hashes)]), default=0)
    before = {entry.step for entry in entries[:changed]}
    verdicts = tables.judgement_of(pass_).verdicts
    # A round can be planned and then, after a stop, be replaced by another. Only what gave a verdict is told.
    used = {verdict.round for verdict in verdicts if verdict}
    rounds = {number: round for number, round in enumerate(pass_.plan.rounds, 1) if number in used}
    marked = {row for round in rounds.values() for row in (*round.shortened, *round.masked)}
    given = {(verdict.round, verdict.id) for verdict in verdicts if verdict and verdict.id in marked}
    unjudged = (
        row for row, verdict in zip(tables.stored, verdicts, strict=True) if not verdict and question in row.seals
    )
    return PassRecord(
        name=pass_.name,
        question=question,
        wording=definition.question.text,
        judge=definition.judge,
        by=definition.by,
        imported=definition.imported,
        screening=definition.screening,
        repeats=definition.repeats,
        reported=tables.reported(question) is pass_,
        finished=pass_.finished_at is not None,
        seed=definition.seed,
        max_prompt=definition.max_prompt,
        cut_alike=definition.cut_alike,
        batch_sizes=sorted({round.batch_size for round in rounds.values()}),
        rounds=len(rounds),
        days=sorted({verdict.day for verdict in pass_.verdicts.values()}),
        verdicts=sum(verdict is not None for verdict in verdicts),
        shortened=sum((number, row) in given for number, round in rounds.items() for row in round.shortened),
        masked=sum((number, row) in given for number, round in rounds.items() for row in round.masked),
        withheld=sum(row.sensitive for row in unjudged) if definition.remote and not definition.repeats else 0,
        unanswered=pass_.tally.unanswered,
        usage=pass_.tally.models,
        effort=definition.effort,
        after_outcomes="join" in before,
        after_report="report" in before,
        shown_before=shown_before(entries, pass_.name) if definition.by == "human" else None,
    )


def trial_records(data: Dataset) -> list[TrialRecord]:
    return [TrialRecord(**held._asdict()) for held in trials(data.entries)]


def changes(data: Dataset) -> Iterator[Change]:
    """Every change to the protocol since it was sealed, which the first freeze does."""
    steps: set[str] = set()
    was: dict[str, str] = {}
    for entry in data.entries:
        if entry.step == "protocol":
            now = dict(_flat(entry.facts))
            for key in sorted(was.keys() | now.keys()) if "freeze" in steps else ():
                if was.get(key) != now.get(key) and key not in _COSMETIC:
                    yield Change(
                        day=entry.time[:10],
                        key=key,
                        was=was.get(key, "absent"),
                        now=now.get(key, "absent"),
                        after_verdicts=bool(steps & {"plan", "label"}),
                        after_outcomes="join" in steps,
                    )
            was = now
        steps.add(entry.step)


def _flat(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if key == "windows":
            yield from ((f"windows.{window['name']}", window["dates"]) for window in value)
        elif key == "claims":
            sides = ((claim, side) for claim in value for side in ("above", "below") if side in claim)
            yield from (
                (f"claim that {claim['estimate']} in {claim.get('window', ALL)} is {side} {claim[side]:g}", "stated")
                for claim, side in sides
            )
        elif key == "revisions":
            yield from ((f"[{table}] table", f"revision {number}") for table, number in value.items())
        elif isinstance(value, dict):
            yield from _flat({f"{key}.{inner}": part for inner, part in value.items()})
        elif value is not None:
            yield (
                key,
                value if isinstance(value, str) else msgspec.json.format(msgspec.json.encode(value), indent=0).decode(),
            )
