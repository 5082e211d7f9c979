"""The list of skills that a client shows to its model."""

import re
from collections.abc import Collection

from frozen.events import ListedSkill

_ENTRY = re.compile(r"- (.{1,200}?)(?:: (.*)|:?)", re.DOTALL)
_PLAIN_NAME = re.compile(r"[\w.:/@-]+")


def listed_skills(text: str, names: Collection[str] = ()) -> tuple[ListedSkill, ...]:
    """From lines of `- name: description`. A description may run over several lines, and may be left out.

    `names`, where the client gives them, tell an entry from a bullet inside a description.
    """
    entries: list[tuple[str, list[str]]] = []
    for line in text.split("\n"):
        entry = _ENTRY.fullmatch(line.rstrip())
        if entry and (entry[1] in names if names else _PLAIN_NAME.fullmatch(entry[1])):
            entries.append((entry[1], [entry[2] or ""]))
        elif entries:
            entries[-1][1].append(line)
    about = {name: "\n".join(lines).strip() for name, lines in entries}
    return tuple(ListedSkill(name, about.get(name, "")) for name in dict.fromkeys([*about, *names]))
