"""Where Claude Code keeps a project's transcripts and its memory."""

import os
from pathlib import Path

from census.hooks import settings
from census.inputs.places import transcript_places
from frozen.errors import InputError
from joins.reminders.projects import folder_name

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
        folder = settings.read(path).get("autoMemoryDirectory")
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
