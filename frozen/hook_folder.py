"""What a census must know of the hooks that wrote a log: whose data it is, and which paths they hold private."""

import tomllib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import msgspec

from frozen.decoding import decode
from frozen.errors import InputError
from frozen.files import read_input
from frozen.hook_data import CONFIG
from frozen.private_paths import check_path_pattern


class _LogRow(msgspec.Struct):
    """Only our own hook logs all three of the required fields."""

    id: str
    arm_seed: int
    note_hashes: msgspec.Raw
    privacy_paths: tuple[str, ...] | None = None


def log_identity(log: bytes) -> str | None:
    """The random id of the first firing, which stays as the log grows, moves or is copied. None for another's log."""
    return next((row.id for row in _rows(log)), None)


def logged_private_paths(log: bytes) -> tuple[str, ...] | None:
    """Every `[privacy] paths` pattern that was in force at some firing, so that a copy of a log carries its rules.

    None if no row says, as in a log that version 1.0.0 wrote.
    """
    stated = dict.fromkeys(row.privacy_paths for row in _rows(log) if row.privacy_paths is not None)
    patterns = tuple(dict.fromkeys(pattern for paths in stated for pattern in paths))
    for pattern in patterns:
        check_path_pattern(pattern, "privacy_paths in the hook's log")
    return patterns if stated else None


def private_paths(folder: Path) -> tuple[str, ...] | None:
    """`[privacy] paths` of the hooks.toml in this folder, or None if there is no such file.

    Raises `InputError` if the file is there and its rules cannot be known.
    """
    path = folder / CONFIG
    if not path.exists():
        return None
    try:
        table = tomllib.loads(decode(read_input(path, "hooks' settings"), str(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML ({error}), so its [privacy] cannot be read. Correct it.") from None
    privacy = table.get("privacy", {})
    paths = privacy.get("paths", []) if isinstance(privacy, dict) and privacy.keys() <= {"paths"} else None
    misspelt = any(isinstance(table[key], dict) for key in table.keys() - {"privacy", "rules"}) or "paths" in table
    if misspelt or not isinstance(paths, list) or not all(isinstance(pattern, str) for pattern in paths):
        raise InputError(f"{path} has a mistake, so its [privacy] is not known. `census hook status` names it.")
    for pattern in paths:
        check_path_pattern(pattern, str(path))
    return tuple(paths)


def _rows(log: bytes) -> Iterator[_LogRow]:
    if b'"arm_seed"' not in log:
        return
    decoder = msgspec.json.Decoder(_LogRow)
    for line in BytesIO(log):
        try:
            yield decoder.decode(line.removeprefix(b"\xef\xbb\xbf"))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            continue
