"""Claude Code's side of an install: our entries in its settings file, and the folders that it keeps for a project.

Nothing else in the settings file is touched.
"""

import json
import os
import shlex
import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from census.hooks.payload import BEFORE_TOOL, END, EVENTS, START
from census.hooks.watchdog import END_SECONDS
from census.inputs.places import transcript_places
from frozen.decoding import decode
from frozen.errors import InputError
from frozen.files import read_input
from joins.reminders.projects import folder_name
from joins.tools import EDITORS, SHELLS

ClientSettings = dict[str, Any]

SECONDS = 15
PERSONAL_SETTINGS = ".claude/settings.local.json"
"""Our commands name paths that teammates do not have, so they go in this file."""
_MODULE = "census.hooks.entry"
_TRIGGER_MODULE = "census.hooks.trigger"


def command_line(root: str, python: str | None = None) -> list[str]:
    """`-E -P` keep the project's own modules off the path.

    It names no script, because Python exits 2 for a missing one, which the client takes as an order to block.
    """
    return [python or sys.executable, "-E", "-P", "-c", f"from {_MODULE} import main; main()", root]


def handler(
    root: str, event: str, python: str | None = None, *, windows: bool = sys.platform == "win32"
) -> ClientSettings:
    """On Windows the shell may be Git Bash or PowerShell, which quote differently, so none is used."""
    return _handler(command_line(root, python), END_SECONDS if event == END else SECONDS, windows=windows)


def _handler(line: list[str], seconds: int, *, windows: bool = sys.platform == "win32") -> ClientSettings:
    command = {"command": line[0], "args": line[1:]} if windows else {"command": shlex.join(line)}
    return {"type": "command", **command, "timeout": seconds}


def trigger_groups(project: str, name: str, file: str, conditions: Sequence[str]) -> dict[str, ClientSettings]:
    """By event, what a trigger adds to the settings. The client starts the hook only for the tools that it is about."""
    line = [sys.executable, "-E", "-P", "-c", f"from {_TRIGGER_MODULE} import main; main()", project, name, file]
    hooks = [_handler([*line, *conditions], SECONDS)]
    edits = any(condition.startswith("edited") for condition in conditions)
    tools = sorted(SHELLS | EDITORS - {"apply_patch"} if edits else SHELLS)
    return {BEFORE_TOOL: {"matcher": "|".join(tools), "hooks": hooks}, START: {"matcher": "compact", "hooks": hooks}}


def without_trigger(settings: ClientSettings, name: str) -> ClientSettings:
    def is_its(entry: object) -> bool:
        words = _words(entry)
        return name in words and any(f"from {_TRIGGER_MODULE} import" in word for word in words)

    return _without(settings, is_its)


def _words(entry: Any) -> list[str]:
    try:
        return [*map(str, (entry["command"], *entry["args"]))] if entry.get("args") else shlex.split(entry["command"])
    except (LookupError, ValueError, TypeError, AttributeError):
        return []


def parse(data: bytes | None, name: str) -> ClientSettings:
    def unique(pairs: list[tuple[str, Any]]) -> ClientSettings:
        keys = [key for key, _ in pairs]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise InputError(f'{name} has "{repeated[0]}" twice, and rewriting it would lose one. Merge the two.')
        return dict(pairs)

    text = decode(data or b"", name)
    try:
        settings = json.loads(text, object_pairs_hook=unique) if text.strip() else {}
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {error.lineno}: not valid JSON ({error.msg}). Correct it; comments and trailing commas "
            "are not allowed. Nothing was changed."
        ) from None
    if not isinstance(settings, dict) or not isinstance(hooks := settings.get("hooks", {}), dict):
        raise InputError(f'{name} must be a JSON object, and so must its "hooks". Correct it. Nothing was changed.')
    for event in EVENTS:
        if not isinstance(hooks.get(event, []), list):
            raise InputError(f'{name}: "hooks.{event}" must be a list. Correct it. Nothing was changed.')
    return settings


def read_bytes(path: Path) -> bytes | None:
    return read_input(path, "settings file") if path.exists() else None


def read(path: Path) -> ClientSettings:
    return parse(read_bytes(path), str(path))


