"""Labelling in a spreadsheet; and whole passes that were made elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from census.inputs.label_files import UNSURE_WORDS, LabelRow, read_labels, write_sheet, write_workbook, yes_or_no
from census.protocol.scaffold import refuse_overwriting
from census.steps.labels import Labelling, Labels, store_labels
from frozen.errors import InputError
from frozen.files import write_output
from frozen.passes import BROKEN, FOLLOWED, NO, NONE_APPLIED, RELEVANCE, RULES, UNSURE, YES, Author, Question
from frozen.records import sha256
from joins.paths import matches, normalise
from judging.blind import FIELDS, BlindCatalogues, Item, fields_of, short_names, ticket
from judging.journal import GivenLabel
from judging.labelling import inbox
from judging.labelling.form import Form, FormKind, Given, Offer, form_for, kind_of
from judging.questions import BUILT_IN, criterion
from judging.replies import rules_answer

_ANSWER_COLUMNS: dict[FormKind, tuple[str, ...]] = {
    "notes": ("relevant", "relevant_notes"),
    "catalogue": ("relevant", "relevant_notes"),
    "rules": ("answer", FOLLOWED, BROKEN),
    "answers": ("answer",),
}
_HOW_TO_ANSWER: dict[FormKind, str] = {
    "notes": f"{YES} / {NO} / {UNSURE}",
    "catalogue": f"Copy their names from the catalogue into relevant_notes, between semicolons; or {NO} / {UNSURE}",
    "rules": f"Copy their names into {FOLLOWED} and {BROKEN}, between semicolons; or {NONE_APPLIED} / {UNSURE}",
}
_MOST_NAMES_LISTED = 12


def export_sheet(labelling: Labelling, out: Path | None) -> bytes:
    """A workbook holds any catalogue on a second sheet. A CSV file has it in a second file beside it."""
    form, listener = form_for(labelling.rows, labelling.blinding), labelling.state.listener
    tables = {"labels": list(_rows_table(form))}
    # These may grow at a later freeze, while the sheet is out.
    if form.catalogues or any(field.grows for field in fields_of(form.question).values()):
        fingerprints = ["fingerprint", *(_fingerprint(item, labelling) for item in labelling.rows)]
        tables["labels"] = [[*row, cell] for row, cell in zip(tables["labels"], fingerprints, strict=True)]
    if form.catalogues:
        tables["catalogue"] = list(_catalogue_table(form))
    if out and out.suffix.lower() == ".xlsx":
        sheet = write_workbook(tables)
        files = {out: sheet}
    else:
        sheet, *others = (write_sheet(table[0], table[1:]) for table in tables.values())
        files = dict(zip((out, out.with_suffix(".catalogue.csv")), (sheet, *others), strict=False)) if out else {}
    for path, data in files.items():
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        refuse_overwriting(path, labelling.store.root, ())
        if path.is_file() and path.read_bytes() != data:
            raise InputError(f"{path} exists, and may hold someone's labels. Name another file.")
    labelling.hand_out()
    labelling.record_draws()
    labelling.note_verdicts_shown()
    for path, data in files.items():
        write_output(path, data)
    if form.catalogues:
        where = f"in {list(files)[-1]}" if len(files) > 1 else "the second sheet" if out else "written only with FILE"
        listener.note(f"The catalogue to choose from is {where}.")
    if sensitive := sum(item.id in labelling.state.population.sensitive for item in labelling.rows):
        listener.note(f"Warning: sensitive rows in this sheet: {sensitive:,}. Mind who gets it.")
    return sheet


def _fingerprint(item: Item, labelling: Labelling) -> str:
    """In a ticket's letters, which no spreadsheet takes for a number."""
    return ticket(item.seal, labelling.blinding)


def _rows_table(form: Form) -> Iterator[Sequence[str]]:
    question, kind = form.question, kind_of(form.question)
    columns = [name for name in question.sees if name != "catalogue" or len(form.catalogues) > 1]
    how = _HOW_TO_ANSWER.get(kind) or " / ".join((*question.answers, UNSURE))
    asked = f"{question.text} ({how}) {criterion(question)}".rstrip().replace("\n", " ")
    yield ["id", *columns, *_ANSWER_COLUMNS[kind], "question"]
    for at, row in enumerate(form.rows):
        yield [row.row, *(_cell(form, at, name) for name in columns), *("" for _ in _ANSWER_COLUMNS[kind]), asked]


