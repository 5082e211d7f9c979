"""A change to one of the user's files: making it with every other byte kept, applying it, and taking it back."""

import difflib
import json
import os
import re
import secrets
import textwrap
from pathlib import Path
from typing import Any

from frozen.catalogue import RemedyKind
from frozen.errors import InputError
from frozen.files import read_input, write_atomic
from frozen.fixes import FIXES, AppliedFix, FixRecord, applying_steps, record_name
from frozen.records import FORMAT, Record, decode, encode_document
from frozen.store import Store
from judging.secrets import masked


class Edit(Record, frozen=True):
    """One file as it is, and as it would be."""

    path: str
    """Absolute."""
    before: bytes | None
    """None where there is no such file yet."""
    after: bytes
    """The whole new content."""

    @property
    def diff(self) -> str:
        """A settings file may hold a key, so secrets are masked."""
        old, new = ((data or b"").decode("utf-8-sig", "replace").splitlines() for data in (self.before, self.after))
        source = self.path if self.before is not None else os.devnull
        lines = difflib.unified_diff(old, new, source, self.path, n=2, lineterm="")
        return "".join(f"{masked(line)}\n" for line in lines)


def present_bytes(path: Path) -> bytes | None:
    return read_input(path, "file") if path.exists() else None


def text_of(data: bytes) -> str:
    """A byte that is no UTF-8 comes back as it was from `edit_to`."""
    return data.decode(errors="surrogateescape")


def edit_to(path: Path, before: bytes | None, text: str) -> Edit:
    """New lines end as all the file's own do."""
    if before and 0 < before.count(b"\r\n") == before.count(b"\n"):
        text = re.sub(r"\r?\n", "\r\n", text)
    return Edit(str(path), before, text.encode(errors="surrogateescape"))


def changed_since(path: Path) -> InputError:
    return InputError(
        f"{path} has changed since the last session that the study holds, so it is left as it is. After your next "
        "session, run `census run`, and then this command again."
    )


def place_of(passage: str, text: str, path: Path) -> re.Match[str]:
    """The one place where a passage stands in a file's text, however it is wrapped."""
    found = list(re.finditer(r"\s+".join(map(re.escape, passage.split())), text)) if passage.strip() else []
    if len(found) > 1:
        raise InputError(f"{path} has this text {len(found)} times, so it is left as it is: {passage[:100]}")
    if not found:
        raise changed_since(path)
    return found[0]


def adding_json(path: Path, before: bytes | None, addition: dict[str, Any]) -> Edit:
    """Merge objects and lists into a file that holds a valid JSON object. What it has stays as it is written."""
    text = text_of(before or b"")
    text = text if "{" in text else text + "{}\n"
    return edit_to(path, before, _merged(text, text.index("{"), addition, 1))


def _merged(text: str, start: int, addition: Any, depth: int) -> str:
    """`start` is the place of the bracket that opens the object or list."""
    if isinstance(addition, list):
        new = [json.dumps(item, indent=2, ensure_ascii=False) for item in addition]
    else:
        starts = _value_starts(text, start)
        for key in sorted(addition.keys() & starts.keys(), key=starts.__getitem__, reverse=True):
            text = _merged(text, starts[key], addition[key], depth + 1)
        lacking = ((json.dumps(key), value) for key, value in addition.items() if key not in starts)
        new = [f"{key}: {json.dumps(value, indent=2, ensure_ascii=False)}" for key, value in lacking]
    if not new:
        return text
    rest, lines = text[start + 1 :], textwrap.indent(",\n".join(new), "  " * depth)
    if rest.lstrip()[0] in "]}":
        return f"{text[: start + 1]}\n{lines}\n{'  ' * (depth - 1)}{rest.lstrip()}"
    return f"{text[: start + 1]}\n{lines},{rest}"


def _value_starts(text: str, start: int) -> dict[str, int]:
    starts, at, decoder = {}, start + 1, json.JSONDecoder()
    while member := re.compile(r'[\s,]*("(?:[^"\\]|\\.)*")\s*:\s*').match(text, at):
        starts[json.loads(member[1])] = member.end()
        at = decoder.raw_decode(text, member.end())[1]
    return starts


class _Backup(Record, frozen=True):
    """It holds a whole file of the user's, so the ledger does not record it and no bundle has it."""

    format: int
    edit: Edit
    made_folder: bool


def _backup_path(store: Store, fix: str) -> Path:
    return store.root / FIXES / f"{fix}.backup.json"


def apply(store: Store, name: str, kind: RemedyKind, project: str, edit: Edit) -> None:
    """The backup and the record come first, so that a change can be undone however the command ends."""
    path = Path(edit.path)
    if present_bytes(path) != edit.before:
        raise InputError(f"{path} has changed since the diff was made, so it is left as it is. Run the command again.")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    is_own = not hasattr(os, "geteuid") or nearest.stat().st_uid == os.geteuid()
    if not (is_own and nearest.stat().st_mode & 0o200 and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is read-only or belongs to another user, so it is left as it is.")
    fix = f"fix-{len(applying_steps(store.entries)) + 1}"
    write_atomic(_backup_path(store, fix), encode_document(_Backup(FORMAT, edit, not path.parent.exists())))
    record = encode_document(FixRecord(FORMAT, name, kind, project, secrets.token_hex(16)))
    store.commit("fix", fix, files={record_name(fix): record}, facts={"kind": kind})
    _write_in_place(path, edit.after)


def applied_edit(store: Store, fix: AppliedFix) -> Edit:
    return _backup(store, fix).edit


def _backup(store: Store, fix: AppliedFix) -> _Backup:
    path = _backup_path(store, fix.id)
    return decode(read_input(path, "backup"), _Backup, str(path))


def undo(store: Store, fix: AppliedFix, without_it: bytes | None = None) -> Edit:
    """Put the earlier bytes back. If the file has been edited since, `without_it` is what to write instead."""
    backup = _backup(store, fix)
    edit, path = backup.edit, Path(backup.edit.path)
    present, restored = present_bytes(path), edit.before
    if present not in (edit.after, edit.before):
        restored = without_it or _reversed_in(present or b"", edit)
    if restored is not None:
        _write_in_place(path, restored)
    elif present is not None:
        path.resolve().unlink()
        if backup.made_folder and not any(path.parent.iterdir()):
            path.parent.rmdir()
    store.commit("fix", fix.id, facts={"kind": fix.kind, "undone": True})
    return Edit(edit.path, present, restored or b"")


def _reversed_in(present: bytes, edit: Edit) -> bytes:
    """Take the fix's own lines back and keep later edits, if those left the lines and their neighbours alone."""
    old, new = (data.splitlines(keepends=True) for data in (edit.before or b"", edit.after))
    for group in difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(1):
        was, became = b"".join(old[group[0][1] : group[-1][2]]), b"".join(new[group[0][3] : group[-1][4]])
        if became and present.count(became) == 1:
            present = present.replace(became, was)
        elif not was or was not in present:
            raise InputError(
                f"{edit.path} has changed where the fix was made, and undoing it would lose that change. Reverse "
                f"these lines by hand, and run this again:\n{edit.diff}"
            )
    return present


def _write_in_place(path: Path, data: bytes) -> None:
    """Through a link, and with the file's own permissions. A new file is the owner's alone."""
    target = path.resolve()
    mode = target.stat().st_mode if target.exists() else 0o600
    write_atomic(target, data)
    target.chmod(mode)
