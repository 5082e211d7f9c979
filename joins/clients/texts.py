"""Texts that several clients write alike: an edit, a patch, and a list of skills."""

import re
from collections.abc import Collection
from difflib import unified_diff

from frozen.events import ListedSkill

_CONTEXT_LINES = 2
_MOST_COMPARED_LINES = 2000
"""Comparing is quadratic in the worst case. A longer edit is shown as a whole removal and a whole addition."""
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def diff(old: str, new: str) -> str:
    """Lines start with `-`, `+` or a space. An edit does not say where in its file it is, so hunks have no numbers."""
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _MOST_COMPARED_LINES:
        return "\n".join(["@@", *(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    lines = list(unified_diff(before, after, n=_CONTEXT_LINES, lineterm=""))[2:]
    return "\n".join("@@" if line.startswith("@@") else line for line in lines)


def patched_files(patch: str) -> tuple[str, ...]:
    """The files that a patch in Codex's own format changes."""
    return tuple(name.strip() for name in _PATCHED_FILE.findall(patch))


def without_folders(patch: str) -> str:
    """The patch without its envelope, and with file names alone, as other edits are shown."""
    body = patch.strip().removeprefix("*** Begin Patch").removesuffix("*** End Patch").strip("\n")
    return _PATCHED_FILE.sub(lambda line: line[0].removesuffix(line[1]) + re.split(r"[/\\]", line[1])[-1], body)


_ENTRY = re.compile(r"- (.{1,200}?)(?: \(([^()]{1,200})\))?(?:: (.*)|:?)", re.DOTALL)
_PLAIN_NAME = re.compile(r"[\w.:/@-]+")


def listed_skills(text: str, names: Collection[str] = ()) -> tuple[ListedSkill, ...]:
    """From lines of `- name: description`, or `- name (alias): description`. It may be left out, or run over lines.

    `names`, where the client gives them, tell an entry from a bullet inside a description.
    """
    entries: list[tuple[str, str | None, list[str]]] = []
    for line in text.split("\n"):
        entry = _ENTRY.fullmatch(line.rstrip())
        if entry and entry[2] and (in_brackets := f"{entry[1]} ({entry[2]})") in names:
            entries.append((in_brackets, None, [entry[3] or ""]))
        elif entry and (entry[1] in names if names else _PLAIN_NAME.fullmatch(entry[1])):
            entries.append((entry[1], entry[2], [entry[3] or ""]))
        elif entries:
            entries[-1][2].append(line)
    skills = {name: ListedSkill(name, "\n".join(lines).strip(), alias=alias) for name, alias, lines in entries}
    return (*skills.values(), *(ListedSkill(name, "") for name in names if name not in skills))