def _cell(form: Form, at: int, column: str) -> str:
    if column == "catalogue":
        return str(form.catalogue_of[at] + 1)
    value = getattr(form.rows[at], column)
    if isinstance(value, str):
        return value
    # Names stand as a rater is to copy them.
    return ("; " if column == "notes" else "\n\n" if FIELDS[column].per_note else "\n").join(value)


def _catalogue_table(form: Form) -> Iterator[Sequence[str]]:
    """Catalogues are numbered only where the rows have more than one."""
    start = 0 if len(form.catalogues) > 1 else 1
    yield ["catalogue", "name", "about"][start:]
    for number, catalogue in enumerate(form.catalogues, 1):
        yield from ([str(number), entry.name, entry.about][start:] for entry in catalogue)


def import_sheet(labelling: Labelling, data: bytes, source: str, name: str, by: Author) -> Labels:
    """Every row is checked before any is stored."""
    if labelling.trial and by == "model":
        raise InputError("A trial compares judges with a person, so its labels cannot be a model's.")
    rater, find, catalogues = labelling.rater(name, by), _finder(labelling, source), BlindCatalogues()
    lines: dict[str, int] = {}
    labels: list[GivenLabel] = []
    rows, outdated = read_labels(data, source), 0
    _refuse_another_question(labelling, rows, source)
    for row in rows:
        if (item := find(row)) is None:
            continue
        where = f"{source}, line {row.line}"
        if lines.setdefault(item.id, row.line) != row.line:
            raise InputError(f"{where}, labels the same row as line {lines[item.id]}. Keep one of them.")
        if row.fingerprint.lower() not in ("", _fingerprint(item, labelling)):
            outdated += not row.blank
            continue
        offer = Offer(item, labelling.question, catalogues)
        if given := _answer(row, offer, labelling.question, where):
            labels.append(offer.label(given))
    if outdated:
        changed = f"{source} has labelled rows whose work or catalogue changed after it was exported: {outdated:,}."
        if not labels:
            raise InputError(f"{changed} That leaves no label to import. Export a new sheet.")
        labelling.state.listener.note(f"Warning: {changed} They are left out.")
    if not labels:
        raise InputError(f"{source} holds no label for any row that is asked. Fill in its answers, and save it.")
    if unsaid := sum(label.notes is None for label in labels):
        labelling.state.listener.note(
            f"Labels that say yes and name no note in the column relevant_notes: {unsaid:,}. "
            "They cannot check which notes the judge chose."
        )
    held = labelling.labels_of(rater)
    if fresh := [
        label for label in labels if label.id not in held or replace(held[label.id], time=label.time) != label
    ]:
        inbox.check_free(labelling.store.root, rater)
        still_open = (draw for draw in labelling.draws if draw.open and draw.question == labelling.question.name)
        if by != "model" and any(not {label.id for label in fresh}.isdisjoint(draw.sample) for draw in still_open):
            labelling.hand_out()
        labelling.record_draws()
        store_labels(labelling.state, labelling.store, rater, fresh, inputs={"file": sha256(data)})
    return labelling.progress(rater, held | {label.id: label for label in fresh})


def _refuse_another_question(labelling: Labelling, rows: Sequence[LabelRow], source: str) -> None:
    """A row has the same ticket on every question's sheet, and two questions may take the same answers."""
    state, name = labelling.state, labelling.question.name
    known = (
        *(BUILT_IN | state.protocol.design.questions).values(),
        *map(state.question, (RELEVANCE, RULES)),
        *(pass_.definition.question for pass_ in state.passes),
    )
    for cell in {row.question for row in rows}:
        names = {question.name for question in known if cell.startswith(f"{question.text} (")}
        if names and name not in names:
            raise InputError(
                f"{source} answers another question than '{name}'. Import it with --question {min(names)}."
            )


def _finder(labelling: Labelling, source: str) -> Callable[[LabelRow], Item | None]:
    """By ticket, by the log's id or by the row's own. A row that is not asked gives None."""
    firings, blinding = labelling.state.population.firings, labelling.blinding
    asked = {item.id: item for item in labelling.rows} if labelling.trial else labelling.items
    ids: dict[str, list[str]] = {}
    for firing in firings:
        for key in {firing.id, firing.source_id, ticket(firing.id, blinding)}:
            ids.setdefault(key or "", []).append(firing.id)

    def why_not(key: str, count: int) -> str:
        other_kind = replace(blinding, trial=not blinding.trial)
        if any(ticket(firing.id, other_kind) == key.lower() for firing in firings):
            return (
                "this sheet is not a trial's. Leave out --trial"
                if blinding.trial
                else "this is a trial's sheet. Add --trial"
            )
        problem = f"{count} firings have the id" if count else "no firing in this study has the id"
        return f"{problem} '{key[:80]}'. Use the ids that `census labels export` or `census export` gives"

    def find(row: LabelRow) -> Item | None:
        matching = ids.get(row.key) or ids.get(row.key.lower(), [])
        if len(matching) != 1:
            raise InputError(f"{source}, line {row.line}: {why_not(row.key, len(matching))}. Nothing was imported.")
        if matching[0] not in asked and not row.blank:
            which = "outside the trial" if blinding.trial else "outside the windows, or not asked,"
            labelling.state.listener.note(f"Labels on rows {which} in {source} are ignored.")
        return asked.get(matching[0])

    return find


