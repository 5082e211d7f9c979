"""Reads a log: finds which column holds what, makes a firing of each row, and accounts for every row that is none."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from census.inputs.logs.cells import (
    Ambiguous,
    BadValue,
    as_group,
    as_id,
    as_text,
    is_nothing,
    items,
    note_names,
    quote,
    unspoilt,
)
from census.inputs.logs.formats import read_table
from census.inputs.logs.settings import LogSettings
from census.inputs.logs.table import Broken, Cells, CellTable, Wanted, above_header, fold, is_blank, list_names
from census.inputs.logs.times import TimeColumn
from frozen.errors import InputError
from frozen.firings import CUT_LENGTH, Assignment, Firing, LoggedRead, LogTally, identify
from frozen.records import Record
from frozen.times import MINUTE
from reports.wording import count

_USUAL = {
    "time": ("time", "timestamp", "ts"),
    "session": ("session", "session_id"),
    "prompt": ("prompt",),
    "notes": ("notes", "pointers", "recommended"),
    "id": ("id", "event_id"),
}
_REQUIRED = ("time", "session", "prompt", "notes")
_HOOK = ("note_hashes", "arm", "arms", "arm_seed", "added_characters")
_FSCARS = ("scar_id", "trigger_match", "action", "file_path")


class Columns(Record, frozen=True):
    """The name under which rows of one shape hold each field, if they do."""

    time: str | None
    session: str | None
    prompt: str | None
    notes: str | None
    id: str | None
    cut: bool
    """The prompt is fscars' `trigger_match`."""
    action: str | None
    file_path: str | None
    hook: dict[str, str]
    rivals: tuple[tuple[str, str, str], ...]
    """A field and two columns that both have a usual name for it."""
    groups: dict[str, str]
    """The columns of `log.groups`, by the name that the protocol gives each."""


def wanted_columns(settings: LogSettings) -> Wanted:
    names = {field: _names(field, settings) for field in _USUAL}
    if settings.prompt is None:
        names["prompt"] += ("trigger_match",)
    return Wanted(
        tuple(frozenset(map(fold, names[field])) for field in _REQUIRED),
        frozenset(map(fold, (*names["id"], *_HOOK, *_FSCARS, *settings.groups))),
    )


def find_columns(present: Collection[str], settings: LogSettings) -> Columns:
    by_fold: dict[str, list[str]] = {}
    for name in present:
        by_fold.setdefault(fold(name), []).append(name)

    def called(*names: str) -> list[str]:
        return [column for name in names for column in ([name] if name in present else by_fold.get(fold(name), []))]

    candidates = {field: called(*_names(field, settings)) for field in _USUAL}
    fscars = bool(called("scar_id", "trigger_match"))
    if fscars and settings.notes is None:
        candidates["notes"] = called("recommended")
    trigger = called("trigger_match")
    prompts = candidates["prompt"] or (trigger if settings.prompt is None else [])
    return Columns(
        time=_first(candidates["time"]),
        session=_first(candidates["session"]),
        prompt=_first(prompts),
        notes=_first(candidates["notes"]),
        id=_first(candidates["id"]),
        cut=bool(trigger) and prompts == trigger,
        action=_first(called("action")) if fscars else None,
        file_path=_first(called("file_path")),
        hook={field: names[0] for field in _HOOK if (names := called(field))},
        rivals=tuple((field, candidates[field][0], other) for field in _REQUIRED for other in candidates[field][1:]),
        groups={group: names[0] for group in settings.groups if (names := called(group))},
    )


def holds_reads(shapes: Collection[Columns]) -> bool:
    """The shape of fscars' reads.jsonl."""
    return any(shape.file_path and shape.time and shape.session for shape in shapes) and not any(
        shape.prompt or shape.notes for shape in shapes
    )


def require_columns(shapes: Collection[Columns], present: Iterable[str], settings: LogSettings, name: str) -> None:
    fields = (*_REQUIRED, "id") if settings.id else _REQUIRED
    missing = [field for field in fields if all(getattr(shape, field) is None for shape in shapes)]
    if missing == ["notes"] and settings.notes is None and any(shape.cut for shape in shapes):
        raise InputError(f"{name} holds no firing: it is an fscars log in which no row has `recommended` notes.")
    if missing:
        sought = "; ".join(f"the {field} ({' or '.join(map(quote, _names(field, settings)))})" for field in missing)
        raise InputError(
            f"{name} has no column for {sought}. Its columns are: {list_names(present)}. "
            f"Name the right one in the protocol, as {' and '.join(f'log.{field}' for field in missing)}."
        )
    if absent := [group for group in settings.groups if not any(group in shape.groups for shape in shapes)]:
        raise InputError(
            f"{name} has no column {quote(absent[0])}, which log.groups names. Its columns are: {list_names(present)}."
        )


def _names(field: str, settings: LogSettings) -> tuple[str, ...]:
    mapped: str | None = getattr(settings, field)
    return _USUAL[field] if mapped is None else (mapped,)


def _first(names: list[str]) -> str | None:
    return names[0] if names else None


_NO_GROUPS: dict[str, str] = {}
"""Shared, since an empty dictionary for each of a million rows takes 64 MB."""


