"""Reads a stored journal again: whether each row was sent as it is frozen, and the judge's own words on it."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from frozen.firings import beginning
from frozen.passes import Definition, Plan, Verdict, row_of
from frozen.store import Files
from judging.blind import BlindCatalogues, BlindRow, Item, as_asked, blind, fields_of, short_names
from judging.journal import Asked, PassState, read_exchanges
from judging.replies import Choice
from judging.secrets import MASK, is_masked_form


def altered_rows(files: Files, plan: Plan, items: Sequence[Item]) -> tuple[int, PassState]:
    """How many rows were not sent as they are frozen, and the journal's replay.

    A row whose seal has changed since it was sent is passed over, for its verdict no longer counts.
    """
    state, catalogues, altered = PassState(plan), BlindCatalogues(), 0
    frozen = {(item.id, item.seal): item for item in as_asked(items, plan.definition)}
    checked: dict[tuple[str, str, int], bool] = {}
    for record in read_exchanges(files, plan.name):
        state.feed(record)
        if not isinstance(record, Asked):
            continue
        for place, (key, sent) in enumerate(zip(record.keys, record.rows, strict=False)):
            if (item := frozen.get(key)) is None:
                continue
            intact = _shown_as_frozen(sent, item, plan.definition)
            if intact and plan.definition.question.has_catalogue:
                offer = record.catalogue or "", "".join(record.in_force[place : place + 1]), id(item.notes)
                if offer not in checked:
                    checked[offer] = _offered_as_frozen(state, *offer[:2], item, catalogues)
                intact = checked[offer]
            altered += not intact
    return altered, state


def _shown_as_frozen(sent: BlindRow, item: Item, definition: Definition) -> bool:
    row = blind(item, definition).row
    if row.notes is not None and sent.notes == short_names(item.notes, telling=False):
        row = replace(row, notes=sent.notes)
    if sent == row:
        return True
    # What is recognised as a secret changes between versions, so a text with a mask is held against the frozen one.
    frozen = replace(item, prompt=beginning(item.prompt)) if definition.cut_alike else item
    for name in (name for name, field in fields_of(definition.question).items() if field.cut):
        then, today, texts = (_texts(getattr(record, name)) for record in (sent, row, frozen))
        has_mask = any(MASK in text for text in (*then, *today))
        if has_mask and len(then) == len(texts) and all(map(is_masked_form, then, texts)):
            row = replace(row, **{name: getattr(sent, name)})
    return sent == row


def _texts(value: str | Sequence[str] | None) -> Sequence[str]:
    return (value,) if isinstance(value, str) else value or ()


def _offered_as_frozen(
    state: PassState, catalogue: str, in_force: str, item: Item, catalogues: BlindCatalogues
) -> bool:
    """Whether the names that the judge could choose stood for the row's notes.

    Descriptions are not compared, nor entries out of force: later snapshots change both, and the verdict stands.
    """
    entries, positions = state.catalogues.get(catalogue), state.in_force.get(in_force)
    if entries is None or positions is None or len(entries) != len(positions):
        return False
    if state.plan.definition.question.per_rule:  # A rule that was left out since has kept its position.
        names = dict(enumerate(item.notes))
        return all(at is not None and names.get(at) == entry.name for entry, at in zip(entries, positions, strict=True))
    today = catalogues.of(item)
    pairs = zip(today.entries, catalogues.in_force(item).positions, strict=True)
    wanted = {position: _file_name(entry.name) for entry, position in pairs if position is not None}
    pairs = zip(entries, positions, strict=True)
    return wanted == {position: _file_name(entry.name) for entry, position in pairs if position is not None}


def _file_name(name: str) -> str:
    """A name gains a folder when a later entry has the same file name, so folders are not compared."""
    return name.rpartition("/")[2]


class Explanation(NamedTuple):
    reason: str
    quote: str
    """The passage of the work that shows the answer, where the question needs one."""
    rule_quotes: dict[int, str]
    """On written rules: the passage for each rule that applied, by its position in the row's notes."""
    note_quote: str = ""
    """The sentence of the note that the work departed from."""


class _ExplainedReplay(PassState):
    """A replay that also keeps the judge's words."""

    def __init__(self, plan: Plan, rows: Container[str] | None = None) -> None:
        super().__init__(plan)
        self.explanations: dict[str, Explanation] = {}
        self._rows = rows

    def accept(self, verdict: Verdict, choice: Choice) -> None:
        super().accept(verdict, choice)
        if self._rows is None or row_of(verdict.id) in self._rows:
            rule_quotes = {mark.position: mark.quote for mark in choice.marks}
            self.explanations[verdict.id] = Explanation(choice.reason, choice.quote, rule_quotes, choice.note_quote)


def read_explanations(files: Files, plan: Plan, rows: Container[str] | None = None) -> dict[str, Explanation]:
    """By row id, for the verdicts that the pass holds; for those of `rows` alone, if given. Labels have none."""
    state = _ExplainedReplay(plan, rows)
    for record in read_exchanges(files, plan.name):
        state.feed(record)
        if rows is not None and isinstance(record, Asked) and not any(row_of(row) in rows for row, _ in record.keys):
            # Its reply is then passed over unread.
            state.unanswered.pop(record.number)
    return state.explanations
