"""Label sheets: written for a spreadsheet, and read back however it saved them."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from census.inputs.logs.cells import (
    Ambiguous,
    BadValue,
    as_id,
    as_text,
    canonical,
    note_names,
    quote,
    unaccented,
    unspoilt,
    without_zero_decimals,
)
from census.inputs.logs.formats import read_table
from census.inputs.logs.table import Broken, Cells, Wanted, above_header, fold, is_blank, list_names
from frozen.errors import InputError
from frozen.passes import UNSURE
from frozen.plain import defuse
from frozen.records import Record

_KEY = ("id", "row", "ticket")
_ANSWER = ("relevant", "label", "answer")
_LISTS = ("relevantnotes", "followed", "broken")
_CONTEXT = ("question", "fingerprint")
_WANTED = Wanted((frozenset(_KEY), frozenset(_ANSWER)), frozenset(_LISTS + _CONTEXT), short_rows=True)

UNSURE_WORDS = frozenset({UNSURE, "?", "not sure", "skip", "no sé", "no se", "dudoso"})

# Each language's yes and no, and the words that its spreadsheets print for a boolean.
_YES = """1 y yes t true s si sim verdadero verdadeiro oui vrai j ja wahr waar vero sant sann sand tosi kylla
    tak prawda ano pravda igen igaz evet dogru да истина так はい 是 예"""
_NO = """0 n no f false nao falso non faux nein falsch nee onwaar nej nei falskt falsk usann epatosi ei
    nie fałsz ne nepravda nem hamis hayır hayir yanlıs yanlis нет ложь ні いいえ 否 아니요"""
_MEANINGS = dict.fromkeys(unaccented(_NO).split(), False) | dict.fromkeys(unaccented(_YES).split(), True)

_CELL_LENGTH = 32_767
"""The most that Excel holds in a cell, in UTF-16 units."""
_CUT_MARK = " […]"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class LabelRow(Record, frozen=True):
    line: int
    key: str
    answer: str
    """Trimmed and case-folded; empty for a row that was left unlabelled."""
    notes: tuple[str, ...] | None
    """None where the cell is blank or there is no such column. So too for the next two."""
    followed: tuple[str, ...] | None = None
    broken: tuple[str, ...] | None = None
    question: str = ""
    """What an exported sheet asked."""
    fingerprint: str = ""
    """Of what an exported sheet showed of this row."""

    @property
    def blank(self) -> bool:
        return not (self.answer or self.notes or self.followed or self.broken)


def read_labels(data: bytes, name: str) -> list[LabelRow]:
    """Every row of a label file, or an error: nothing is skipped."""
    table = read_table(data, name, _WANTED)
    present = table.header or [column for _, cells in table.rows if not isinstance(cells, Broken) for column in cells]
    folded = set(map(fold, set(present)))
    for names in (_KEY, _ANSWER):
        if present and folded.isdisjoint(names):
            raise InputError(
                f"{name} has no column called {' or '.join(map(quote, names))}. "
                f"Its columns are: {list_names(present)}. Rename the right one."
            )
    labels: dict[str, LabelRow] = {}
    for line, cells in table.rows:
        where = f"{name}, {table.unit} {line}"
        try:
            label = _label(line, cells)
        except BadValue as error:
            raise InputError(f"{where}: {error}. Repair that {table.unit}.") from None
        except Ambiguous as error:
            raise InputError(f"{where}: {error}") from None
        if (first := labels.setdefault(label.key, label)) is not label:
            raise InputError(f"{where}: the id {quote(label.key)} is on {table.unit} {first.line} too. Keep only one.")
    if not labels:
        raise InputError(f"{name} has no rows. Check that it is the right file, and that it was saved.")
    answers = {label.answer for label in labels.values()} - {""}
    for line, cells in table.above:
        with suppress(Ambiguous, BadValue):
            if (answer := _label(line, cells).answer) in answers or yes_or_no(answer) is not None:
                raise above_header(f"{name}, {table.unit} {line}")
    return list(labels.values())


def yes_or_no(answer: str) -> bool | None:
    """None for anything that is not plainly one or the other."""
    return _MEANINGS.get(unaccented(answer.strip().removesuffix(".")))


def write_sheet(header: Sequence[str], rows: Iterable[Sequence[str]]) -> bytes:
    """A CSV file in which every cell is text that a spreadsheet can hold and will not run."""
    file = io.StringIO()
    # With every cell quoted, a spreadsheet that splits on semicolons cannot find a formula inside one.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in (header, *rows))
    # Without the mark, Excel reads UTF-8 as the local code page.
    return file.getvalue().encode("utf-8-sig")


def _label(line: int, cells: Cells | Broken) -> LabelRow:
    if isinstance(cells, Broken):
        raise BadValue(cells.reason)
    by_name = {fold(column): value for column, value in cells.items()}
    key, answer = (next((by_name[column] for column in names if column in by_name), None) for names in (_KEY, _ANSWER))
    if (key := as_id(_undefused(key), "id")) is None:
        raise BadValue("it has no id")
    text = "" if answer is None or answer != answer else unspoilt(as_text(answer, "answer").strip(), "answer")
    notes, followed, broken = (
        None if is_blank(cell) else note_names(_undefused(cell)) for cell in map(by_name.get, _LISTS)
    )
    question, fingerprint = (
        cell.strip() if isinstance(cell := _undefused(by_name.get(column)), str) else "" for column in _CONTEXT
    )
    return LabelRow(line, key, without_zero_decimals(text.casefold()), notes, followed, broken, question, fingerprint)


def _undefused(value: object) -> object:
    if isinstance(value, str) and (text := value.lstrip()).startswith("'") and defuse(text[1:]) == text:
        return text[1:]
    return value


def _cell(text: str) -> str:
    text = defuse(_NOT_IN_XML.sub("\ufffd", canonical(text)))
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _CELL_LENGTH:
        return text
    return units[: 2 * (_CELL_LENGTH - len(_CUT_MARK))].decode("utf-16-le", "ignore") + _CUT_MARK


def write_workbook(tables: Mapping[str, Sequence[Sequence[str]]]) -> bytes:
    """An xlsx file with a sheet for each table, whose first row is its header."""
    from openpyxl import Workbook

    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, table in tables.items():
        _fill(workbook.create_sheet(title), table)
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def _fill(sheet: Any, table: Sequence[Sequence[str]]) -> None:
    from openpyxl.styles import Alignment, Font

    sheet.freeze_panes = "A2"
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)
    for number, row in enumerate(table, 1):
        for column, text in enumerate(map(_cell, row), 1):
            cell = sheet.cell(number, column, text or None)
            cell.alignment = wrapped
            if text:
                # openpyxl would store "#N/A" as an error.
                cell.data_type = "s"
            if len(text) < 256:
                # Formatted as text, 12e45 stays itself when it is edited. Older Excels show longer text cells as ###.
                cell.number_format = "@"
            size = sheet.column_dimensions[cell.column_letter]
            size.width = min(80, max(size.width, len(text) + 2))
            if number == 1:
                cell.font = bold