class RowReader:
    """Makes a firing, or a logged read, of one row. `typed` is as in `CellTable`."""

    def __init__(self, times: TimeColumn, separator: str | None, *, typed: bool) -> None:
        self.times, self.separator, self.typed = times, separator, typed
        self._sessions: dict[str, str] = {}
        """Each session's id is read once, and its many rows share the one string."""

    def firing(self, cells: Cells, columns: Columns) -> Firing | None:
        """None for a row that names no note."""
        if columns.rivals:
            _refuse_rivals(cells, columns)
        if columns.notes is None or not (notes := note_names(cells[columns.notes], self.separator)):
            return None
        logged = cells[columns.prompt] if columns.prompt is not None else None
        cut = columns.cut and (not logged or len(str(logged)) >= CUT_LENGTH)
        prompt = as_text("" if cut and logged is None else logged, "prompt")
        sent = columns.action is None or str(cells[columns.action]).strip().casefold() != "logged"
        hashes: tuple[str, ...] = ()
        assignment = None
        if columns.hook:
            extra = {field: cells[name] for field, name in columns.hook.items() if not is_blank(cells[name])}
            hashes = self._hashes(extra.get("note_hashes"), cells[columns.notes], notes)
            assignment = _assignment(extra)
            sent = sent and str(extra.get("arm")).strip() != "holdout"
        return Firing(
            session=self._session(cells, columns),
            time=self.times.millis(cells[columns.time] if columns.time is not None else None),
            prompt=prompt if self.typed else unspoilt(prompt.strip(" "), "prompt"),
            notes=notes,
            source_id=as_id(cells[columns.id], "id") if columns.id is not None else None,
            cut=cut,
            sent=sent,
            note_hashes=hashes,
            assignment=assignment,
            columns=_groups(cells, columns) if columns.groups else _NO_GROUPS,
        )

    def read(self, cells: Cells, columns: Columns) -> LoggedRead:
        if not (path := as_text(cells.get(columns.file_path or ""), "file_path").strip()):
            raise BadValue("it has no file_path")
        return LoggedRead(self._session(cells, columns), self.times.millis(cells.get(columns.time or "")), path)

    def _session(self, cells: Cells, columns: Columns) -> str:
        cell = cells.get(columns.session or "")
        if isinstance(cell, str) and cell in self._sessions:
            return self._sessions[cell]
        if (session := as_id(cell, "session")) is None:
            raise BadValue("it has no session")
        return self._sessions.setdefault(session, session)

    def _hashes(self, value: object, listed: object, notes: tuple[str, ...]) -> tuple[str, ...]:
        hashes = items(value, self.separator)
        if not any(hashes):
            return ("",) * len(notes) if hashes else ()
        if len(hashes) == len(notes):
            return tuple(hashes)
        names = items(listed, self.separator)
        if len(hashes) != len(names):
            raise BadValue(f"it has {len(hashes)} note_hashes for {len(names)} notes")
        return tuple(hashes[names.index(note)] for note in notes)


def _groups(cells: Cells, columns: Columns) -> dict[str, str]:
    return {group: value for group, name in columns.groups.items() if (value := as_group(cells[name], group))}


def _assignment(extra: dict[str, object]) -> Assignment | None:
    if any(field not in extra for field in ("arm", "arms", "arm_seed")):
        return None
    arm, arms = as_text(extra["arm"], "arm").strip(), tuple(items(extra["arms"]))
    if arm not in arms:
        raise BadValue(f"the arm {quote(arm)} is not one of the arms {quote(list(arms))}")
    return Assignment(arm, arms, _whole(extra, "arm_seed"), _whole(extra, "added_characters"))


def _whole(extra: dict[str, object], field: str) -> int:
    try:
        return int(as_id(extra.get(field, 0), field) or "")
    except ValueError:
        raise BadValue(f"{field} is {quote(extra[field])}, and not a whole number") from None


def _refuse_rivals(cells: Cells, columns: Columns) -> None:
    for field, first, second in columns.rivals:
        if cells[first] != cells[second] and not is_nothing(cells[second]):
            raise Ambiguous(
                f"both {quote(first)} ({quote(cells[first])}) and {quote(second)} ({quote(cells[second])}) "
                f"could be the {field}. Name the right column in log.{field}."
            )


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
    table = read_table(data, name, wanted_columns(settings), encoding=settings.encoding, sheet=settings.sheet)
    shapes = _shapes(table, settings)
    of_reads = holds_reads(shapes.values())
    if shapes and not of_reads:
        present = table.header or [column for shape in shapes for column in shape]
        require_columns(shapes.values(), present, settings, name)
    times = TimeColumn(settings, timezone, lambda: _times(table, shapes), from_1904=table.from_1904)
    reader = RowReader(times, settings.notes_separator, typed=table.typed)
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
    if firings and not any(firing.prompt or firing.cut for firing in firings):
        raise InputError(f"{name}: every prompt is empty. Name the column that holds them in log.prompt.")
    clauses = [*_set_aside(table, skipped, torn), *times.assumptions, *_doubts(firings)]
    return Log(identify(firings), tally, reads, [f"{name}: {clause}." for clause in clauses])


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