def _answer(row: LabelRow, offer: Offer, question: Question, where: str) -> Given | None:
    """None for a row that was left unlabelled."""
    kind = kind_of(question)
    if row.answer in UNSURE_WORDS and row.answer not in map(str.casefold, question.answers):
        return Given(UNSURE)
    if row.blank or (kind == "answers" and not row.answer):
        return None
    if kind == "rules":
        return _marked_rules(row, offer, where)
    if row.followed or row.broken:
        raise InputError(f"{where} marks written rules. To import those, add --question rules.")
    if kind != "answers":
        return _chosen_notes(row, offer, where)
    allowed = {answer.casefold(): answer for answer in question.answers}
    if row.answer not in allowed:
        raise InputError(f"{where}: '{row.answer[:80]}' is not one of: {', '.join(question.answers)}, {UNSURE}.")
    return Given(allowed[row.answer])


def _chosen_notes(row: LabelRow, offer: Offer, where: str) -> Given:
    relevant = False if row.answer == "none" else yes_or_no(row.answer) if row.answer else True
    if relevant is None:
        raise InputError(f"{where}: '{row.answer[:80]}' is not yes, no or {UNSURE}. Nothing was imported.")
    if not relevant and row.notes:
        raise InputError(f"{where} says no, and yet names relevant notes. Change one or the other.")
    if relevant and not row.notes:
        return Given(YES, (0,) if len(offer.names) == 1 else ())
    return Given(YES if relevant else NO, _places(row.notes, offer, where, "that row's notes"))


def _marked_rules(row: LabelRow, offer: Offer, where: str) -> Given:
    followed, broken = (_places(names, offer, where, "that row's rules") for names in (row.followed, row.broken))
    if both := set(followed).intersection(broken):
        raise InputError(f"{where} has {offer.names[min(both)]} as both followed and broken. Keep one of them.")
    applied = tuple(sorted((*followed, *broken)))
    answer = rules_answer(applied, broken)
    if row.notes or {"": answer, "none": NONE_APPLIED}.get(row.answer, row.answer) != answer:
        raise InputError(
            f"{where}: name the rules that applied in the columns {FOLLOWED} and {BROKEN}, and leave the answer blank; "
            f"or name none, and answer '{NONE_APPLIED}' or '{UNSURE}'."
        )
    return Given(answer, applied, broken)


def _places(names: Sequence[str] | None, offer: Offer, where: str, among: str) -> tuple[int, ...]:
    return tuple(sorted({_place(name, offer, where, among) for name in names or ()}))


def _place(given: str, offer: Offer, where: str, among: str) -> int:
    """By the name as it was shown or as it was frozen; or else in any letter case, with more or fewer folders."""

    def resembles(name: str) -> bool:
        return (
            name.casefold() in (given.casefold(), f"skill:{given.casefold()}")
            or matches(given, normalise(name), ignore_case=True)
            or matches(name, normalise(given), ignore_case=True)
        )

    places = range(len(offer.names))
    matching = [at for at in places if given in (offer.names[at], offer.full_names[at])]
    # A sheet from version 1.0.0 has names such as `SKILL.md`, with no folder to say more.
    matching = matching or [at for at, name in enumerate(short_names(offer.full_names, telling=False)) if name == given]
    matching = matching or [at for at in places if resembles(offer.full_names[at])]
    if len(matching) > 1:
        raise InputError(f"{where}: '{given[:80]}' could be any of {'; '.join(offer.names[at] for at in matching)}.")
    if not matching:
        listed = "; ".join(offer.names) if len(offer.names) <= _MOST_NAMES_LISTED else "see the catalogue"
        raise InputError(f"{where}: '{given[:80]}' is not one of {among} ({listed}).")
    return matching[0]
