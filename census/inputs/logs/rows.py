"""One row of a log as a firing, or as a logged read."""

from census.inputs.logs.cells import Ambiguous, BadValue, as_group, as_id, as_text, is_nothing, unspoilt
from census.inputs.logs.columns import Columns
from census.inputs.logs.note_lists import items, note_names
from census.inputs.logs.table import Cells, is_blank, quote
from census.inputs.logs.time_column import TimeColumn
from frozen.firings import CUT_LENGTH, Assignment, Firing, LoggedRead
from frozen.records import Record

_NO_GROUPS: dict[str, str] = {}
"""Shared, since an empty dictionary for each of a million rows takes 64 MB."""


class RowReader(Record, frozen=True):
    times: TimeColumn
    separator: str | None
    typed: bool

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
            session=_session(cells, columns),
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
        return LoggedRead(_session(cells, columns), self.times.millis(cells.get(columns.time or "")), path)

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


def _session(cells: Cells, columns: Columns) -> str:
    if columns.session is None or (session := as_id(cells[columns.session], "session")) is None:
        raise BadValue("it has no session")
    return session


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