def render(settings: ClientSettings) -> bytes:
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode("utf-8", "backslashreplace")


def ours(settings: ClientSettings, event: str) -> list[ClientSettings]:
    return [entry for group in settings.get("hooks", {}).get(event, []) for entry in _entries(group) if _is_ours(entry)]


def is_current(settings: ClientSettings, root: str, python: str | None = None) -> bool:
    return all(ours(settings, event) == [handler(root, event, python)] for event in EVENTS)


def named_python_and_root(settings: ClientSettings) -> tuple[str, str]:
    """The first and the last word of our installed command. Both are empty where it cannot be read."""
    words = next(map(_words, ours(settings, END)), [])
    return (words[0], words[-1]) if words else ("", "")


def with_hooks(settings: ClientSettings, root: str) -> ClientSettings:
    merged = without_hooks(settings)
    for event in EVENTS:
        merged.setdefault("hooks", {}).setdefault(event, []).append({"hooks": [handler(root, event)]})
    return merged


def without_hooks(settings: ClientSettings) -> ClientSettings:
    return _without(settings, _is_ours)


def _without(settings: ClientSettings, goes: Callable[[object], bool]) -> ClientSettings:
    """A group, event or table goes only if taking ours out left it empty."""
    settings = deepcopy(settings)
    for event in EVENTS:
        if not any(goes(entry) for group in settings.get("hooks", {}).get(event, []) for entry in _entries(group)):
            continue
        groups = []
        for group in settings["hooks"][event]:
            others = [entry for entry in _entries(group) if not goes(entry)]
            if len(others) == len(_entries(group)):
                groups.append(group)
            elif others:
                groups.append(group | {"hooks": others})
        settings["hooks"][event] = groups
        if not groups:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]
    return settings


def _entries(group: object) -> list[Any]:
    return entries if isinstance(group, dict) and isinstance(entries := group.get("hooks"), list) else []


def _is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and f"from {_MODULE} import" in f"{entry.get('command')} {entry.get('args')}"


_LONGEST_NAME = 200
"""The client cuts a longer folder name here, and adds a hash."""


def project_folders(project: Path, *, with_subfolders: bool = False) -> list[Path]:
    """The client's folders for sessions that began in the project. With subfolders, a neighbour's may be among them."""
    projects = transcript_places(["claude"])[0]
    name = folder_name(str(project))
    if with_subfolders or len(name) > _LONGEST_NAME:
        return sorted([*projects.glob(name[:_LONGEST_NAME]), *projects.glob(f"{name[:_LONGEST_NAME]}-*")])
    return [projects / name]


def memory_index(project: Path) -> Path:
    """The MEMORY.md that the client loads in this project. All of a repository's folders and worktrees share one."""
    stated = _stated_memory_folder(project)
    folders = [stated] if stated else [folder / "memory" for folder in project_folders(_main_checkout(project))]
    indexes = [folder / "MEMORY.md" for folder in folders if (folder / "MEMORY.md").is_file()]
    if len(indexes) != 1:
        looked = f" (looked in {', '.join(map(str, folders))})" if folders else ""
        raise InputError(
            f"Cannot tell which MEMORY.md Claude Code keeps for {project}{looked}. It has none until it has saved a "
            "memory; /memory in the client shows the place. Name the file with --index PATH."
        )
    return indexes[0]


def _stated_memory_folder(project: Path) -> Path | None:
    user = transcript_places(["claude"])[0].parent
    for path in (project / ".claude/settings.local.json", project / ".claude/settings.json", user / "settings.json"):
        folder = read(path).get("autoMemoryDirectory")
        if isinstance(folder, str) and os.path.isabs(folder := os.path.expanduser(folder)):
            return Path(folder)
    return None


def _main_checkout(project: Path) -> Path:
    """The top of the git repository, or the project itself outside one. A worktree's `.git` is a file that points."""
    top = next((folder for folder in (project, *project.parents) if (folder / ".git").exists()), project)
    if (top / ".git").is_file():
        own = top / (top / ".git").read_text(errors="replace").removeprefix("gitdir:").strip()
        if (own / "commondir").is_file():
            common = (own / (own / "commondir").read_text(errors="replace").strip()).resolve()
            return common.parent if common.name == ".git" else common
    return top
