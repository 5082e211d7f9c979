"""The names of notes and skills in the text that a hook printed."""

import re
from collections.abc import Collection, Iterator
from unicodedata import normalize

from joins.outcomes.opens import skill_named, spellings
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


_SKILL = r"[A-Za-z][\w-]{0,80}(?::[\w-]{1,80})?"
_SKILL_END = r"(?![\w/-]|\.\w)"
_CALLED_A_SKILL = re.compile(
    rf"""\bskill:({_SKILL}){_SKILL_END}|\bSkill\(\s*(?:skill\s*[=:]\s*)?["']?({_SKILL})["']?\s*\)"""
    rf"""|\b[Ss]kill:? +[`"'*]+/?({_SKILL})[`"'*]|(?:[`"'*]/?({_SKILL})[`"'*]+|(?<!\S)/({_SKILL})) skill\b"""
)
_INTRODUCED = re.compile(r"(?i:\bskills?\b)[^:\n]{0,60}: *(.*)")
_SKILL_ITEM = re.compile(rf"\s*(?:->|[-*•→]|\d+[.)])\s+[`*]*/?({_SKILL})[`*]*(?:\s*$|:\s|\s+[-–—(])")
_ONLY_A_NAME = re.compile(rf"[`*]*/?({_SKILL})[`*]*\.?")
_TOKEN = re.compile(rf"(?<![\w./-])([`/]?)({_SKILL}){_SKILL_END}( skill\b)?")
_PLACEHOLDERS = frozenset({"name", "skill", "skill-name", "skill_name", "none", "yes", "no"})


def suggested_skills(text: str, listed: Collection[str]) -> list[str]:
    """Where the session's skills are `listed`, only those count. Otherwise the wording must call each a skill."""
    if not listed and "skill" not in text.lower():
        return []
    names = [name for groups in _CALLED_A_SKILL.findall(text) for name in groups if name]
    names += _under_a_heading(text, listed)
    if not listed:
        return [name for name in dict.fromkeys(names) if name.lower() not in _PLACEHOLDERS]
    # A name that is an ordinary word, such as `review`, needs some sign that the skill is meant.
    names += (name for mark, name, noun in _TOKEN.findall(text) if mark or noun or not name.isalnum())
    short = {name.rpartition(":")[2] for name in listed}
    return [name for name in dict.fromkeys(names) if name in listed or name in short]


def _under_a_heading(text: str, listed: Collection[str]) -> Iterator[str]:
    """The list that follows words such as `Relevant skills:`, on the same line or below it."""
    in_list = False
    for line in text.split("\n"):
        if in_list and (item := _SKILL_ITEM.match(line)):
            yield item[1]
        elif introduced := _INTRODUCED.search(line[:1000]):
            names = [_ONLY_A_NAME.fullmatch(part.strip()) for part in re.split(",| and | or ", introduced[1])]
            yield from (name[1] for name in names if name and (listed or all(names)))
            in_list = not introduced[1].strip("* ")
        elif line.strip():
            in_list = line.lstrip().startswith("#") and "skill" in line.lower()
