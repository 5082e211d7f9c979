"""Installing the hooks in a project, and taking them out again."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from census.hooks import client_settings, config_file
from census.hooks.client_settings import memory_index
from census.hooks.config import Config
from census.hooks.folder import HookData
from census.hooks.matching import locate, read_index
from census.hooks.payload import EVENTS
from frozen.errors import InputError
from frozen.hook_data import CONFIG, FOLDER
from frozen.records import FORMAT, Record, decode, encode_document

BACKUP = "settings.backup.json"
RECEIPT = "install.json"
USUAL_INDEXES = ("MEMORY.md", "memory/MEMORY.md", "notes/MEMORY.md", ".claude/memory/MEMORY.md", "memory", "notes")


class Installed(NamedTuple):
    changed: bool
    places: list[str]
    """The sources of the index."""
    notes: int


class _Receipt(Record, frozen=True):
    """What the project had before, so that uninstalling can leave the same."""

    format: int
    had_folder: bool
    had_file: bool


def project_data(project: Path | None) -> HookData:
    """With no project named, the nearest folder at or above this one that has the hooks' folder, else this one."""
    project = project or project_at(Path.cwd())
    if not project.is_dir():
        raise InputError(f"The project {project} is not a folder. Check the path.")
    return HookData(str(project.resolve() / FOLDER))


def project_at(start: Path) -> Path:
    return next((folder for folder in (start, *start.parents) if (folder / FOLDER / CONFIG).is_file()), start)


def index_sources(hook_data: HookData, paths: Sequence[Path], *, memory: bool, present: Sequence[str]) -> list[str]:
    """What `--index` and `--memory` ask for, as hooks.toml states it. The first replaces, and the second adds."""
    project = Path(hook_data.project)

    def stated(path: Path) -> str:
        place = path.expanduser().absolute()
        place = place.resolve() if place.name == ".." else place.parent.resolve() / place.name
        # Relative to the project where possible, so that the project can be moved.
        source = (place.relative_to(project) if place.is_relative_to(project) else place).as_posix()
        read_index(hook_data.project, [source])  # Refuses a source that names no note.
        return source

    sources = [*(map(stated, paths) if paths else present), *([stated(memory_index(project))] if memory else [])]
    return list(dict.fromkeys(sources))


def settings_path(hook_data: HookData) -> Path:
    return Path(hook_data.project, client_settings.PERSONAL_SETTINGS)


def install(hook_data: HookData, index_paths: Sequence[Path] = (), *, memory: bool = False) -> Installed:
    """Everything is checked before anything is written."""
    path = settings_path(hook_data)
    before = client_settings.read_bytes(path)
    current = client_settings.parse(before, str(path))
    config_data = _config_data(hook_data, index_paths, memory)
    chosen = Config(config_file.parse(config_data, hook_data.path(CONFIG))).index
    notes = len(read_index(hook_data.project, chosen).notes) if chosen else 0
    _try_interpreter(hook_data)
    try:
        os.makedirs(hook_data.root, 0o700, exist_ok=True)
        os.chmod(hook_data.root, 0o700)
        hook_data.write(".gitignore", b"*\n")
        if changed := config_data != hook_data.read(CONFIG):
            hook_data.write(CONFIG, config_data)
        if not client_settings.is_current(current, hook_data.root):
            if not any(client_settings.ours(current, event) for event in EVENTS):
                hook_data.write(BACKUP, before or b"")
                hook_data.write(RECEIPT, encode_document(_Receipt(FORMAT, path.parent.exists(), before is not None)))
            _write_settings(path, client_settings.render(client_settings.with_hooks(current, hook_data.root)))
            changed = True
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or hook_data.root}: {error.strerror}. Mend that and retry."
        ) from None
    return Installed(changed, [locate(hook_data.project, source) for source in chosen], notes)


def uninstall(hook_data: HookData) -> bool:
    """Whether there was anything to take out. What was recorded stays."""
    path = settings_path(hook_data)
    current = client_settings.read(path)
    left = client_settings.without_hooks(current)
    if left == current:
        return False
    try:
        if not _restore(hook_data, path, left):
            _write_settings(path, client_settings.render(left))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Mend that and retry.") from None
    hook_data.remove(RECEIPT)
    return True


def _restore(hook_data: HookData, path: Path, left: client_settings.ClientSettings) -> bool:
    """Put the very bytes back, unless the settings have been changed since."""
    data, backup = hook_data.read(RECEIPT), hook_data.read(BACKUP)
    if data is None or backup is None:
        return False
    receipt = decode(data, _Receipt, hook_data.path(RECEIPT))
    if left != client_settings.without_hooks(
        client_settings.with_hooks(client_settings.parse(backup, hook_data.path(BACKUP)), hook_data.root)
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


def _config_data(hook_data: HookData, index_paths: Sequence[Path], memory: bool) -> bytes:
    data = hook_data.read(CONFIG) if os.path.isdir(hook_data.root) else None
    if data is None:
        data = config_file.TEMPLATE.encode()
    present = [] if index_paths else Config(config_file.parse(data, hook_data.path(CONFIG))).index
    sources = index_sources(hook_data, index_paths, memory=memory, present=present)
    sources = sources or next(([usual] for usual in USUAL_INDEXES if _has_notes(hook_data, usual)), [])
    return data if sources == present else config_file.with_index(data, sources)


def _has_notes(hook_data: HookData, source: str) -> bool:
    try:
        return bool(read_index(hook_data.project, [source]).notes)
    except InputError:
        return False


def _try_interpreter(hook_data: HookData) -> None:
    start = client_settings.command_line(hook_data.root)[:-2]
    trial = subprocess.run([*start, "import census.hooks.entry"], capture_output=True, check=False)
    if trial.returncode:
        said = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(
            f"{start[0]} cannot load the hooks by itself ({said}). Install blind-census with pipx, uv or pip, "
            "not through PYTHONPATH."
        )
