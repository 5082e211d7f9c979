"""A person's blind pass, in a spreadsheet or the browser; and passes that were made elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from census.inputs.label_files import LabelRow, read_labels, write_sheet, yes_or_no
from census.population.items import applicable, wanted_by
from census.population.state import State
from census.steps import sample
from frozen import times
from frozen.draws import labelling_order
from frozen.errors import InputError
from frozen.names import checked_name
from frozen.passes import NO, UNSURE, YES, Author, Definition, Question
from frozen.records import sha256
from frozen.store import Store
from joins.paths import matches, normalise
from judging.blind import Item, blind, short_names, ticket
from judging.engine import journal
from judging.engine.exchanges import Labelled, Replay, replay
from judging.shuffle import handed_out

UNSURE_WORDS = frozenset({UNSURE, "?", "not sure", "skip", "no sé", "no se", "dudoso"})


@dataclass(frozen=True)
class Labels:
    name: str
    labelled: int
    """Rows of the sample with an answer other than unsure."""
    sample: int
    unsure: int
    outside: int
    """Labels on rows that the sampler did not draw."""


class Labelling:
    """One rater's pass on one question."""

    def __init__(self, state: State, store: Store, question: str, size: int | None = None) -> None:
        if size is not None and size < 1:
            raise InputError("--sample must be 1 or more.")
        self._state, self._store = state, store
        protocol = state.protocol
        # A person is asked what the reported judge was asked, and is shown as much of each prompt.
        judged = state.reported(protocol.question(question).name)
        own = Definition(protocol.question(question), "", 0, protocol.judge.max_prompt, protocol.judge.cut_alike)
        model = judged.definition if judged else own
        self.question = model.question
        self._items = applicable(state, self.question).items
        self._draws = sample.draws_for(state, question, self._items, size)
        seeds = [draw.seed for draw in self._draws if draw.question == question]
        if not seeds:
            raise InputError(f"No human prompt in the windows can be asked '{question}'. See: census status")
        self._model = Definition(self.question, "", seeds[0], model.max_prompt, model.cut_alike, imported=True)
        asked = {item.id: item for item in self._items}
        self._sample = [asked[row] for row in labelling_order(self._draws, question) if row in asked]
        self._closed = handed_out(self._draws, question)

    def sheet(self, kind: Literal["csv", "xlsx"]) -> bytes:
        sample.record(self._store, self._closed)
        if sensitive := sum(item.id in self._state.population.sensitive for item in self._sample):
            self._state.listener.note(f"Warning: sensitive rows in this sheet: {sensitive:,}. Mind who gets it.")
        sees = self.question.sees
        answers = ["answer"] if self.question.answers else ["relevant", "relevant_notes"]
        asked = f"{self.question.text} ({' / '.join((*(self.question.answers or (YES, NO)), UNSURE))})"
        rows = []
        for row in (blind(item, self._model).row for item in self._sample):
            texts = "\n\n".join(row.note_texts or ())
            cells = {"prompt": row.prompt, "notes": "; ".join(row.notes or ()), "note_texts": texts, "work": row.work}
            rows.append([row.row, *(cells[field] or "" for field in sees), *("" for _ in answers), asked])
        return write_sheet(["id", *sees, *answers, "question"], rows, kind)

    def _state_of(self, name: str, by: Author) -> Replay:
        checked_name(name, "a pass")
        return replay(self._store, journal.plan_for(replace(self._model, judge=name, by=by), self._state.passes))

    def _count(self, state: Replay) -> Labels:
        answers = [state.verdicts[item.id].answer for item in self._sample if state.has(item.id, item.seal)]
        unsure = answers.count(UNSURE)
        outside = len(state.verdicts.keys() - {item.id for item in self._sample})
        return Labels(state.plan.name, len(answers) - unsure, len(self._sample), unsure, outside)

    def take(self, data: bytes, source: str, name: str, by: Author) -> Labels:
        """Every row is checked before any is stored."""
        state, now = self._state_of(name, by), times.iso(times.now())
        find, seen, labels = self._finder(source), dict[str, int](), []
        for row in read_labels(data, source):
            item, where = find(row), f"{source}, line {row.line}"
            if item is not None and seen.setdefault(item.id, row.line) != row.line:
                raise InputError(f"{where}, labels the same firing as line {seen[item.id]}. Keep one of them.")
            if item is not None and (answer := _answer(row, item, self.question, where)):
                labels.append(Labelled(now, item.id, item.seal, *answer))
        if not labels:
            raise InputError(f"{source} holds no label for any row that is asked. Fill in its answers, and save it.")
        if fresh := [label for label in labels if not _stored(state, label)]:
            sample.record(self._store, self._draws if by == "model" else self._closed)
            journal.add_at_once(self._store, state, fresh, wanted_by(self._state, self._model), {"file": sha256(data)})
        return self._count(state)

    def _finder(self, source: str) -> Callable[[LabelRow], Item | None]:
        """By ticket, by the log's id or by the row's own. A firing that is not asked gives None."""
        items, keys = {item.id: item for item in self._items}, dict[str, list[str]]()
        for firing in self._state.population.firings:
            for key in {firing.id, firing.source_id, ticket(firing.id, self._model)}:
                keys.setdefault(key or "", []).append(firing.id)

        def find(row: LabelRow) -> Item | None:
            found = keys.get(row.key) or keys.get(row.key.lower(), [])
            if len(found) != 1:
                problem = f"{len(found)} firings have the id" if found else "no firing in this study has the id"
                raise InputError(
                    f"{source}, line {row.line}: {problem} '{row.key[:80]}'. Nothing was imported. "
                    "Use the ids that `census labels export` or `census export` gives."
                )
            if found[0] not in items and row.answer:
                self._state.listener.note(f"Labels on rows outside the windows, or not asked, in {source} are ignored.")
            return items.get(found[0])

        return find

    def in_browser(self, name: str, port: int, ready: Callable[[str], None]) -> Labels:
        from judging.labelling.server import Given, serve

        state = self._state_of(name, "human")
        sample.record(self._store, self._closed)
        rows = [blind(item, self._model).row for item in self._sample]
        earlier = (
            (at, state.verdicts[item.id]) for at, item in enumerate(self._sample) if state.has(item.id, item.seal)
        )
        given = {at: Given(verdict.answer, verdict.notes or ()) for at, verdict in earlier}
        with journal.opened(self._store, state, wanted_by(self._state, self._model), {}) as opened:

            def save(at: int, answer: Given) -> None:
                item = self._sample[at]
                opened.write(Labelled(times.iso(times.now()), item.id, item.seal, answer.answer, answer.notes))

            serve(self.question, rows, given, save, port, ready)
        return self._count(state)


