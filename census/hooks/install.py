"""Installing the hooks in a project, and taking them out again."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from census.hooks import settings
from census.hooks.data import config_file
from census.hooks.data.config import Config
from census.hooks.data.folder import HookData
from census.hooks.live.payload import EVENTS
from census.hooks.matching import index
from frozen.errors import InputError
from frozen.files import read_input
from frozen.hook_data import CONFIG, FOLDER
from frozen.records import FORMAT, Record, decode, encode_document

BACKUP = "settings.backup.json"
RECEIPT = "install.json"
USUAL_INDEXES = ("MEMORY.md", "memory/MEMORY.md", "notes/MEMORY.md", ".claude/memory/MEMORY.md", "memory", "notes")


class Installed(NamedTuple):
    changed: bool
    place: str
    notes: int


class _Receipt(Record, frozen=True):
    """What the project had before, so that uninstalling can leave the same."""

    format: int
    had_folder: bool
    had_file: bool


def project_data(project: Path | None) -> HookData:
    """With no project named, the nearest folder at or above this one that has the hooks' folder, else this one."""
    if project is None:
        here = Path.cwd()
        project = next((folder for folder in (here, *here.parents) if (folder / FOLDER / CONFIG).is_file()), here)
    if not project.is_dir():
        raise InputError(f"The project {project} is not a folder. Check the path.")
    return HookData(str(project.resolve() / FOLDER))


def settings_path(hook_data: HookData) -> Path:
    """The personal file, since the command names a path that teammates do not have."""
    return Path(hook_data.project, ".claude", "settings.local.json")


def read_settings(path: Path) -> bytes | None:
    return read_input(path, "settings file") if path.exists() else None


def install(hook_data: HookData, index_path: Path | None = None) -> Installed:
    """Everything is checked before anything is written."""
    path = settings_path(hook_data)
    before = read_settings(path)
    current = settings.parse(before, str(path))
    config_data = _config_data(hook_data, index_path)
    chosen = Config(config_file.parse(config_data, hook_data.path(CONFIG))).index
    notes = _count_notes(hook_data, chosen) if chosen else 0
    _try_interpreter(hook_data)
    try:
        os.makedirs(hook_data.root, 0o700, exist_ok=True)
        os.chmod(hook_data.root, 0o700)
        hook_data.write(".gitignore", b"*\n")
        if changed := config_data != hook_data.read(CONFIG):
            hook_data.write(CONFIG, config_data)
        if not settings.is_current(current, hook_data.root):
            if not any(settings.ours(current, event) for event in EVENTS):
                hook_data.write(BACKUP, before or b"")
                hook_data.write(RECEIPT, encode_document(_Receipt(FORMAT, path.parent.exists(), before is not None)))
            _write_settings(path, settings.render(settings.with_hooks(current, hook_data.root)))
            changed = True
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or hook_data.root}: {error.strerror}. Mend that and retry."
        ) from None
    return Installed(changed, index.locate(hook_data, chosen) if chosen else "", notes)


def uninstall(hook_data: HookData) -> bool:
    """Whether there was anything to take out. What was recorded stays."""
    path = settings_path(hook_data)
    current = settings.parse(read_settings(path), str(path))
    left = settings.without_hooks(current)
    if left == current:
        return False
    try:
        if not _restore(hook_data, path, left):
            _write_settings(path, settings.render(left))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that and retry.") from None
    hook_data.remove(RECEIPT)
    return True


def _restore(hook_data: HookData, path: Path, left: settings.Settings) -> bool:
    """Put the very bytes back, unless the settings have been changed since."""
    data, backup = hook_data.read(RECEIPT), hook_data.read(BACKUP)
    if data is None or backup is None:
        return False
    receipt = decode(data, _Receipt, hook_data.path(RECEIPT))
    if left != settings.without_hooks(
        settings.with_hooks(settings.parse(backup, hook_data.path(BACKUP)), hook_data.root)
    ):
        return False
    if receipt.had_file:
        _write_settings(path, backup)
    else:
        path.resolve().unlink()
        if not receipt.had_folder and not any(path.parent.iterdir()):
            path.parent.rmdir()
    return True


def _write_settings(path: Path, data: bytes) -> None:
    """Through a link, and with the file's own permissions, since settings can hold keys."""
    target = path.resolve()
    target.parent.mkdir(exist_ok=True)
    mode = target.stat().st_mode if target.exists() else 0o600
    HookData(str(target.parent)).write(target.name, data)
    target.chmod(mode)


def _config_data(hook_data: HookData, index_path: Path | None) -> bytes:
    data = hook_data.read(CONFIG) if os.path.isdir(hook_data.root) else None
    if index_path is not None:
        place = index_path.expanduser().absolute()
        # Relative to the project where possible, so that the project can be moved.
        place = place.parent.resolve() / place.name
        chosen = (place.relative_to(hook_data.project) if place.is_relative_to(hook_data.project) else place).as_posix()
    elif data is None or not config_file.parse(data, hook_data.path(CONFIG)).get("index"):
        chosen = next((usual for usual in USUAL_INDEXES if _has_notes(hook_data, usual)), "")
        if data is not None and not chosen:
            return data
    else:
        return data
    return config_file.with_index(config_file.TEMPLATE.encode() if data is None else data, chosen)


def _count_notes(hook_data: HookData, name: str) -> int:
    place = index.locate(hook_data, name)
    return len(index.build(place, index.read_source(place))[0])


def _has_notes(hook_data: HookData, name: str) -> bool:
    try:
        return _count_notes(hook_data, name) > 0
    except InputError:
        return False


def _try_interpreter(hook_data: HookData) -> None:
    start = settings.command_line(hook_data.root)[:-2]
    trial = subprocess.run([*start, "import census.hooks.entry"], capture_output=True, check=False)
    if trial.returncode:
        said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"{start[0]} cannot load the hooks by itself ({said}). Install blind-census with pipx, uv or pip, "
            "not through PYTHONPATH."
        )


project_store = project_data
