"""Reads a log, and accounts for every one of its rows."""

from collections.abc import Iterator
from contextlib import suppress

from census.inputs.logs.cells import Ambiguous, BadValue
from census.inputs.logs.clean_lines import clean_firings
from census.inputs.logs.columns import Columns, find_columns, holds_reads, require_columns, wanted_columns
from census.inputs.logs.formats import read_table
from census.inputs.logs.rows import RowReader
from census.inputs.logs.settings import LogSettings
from census.inputs.logs.table import Broken, CellTable, above_header
from census.inputs.logs.time_column import TimeColumn
from frozen.errors import InputError
from frozen.firings import Firing, LoggedRead, LogTally, identify
from frozen.records import Record
from frozen.times import MINUTE
from reports.wording import count

_Shapes = dict[tuple[str, ...], Columns]


class Log(Record, frozen=True):
    firings: list[Firing]
    tally: LogTally
    """Rows that are reads count as rows without notes."""
    reads: list[LoggedRead]
    remarks: list[str]
    """Sentences for the user: what was set aside, and what was assumed."""


def read_log(data: bytes, name: str, settings: LogSettings, timezone: str, *, skip_bad: bool = False) -> Log:
    """The firings in a log of any format. `name` is for messages, and `timezone` for times with no offset."""
    if clean := clean_firings(data, settings):
        return _log(name, clean, LogTally(len(clean), len(clean)), [], [])
    table = read_table(data, name, wanted_columns(settings), encoding=settings.encoding, sheet=settings.sheet)
    shapes = _shapes(table, settings)
    of_reads = holds_reads(shapes.values())
    if shapes and not of_reads:
        present = table.header or [column for shape in shapes for column in shape]
        require_columns(shapes.values(), present, settings, name)
    times = TimeColumn(settings, timezone, lambda: _times(table, shapes), from_1904=table.from_1904)
    reader = RowReader(times, settings.notes_separator, table.typed)
    _refuse_rows_above_header(table, shapes, times, name)

    firings: list[Firing] = []
    reads: list[LoggedRead] = []
    skipped: list[tuple[int, str]] = []
    torn: list[int] = []
    for number, cells in table.rows:
        try:
            if isinstance(cells, Broken):
                if not cells.torn:
                    raise BadValue(cells.reason)
                torn.append(number)
            elif of_reads:
                reads.append(reader.read(cells, shapes[tuple(cells)]))
            elif firing := reader.firing(cells, shapes[tuple(cells)]):
                firings.append(firing)
        except Ambiguous as error:
            raise InputError(f"{name}, {table.unit} {number}: {error}") from None
        except BadValue as error:
            if not skip_bad:
                raise InputError(
                    f"{name}, {table.unit} {number}: {error}. "
                    f"Repair that {table.unit}, or pass --skip-bad to leave out broken rows and have them counted."
                ) from None
            skipped.append((number, str(error)))

    rows = len(table.rows)
    tally = LogTally(rows, len(firings), rows - len(firings) - len(skipped) - len(torn), len(skipped), len(torn))
    if not firings and not reads:
        raise _no_firing(name, tally, table.unit, skipped)
    return _log(name, firings, tally, reads, [*_set_aside(table, skipped, torn), *times.assumptions])


def _log(name: str, firings: list[Firing], tally: LogTally, reads: list[LoggedRead], clauses: list[str]) -> Log:
    if firings and not any(firing.prompt or firing.cut for firing in firings):
        raise InputError(f"{name}: every prompt is empty. Name the column that holds them in log.prompt.")
    return Log(identify(firings), tally, reads, [f"{name}: {clause}." for clause in (*clauses, *_doubts(firings))])


def _shapes(table: CellTable, settings: LogSettings) -> _Shapes:
    """Rows of JSON need not all have the same keys, but they have few different sets of them."""
    shapes = dict.fromkeys(tuple(cells) for _, cells in table.rows if not isinstance(cells, Broken))
    if table.header:
        shapes[table.header] = None
    return {shape: find_columns(shape, settings) for shape in shapes}


def _refuse_rows_above_header(table: CellTable, shapes: _Shapes, times: TimeColumn, name: str) -> None:
    """A title has no time in the column of times."""
    for number, cells in table.above:
        with suppress(Ambiguous):
            try:
                times.millis(cells.get(shapes[table.header].time or ""))
            except BadValue:
                continue
        raise above_header(f"{name}, {table.unit} {number}")


def _times(table: CellTable, shapes: _Shapes) -> Iterator[object]:
    for _, cells in table.rows:
        if not isinstance(cells, Broken) and (column := shapes[tuple(cells)].time) is not None:
            yield cells[column]


def _no_firing(name: str, tally: LogTally, unit: str, skipped: list[tuple[int, str]]) -> InputError:
    if skipped:
        cause = f"no row with notes is whole. The first broken one is {unit} {skipped[0][0]}: {skipped[0][1]}"
    elif tally.without_notes:
        cause = "no row names a note. If the notes are in another column, name it in log.notes"
    elif tally.torn:
        cause = "its only row is unfinished. Try again when the hook has fired"
    else:
        cause = "it has no rows. Check that it is the right file, and that the hook has fired"
    return InputError(f"{name} holds no firing: {cause}.")


def _set_aside(table: CellTable, skipped: list[tuple[int, str]], torn: list[int]) -> Iterator[str]:
    if table.guessed_encoding:
        yield f"it is not UTF-8, and was read as {table.guessed_encoding}; if accents look wrong, set log.encoding"
    if skipped:
        examples = "; ".join(f"{table.unit} {number}: {reason}" for number, reason in skipped[:3])
        yield f"{count(len(skipped), 'broken row')} skipped ({examples}{'; ...' if len(skipped) > 3 else ''})"
    for number in torn:
        yield f"the last line, {number}, is unfinished, as in a log that is being written, and was set aside"


def _doubts(firings: list[Firing]) -> Iterator[str]:
    """Signs that the log is not what its owner thinks, none of them sure enough to stop for."""
    if empty := sum(not firing.prompt for firing in firings):
        yield f"{count(empty, 'firing')} with an empty prompt"
    ids = [firing.source_id for firing in firings if firing.source_id is not None]
    if repeated := len(ids) - len(set(ids)):
        yield f"{count(repeated, 'row')} with the id of an earlier row; each is counted as a firing"
    if len(firings) >= 10 and not any(firing.time % MINUTE for firing in firings):
        yield "no time has seconds, so a read just before a firing can be taken for one after it"
