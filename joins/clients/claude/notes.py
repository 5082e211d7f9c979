"""What Claude Code lists and loads, as observed of 2.1.358. tests/real/test_listing.py compares it with the client."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from frozen.events import ListedSkill
from frozen.note_index import YES
from joins.clients.claude import version_numbers
from joins.clients.note_rules import NoteRules, Settings, SkillEntry, top_of
from joins.reminders.projects import folder_name

_LONGEST_ENTRY, _LONGEST_FIRST_LINE = 1_536, 100
_INDEX_LINES, _INDEX_BYTES = 200, 25_000
_FIRST_TO_RECORD_ATTACHED_FILES, _FIRST_WITH_AGENTS_MD = (2, 1, 100), (2, 1, 277)
_CUT_NOTICE = re.compile(r'^> WARNING: \S+ is (?:.*?\("(.*)"\))?.*\Z', re.MULTILINE)
"""What the client puts after an index that it cut. It quotes the first line that was dropped."""
_FIRST_DASHES = re.compile(r"\A(---\s*\n.*?)---", re.DOTALL)

_ONLY_BUILT_IN = """artifact-capabilities artifact-design claude-api claude-developer-platform claude-in-chrome dataviz
deep-research fewer-permission-prompts keybindings-help less-permission-prompts plugin-authoring team-onboarding
update-config workflow-authoring"""
_ALSO_BUILT_IN = """batch code-review debug init insights loop pr-comments review run schedule security-review simplify
statusline verify"""
"""Names that people give to skills of their own too."""


class ClaudeNotes(NoteRules):
    folder = ".claude"
    skill_folders = (".claude/skills", ".claude/commands")
    instruction_files = (("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",))
    rules_folder = ".claude/rules"
    reads_above_repository = True
    built_in_folders = ("/bundled-skills/",)

    def instruction_groups(self, version: str) -> tuple[tuple[str, ...], ...]:
        return self.instruction_files[: 1 if version_numbers(version) < _FIRST_WITH_AGENTS_MD else None]

    def skill_name(self, folder: str, path: str) -> str | None:
        """A custom command is listed as a skill. The one in `commands/git/push.md` is called `git:push`."""
        if folder.endswith("commands"):
            return path.replace("/", ":").removesuffix(":SKILL.md").removesuffix(".md") if path[-3:] == ".md" else None
        name, _, rest = path.partition("/")
        return name if rest == "SKILL.md" else None

    def skill(self, name: str, text: str, plugin: str | None = None) -> SkillEntry:
        """Front matter ends at any three dashes. Where it gives no description, the first line stands in for one."""
        fields, body, readable, lists = top_of(_FIRST_DASHES.sub("\\1\n---", text))
        description, when = "" if "description" in lists else fields.get("description"), fields.get("when_to_use")
        about = " - ".join(filter(None, (description or _first_line(body), when)))
        about = about.replace("<", "&lt;").replace(">", "&gt;")
        by_hand = fields.get("disable-model-invocation", "").lower() in YES
        return SkillEntry(
            f"{plugin}:{name}" if plugin else name,
            about if len(about) <= _LONGEST_ENTRY else f"{about[: _LONGEST_ENTRY - 1]}…",
            not by_hand and self.always_loads(text) and bool(description or when or not plugin),
            readable and "description" not in lists,
        )

    def built_in(self, listed: Sequence[ListedSkill]) -> Collection[str]:
        """A skill of the user's takes the place of a built-in one of its name, and is listed among the user's.

        Those come before `update-config`, or in older versions between `claude-api` and `init`.
        """
        names = [skill.name for skill in listed]
        others = set(names[: names.index("update-config")] if "update-config" in names else ())
        if "claude-api" in names and names[0] == "update-config":
            between = names[names.index("claude-api") : names.index("init") if "init" in names else None]
            others.update(name for name in between if name != "run")
        return {*_ONLY_BUILT_IN.split(), *(name for name in _ALSO_BUILT_IN.split() if name not in others)}

    def always_loads(self, text: str) -> bool:
        """With `paths`, a rule or a skill waits until the agent touches such a file, and the transcript shows that."""
        return set(top_of(text).fields.get("paths", "").replace(",", " ").split()) <= {"**"}

    def attaches(self, path: str, version: str) -> bool:
        """A subfolder's CLAUDE.md comes with the first read beneath it, which older versions did not record."""
        unrecorded = version_numbers(version) < _FIRST_TO_RECORD_ATTACHED_FILES and path.endswith("/CLAUDE.md")
        return unrecorded or path == f"~/{self.folder}/CLAUDE.md" or f"/{self.rules_folder}/" in f"/{path}"

    def settings(self, folder: Path) -> Settings:
        files = [_json(folder / name) for name in ("settings.json", "settings.local.json")]
        overrides = {name: how for file in files for name, how in _typed(file, "skillOverrides", dict).items()}
        return Settings(
            tuple(name for name, how in overrides.items() if how in ("off", "user-invocable-only")),
            tuple(str(pattern) for file in files for pattern in _typed(file, "claudeMdExcludes", list)),
        )

    def plugins(self, home: Path) -> Iterator[Path]:
        enabled = _typed(_json(home / "settings.json"), "enabledPlugins", dict)
        for key, installs in _typed(_json(home / "plugins/installed_plugins.json"), "plugins", dict).items():
            match installs:
                case [{"installPath": str(path)}, *_] | {"installPath": str(path)} if enabled.get(key):
                    yield Path(path)

    def plugin(self, folder: Path) -> tuple[str, list[str]] | None:
        manifest = _json(folder / ".claude-plugin/plugin.json")
        further = _typed(manifest, "skills", list) or [_typed(manifest, "skills", str)]
        name = _typed(manifest, "name", str)
        return (name, ["skills", "commands", *(str(path) for path in further if path)]) if name else None

    def memory_index(self, home: Path, project: str) -> Path:
        return home / "projects" / folder_name(project) / "memory/MEMORY.md"

    def split_index(self, text: str) -> tuple[str, str]:
        """The model is given whole lines only."""
        text = text.strip()
        shown = "\n".join(text.split("\n")[:_INDEX_LINES]).encode(errors="replace")
        if len(shown) > _INDEX_BYTES:
            shown = shown[: _INDEX_BYTES + 1].rpartition(b"\n")[0]
        end = len(shown.decode())
        return text[:end], text[end:]

    def split_stored_index(self, text: str) -> tuple[str, str]:
        notice = _CUT_NOTICE.search(text.rstrip())
        return (text[: notice.start()], notice[1] or "") if notice else (text, "")


def _first_line(body: str) -> str:
    line = body.strip().partition("\n")[0].strip()
    line = line.lstrip("#").strip() if line.lstrip("#")[:1].isspace() else line
    return (f"{line[: _LONGEST_FIRST_LINE - 3]}..." if len(line) > _LONGEST_FIRST_LINE else line) or "Skill"


def _json(path: Path) -> object:
    """The client passes over a settings file that it cannot read."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError, RecursionError):
        return None


def _typed(document: object, key: str, kind: type[Any]) -> Any:
    value = document.get(key) if isinstance(document, dict) else None
    return value if isinstance(value, kind) else kind()


RULES = ClaudeNotes()
