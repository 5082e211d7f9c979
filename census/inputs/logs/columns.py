"""Which of a log's columns holds what."""

from collections.abc import Collection, Iterable

from census.inputs.logs.settings import LogSettings
from census.inputs.logs.table import Wanted, fold, list_names, quote
from frozen.errors import InputError
from frozen.records import Record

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
