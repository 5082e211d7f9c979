"""Where a client looks for skills, memory and instructions, and what it tells the model of each.

The defaults follow the open Agent Skills layout. A client that differs has a subclass in its folder's notes.py.
"""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from frozen.events import ListedSkill

if TYPE_CHECKING:
    from frozen.front_matter import FrontMatter


class SkillEntry(NamedTuple):
    """What a client makes of one skill's file."""

    name: str
    about: str
    listed: bool = True
    """Whether the model is told of it."""
    readable: bool = True
    """Whether the client can read its front matter."""


class Settings(NamedTuple):
    """What the user has turned off."""

    unlisted_skills: tuple[str, ...] = ()
    excluded_files: tuple[str, ...] = ()
    """Shell patterns for the whole paths of instruction files."""


def top_of(text: str) -> "FrontMatter":
    """The YAML library is loaded only once there is a file to read."""
    from frozen.front_matter import front_matter

    return front_matter(text)


class NoteRules:
    """Paths are from a project's folder. The client's home folder is laid out like the project's `folder`."""

    folder = ".agents"
    skill_folders: tuple[str, ...] = (".agents/skills",)
    """Those outside `folder` are looked for in the user's home folder too."""
    instruction_files: tuple[tuple[str, ...], ...] = (("AGENTS.md",),)
    """In each folder, the client loads the first of these groups of which any file exists."""
    rules_folder: str | None = None
    """A folder of further instruction files."""
    reads_above_repository = False
    """Whether it looks for instruction files in every parent folder, and not only up to the repository's root."""
    import_hops = 4
    """How far it follows a chain of `@` imports, if it follows any."""
    needs_name = False
    """It lists no skill whose front matter has no name."""
    built_in_folders: tuple[str, ...] = ()
    """Parts of the paths at which it keeps the skills that come with it."""

    def instruction_groups(self, version: str) -> tuple[tuple[str, ...], ...]:
        """Those of `instruction_files` that this version knows."""
        return self.instruction_files

    def skill_name(self, folder: str, path: str) -> str | None:
        """The name that a file has by its path below one of `skill_folders`. None for a file that is no skill."""
        *above, name = path.split("/")
        return above[-1] if above and name == "SKILL.md" and not any(part[0] == "." for part in above) else None

    def skill(self, name: str, text: str, plugin: str | None = None) -> SkillEntry:
        """A skill with no description is not listed."""
        fields = top_of(text).fields
        name, about = fields.get("name") or name, fields.get("description", "")
        is_whole = bool(about) and ("name" in fields or not self.needs_name)
        return SkillEntry(f"{plugin}:{name}" if plugin else name, about, is_whole, is_whole)

    def built_in(self, listed: Sequence[ListedSkill]) -> Collection[str]:
        """The names of the skills that come with the client, where the listing gives no paths."""
        return ()

    def always_loads(self, text: str) -> bool:
        """For a file in `rules_folder`."""
        return True

    def attaches(self, path: str, version: str) -> bool:
        """Whether it is up to the client to load this file, which lies in the project or in the user's home."""
        return False

    def settings(self, folder: Path) -> Settings:
        """From a project's `folder`, or from the client's home."""
        return Settings()

    def plugins(self, home: Path) -> Iterator[Path]:
        """The folder of each plugin that is installed and turned on."""
        return iter(())

    def plugin(self, folder: Path) -> tuple[str, list[str]] | None:
        """Its name, and its folders that hold skills. None where the folder is no plugin."""
        return None

    def memory_index(self, home: Path, project: str) -> Path | None:
        """Where the client would keep its own memory of a project."""
        return None

    def split_index(self, text: str) -> tuple[str, str]:
        """The part of its memory index that the model is given, and the rest."""
        return text, ""

    def split_stored_index(self, text: str) -> tuple[str, str]:
        """The same for an index as a transcript holds it, where little is known of the rest."""
        return text, ""
