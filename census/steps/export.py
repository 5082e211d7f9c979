"""One row for each firing, at any stage."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from census.population.items import applicable
from census.population.state import State
from frozen.firings import Firing
from frozen.passes import RELEVANCE, UNSURE, YES
from frozen.plain import defuse
from frozen.records import encode, encode_lines
from frozen.times import iso

Format = Literal["jsonl", "csv", "parquet"]

_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")


class Exported(Struct, frozen=True, gc=False):
    """Whatever is unknown, or not yet computed, is None."""

    id: str
    source_id: str | None
    session: str
    time: str
    window: str | None
    prompt: str
    notes: list[str]
    machine: bool
    delivered: bool | None
    relevant: bool | None
    relevant_notes: list[str] | None
    opened_notes: list[str] | None
    read_before: list[str] | None
    prompt_cut: bool
    arm: str | None
    judged_in: str | None
    screening: bool
    batch: int | None
    place: int | None
    answers: dict[str, str]


def _named(firing: Firing, positions: Sequence[int] | None) -> list[str] | None:
    return None if positions is None else [firing.notes[at] for at in positions]


def _further_answers(state: State) -> dict[str, dict[str, str]]:
    answers: dict[str, dict[str, str]] = {}
    for name in dict.fromkeys(one.definition.question.name for one in state.passes):
        if name != RELEVANCE and (source := state.reported(name)):
            for item in applicable(state, source.definition.question).items:
                if verdict := source.verdict(item.id, item.seal):
                    answers.setdefault(item.id, {})[name] = verdict.answer
    return answers


def rows(state: State) -> Iterator[Exported]:
    population, source, outcomes, answers = state.population, state.reported(), state.outcomes, _further_answers(state)
    for firing in sorted(population.firings, key=lambda one: (one.time, one.id)):
        verdict = source.verdict(firing.id, population.seals[firing.id]) if source else None
        verdict = None if verdict and verdict.answer == UNSURE else verdict
        outcome = outcomes.get(firing.id)
        known = outcome if outcome and not outcome.unknown else None
        yield Exported(
            id=firing.id,
            source_id=firing.source_id,
            session=firing.session,
            time=iso(firing.time),
            window=population.windows[firing.id],
            prompt=firing.prompt,
            notes=list(firing.notes),
            machine=population.is_machine(firing),
            delivered=outcome.delivered if outcome else None,
            relevant=verdict.answer == YES if verdict else None,
            relevant_notes=_named(firing, verdict.notes if verdict else None),
            opened_notes=_named(firing, known.opened if known else None),
            read_before=_named(firing, known.read_before if known else None),
            prompt_cut=firing.cut,
            arm=firing.assignment.arm if firing.assignment else None,
            judged_in=source.name if source and verdict else None,
            screening=bool(verdict and source and source.definition.screening),
            batch=(verdict.batch or None) if verdict else None,
            place=(verdict.place or None) if verdict else None,
            answers=answers.get(firing.id, {}),
        )


def written(found: Iterable[Exported], kind: Format) -> bytes:
    if kind == "jsonl":
        # JSON allows these unescaped, but a terminal acts on some and many readers split lines on others.
        return _RISKY.sub(lambda char: f"\\u{ord(char[0]):04x}", encode_lines(found).decode()).encode()
    return _csv(found) if kind == "csv" else _parquet(found)


def _cell(value: object) -> str:
    if value is None:
        return ""
    return defuse(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _csv(found: Iterable[Exported]) -> bytes:
    text = io.StringIO()
    # The writer quotes only the line breaks that its own line ending holds, so text is always quoted.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(Exported.__struct_fields__)
    writer.writerows(map(_cell, msgspec.structs.astuple(row)) for row in found)
    return text.getvalue().encode()


def _parquet(found: Iterable[Exported]) -> bytes:
    import polars as pl

    kinds: dict[str, pl.DataType] = dict.fromkeys(Exported.__struct_fields__, pl.String())
    kinds |= dict.fromkeys(("notes", "relevant_notes", "opened_notes", "read_before"), pl.List(pl.String))
    kinds |= dict.fromkeys(("machine", "delivered", "relevant", "prompt_cut", "screening"), pl.Boolean())
    kinds |= dict.fromkeys(("batch", "place"), pl.Int64())
    records = [(*msgspec.structs.astuple(row)[:-1], encode(row.answers).decode()) for row in found]
    data = io.BytesIO()
    pl.DataFrame(records, schema=kinds, orient="row").write_parquet(data)
    return data.getvalue()