def _stored(state: Replay, label: Labelled) -> bool:
    held = state.verdicts.get(label.id)
    return held is not None and (held.seal, held.answer, held.notes) == (label.seal, label.answer, label.notes)


def _answer(row: LabelRow, item: Item, question: Question, where: str) -> tuple[str, tuple[int, ...] | None] | None:
    if row.answer in UNSURE_WORDS and row.answer not in map(str.casefold, question.answers):
        return UNSURE, ()
    if question.answers:
        allowed = {answer.casefold(): answer for answer in question.answers}
        if row.answer and row.answer not in allowed:
            raise InputError(f"{where}: '{row.answer[:80]}' is not one of: {', '.join(question.answers)}, {UNSURE}.")
        return (allowed[row.answer], ()) if row.answer else None
    if not row.answer and not row.notes:
        return None
    relevant = yes_or_no(row.answer) if row.answer else True
    if relevant is None:
        raise InputError(f"{where}: '{row.answer[:80]}' is not yes, no or {UNSURE}. Nothing was imported.")
    if not relevant:
        if row.notes:
            raise InputError(f"{where} says no, and yet names relevant notes. Change one or the other.")
        return NO, ()
    if not row.notes:
        return YES, (0,) if len(item.notes) == 1 else None
    return YES, tuple(sorted({_position(note, item, where) for note in row.notes}))


def _position(given: str, item: Item, where: str) -> int:
    shown = short_names(item.notes)
    found = [at for at, name in enumerate(shown) if given in (name, item.notes[at])] or [
        at
        for at, note in enumerate(item.notes)
        if matches(given, normalise(note), ignore_case=True) or matches(note, normalise(given), ignore_case=True)
    ]
    if len(found) != 1:
        raise InputError(f"{where}: '{given[:80]}' is not one of that row's notes ({'; '.join(shown)}).")
    return found[0]
