"""Notes' names in the text that a hook printed."""

import re
from unicodedata import normalize

from joins.outcomes.targets import skill_named, spellings
from joins.paths import file_key

_END = r"\.mdc?(?![\w/\\-]|\.\w)"
_NAME = re.compile(rf"(?<![\w./\\~@+-])(?:[A-Za-z]:)?[\w./\\~@+-]{{1,1000}}?{_END}")
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.*)")
_LINK = re.compile(rf"\[[^\]]*\]\(<?([^)>]{{1,1000}}?{_END})")
# At the start of a list item, a path that begins with a folder may hold spaces.
_SPACED_PATH = re.compile(rf"[`'\"]?((?:[A-Za-z]:)?[\w.~@+-]*[/\\][^:*?\"<>|`]{{0,1000}}?{_END})")
# So may one that starts at a root, at the start of a line, after a colon or in quotes.
_IN_PROSE = re.compile(
    rf"(?:^|(?<=: )|(?<=[`'\"]))((?:[A-Za-z]:|~)?[/\\][^:*?\"<>|`,;]{{0,1000}}?{_END})|({_NAME.pattern})"
)
_STARTS_WITH_NAME = re.compile(rf"\s*(?:[-*•]|\d+[.)])\s+(?:\[[^\]]*\]\(|[`*]*)(?:\S{{1,1000}}?{_END}|skill:)")
_ALWAYS_LOADED = re.compile(r"(?<![\w/\\.-])(?:CLAUDE|AGENTS|GEMINI|SKILL)\.md")
_SECTION = re.compile(r"\n\n--- (.{1,1000}) ---\n")
_LONGEST_POINTER = 1500


def named_notes(text: str) -> tuple[str, ...]:
    """Every Markdown file's name; but only the first in a list item, whose description may hold others."""
    text = normalize("NFC", text)
    names: list[str] = []
    for line in text.split("\n"):
        if ".md" not in line:
            continue
        if not (item := _ITEM.match(line)):
            names += (rooted or plain for rooted, plain in _IN_PROSE.findall(line))
        elif first := _LINK.match(item[1]) or _SPACED_PATH.match(item[1]):
            names.append(first[1])
        else:
            names += _NAME.findall(item[1])[:1]
    return tuple(dict.fromkeys(names))


def named_at_start(text: str) -> str:
    """The part of a SessionStart hook's text that can name notes.

    Such hooks often paste whole documents, whose prose names files in passing. So a long text counts only by its
    list items that start with a name. Instruction files are loaded anyway, and are no notes.
    """
    if len(text) > _LONGEST_POINTER:
        text = "\n".join(line for line in text.split("\n") if _STARTS_WITH_NAME.match(line))
    return _ALWAYS_LOADED.sub("", text)


def notes_with_text(text: str) -> list[str]:
    """The notes whose own text follows their names, as our hook's content arm gives it."""
    return _SECTION.findall(text) if "\n\n--- " in text else []


def mentions(text: str, note: str) -> bool:
    """Whether the note's file name, or its skill's name, stands in the text, and not as a part of a longer name."""
    text, skill = normalize("NFC", text).casefold(), skill_named(note)
    names = [*map(file_key, spellings(note)), *([skill.casefold()] if skill else [])]
    return any(_stands_in(text, name) for name in names)


def _stands_in(text: str, key: str) -> bool:
    at = text.find(key) if key else -1
    while at >= 0:
        end = at + len(key)
        before, after = text[at - 1 : at] if at else "", text[end : end + 2].removeprefix(".")[:1]
        if not (before.isalnum() or before in ("_", "-", ".") or after.isalnum() or after == "_"):
            return True
        at = text.find(key, end)
    return False
