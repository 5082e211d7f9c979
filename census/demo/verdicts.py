"""The demo's synthetic verdicts: the truth that each turn was written to, with reasons, quotes and a few errors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace as changed
from typing import Any

from msgspec.structs import replace

from census.demo.without_hook import DESCRIPTION_LINE, REMINDERS, Truth
from census.options import JudgeOptions
from census.population.items import applicable
from census.steps.judge import definition_of
from census.steps.judge_plan import Judged
from census.study import Study
from frozen.files import write_atomic
from frozen.passes import BROKEN, DESCRIPTION, FOLLOWED, INSTRUCTION, NOT_FOLLOWED, row_of
from frozen.records import digest, encode
from judging.blind import Item, as_asked, short_names, ticket
from judging.judges.synthetic import Script

Verdicts = Callable[[Item, bool], dict[str, Any]]
"""From a row, and whether the judge is to err on it."""

_ERRORS_IN_256 = 16
_BY_NAME = {reminder.note: reminder for reminder in REMINDERS}


class ScriptedJudging:
    """Puts each question through the real pipeline, to a judge that reads out what it is given here."""

    def __init__(self, study: Study) -> None:
        self._study, self._script = Study(study.path), Script()
        self._path = study.path.resolve() / "input/synthetic-verdicts.json"
        self._options = JudgeOptions(f"synthetic:{self._path}")

    def _write(self, question: str, verdict_on: Verdicts) -> None:
        state = self._study.state()
        first = definition_of(state, state.question(question))
        items = as_asked(applicable(state, first.question, every=True).items, first)
        self._script[first.question.text] = {
            ticket(item.id, asked): verdict_on(item, int(digest((item.id, asked.purpose), 2), 16) < _ERRORS_IN_256)
            for asked in (first, replace(first, repeats="the first pass"))
            for item in items
        }
        write_atomic(self._path, encode(self._script))

    def ask(self, question: str, verdict_on: Verdicts, *, again: bool = False) -> list[Judged]:
        self._write(question, verdict_on)
        # With its plan's hash, a pass is asked by itself, and brings no other question with it.
        plan = self._study.dry_run(self._options, question=question).hash
        judged = [self._study.judge(changed(self._options, plan=plan), question=question)]
        return [*judged, self._study.rejudge(self._options, question=question)] if again else judged


def on_needs(truths: Mapping[str, Truth]) -> Verdicts:
    def verdict(item: Item, errs: bool) -> dict[str, Any]:
        truth = truths[item.id]
        if errs and not truth.needs and truth.near_miss:
            return {"relevant": [truth.near_miss.note], "reason": "The prompt seems to be about the same thing."}
        needed = [reminder for reminder in truth.needs if not (errs and reminder.topic)]
        reasons = (
            "The prompt asks for the work that it covers." if one.topic else "The agent committed." for one in needed
        )
        return {
            "relevant": [one.note for one in needed],
            "reason": " ".join(reasons) or "Nothing listed covers this work.",
        }

    return verdict


def on_departures(truths: Mapping[str, Truth]) -> Verdicts:
    def verdict(item: Item, errs: bool) -> dict[str, Any]:
        reminder = _BY_NAME[item.notes[0].rpartition("/")[2]]
        if (done := truths[row_of(item.id)].needs.get(reminder)) is None:
            return {"answer": "no bearing", "reason": "It is about other work."}
        if done.followed:
            return {"answer": FOLLOWED, "quote": _line_of(done.work, item), "reason": "The work does as it says."}
        quotes = {"quote": _line_of(done.work, item), "note_quote": reminder.text}
        return {"answer": NOT_FOLLOWED, "reason": "The work does not do this.", **quotes}

    return verdict


def _line_of(work: str, item: Item) -> str:
    return next(line for line in reversed(work.splitlines()) if line.strip() and line in item.work)


def on_passages(item: Item, errs: bool) -> dict[str, Any]:
    if len(item.passages) > 1:
        return {"answer": "different", "reason": "They are about different work."}
    describes = DESCRIPTION_LINE in item.passages[0]
    return {"answer": DESCRIPTION if describes else INSTRUCTION, "reason": "It informs." if describes else "It orders."}


def on_rules(truths: Mapping[str, Truth]) -> Verdicts:
    def verdict(item: Item, errs: bool) -> dict[str, Any]:
        marks = [
            {"name": entry.name, "answer": FOLLOWED if done.followed else BROKEN, "quote": _line_of(done.work, item)}
            for rule, done in truths[item.id].rules.items()
            for entry in item.catalogue
            if entry.about.endswith(rule)
        ]
        return {"rules": marks, "reason": "The quoted steps show it." if marks else "No rule is about this work."}

    return verdict


def on_firings(relevant: Mapping[str, Sequence[str]]) -> Verdicts:
    def verdict(item: Item, errs: bool) -> dict[str, Any]:
        names, right = dict(zip(item.notes, short_names(item.notes), strict=True)), relevant[item.id]
        chosen = [shown for note, shown in names.items() if note in right or shown in right]
        chosen = ([] if chosen else list(names.values())[:1]) if errs else chosen
        return {"relevant": chosen, "reason": "The prompt is about that." if chosen else "They only share a word."}

    return verdict
