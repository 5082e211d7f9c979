"""The skills that a hook's text suggests by name."""

import re
from collections.abc import Collection, Iterator

_NAME = r"[A-Za-z][\w-]{0,80}(?::[\w-]{1,80})?"
_END = r"(?![\w/-]|\.\w)"
_CALLED_A_SKILL = re.compile(
    rf"""\bskill:({_NAME}){_END}|\bSkill\(\s*(?:skill\s*[=:]\s*)?["']?({_NAME})["']?\s*\)"""
    rf"""|\b[Ss]kill:? +[`"'*]+/?({_NAME})[`"'*]|(?:[`"'*]/?({_NAME})[`"'*]+|(?<!\S)/({_NAME})) skill\b"""
)
_INTRODUCED = re.compile(r"(?i:\bskills?\b)[^:\n]{0,60}: *(.*)")
_ITEM = re.compile(rf"\s*(?:->|[-*•→]|\d+[.)])\s+[`*]*/?({_NAME})[`*]*(?:\s*$|:\s|\s+[-–—(])")
_ONLY_A_NAME = re.compile(rf"[`*]*/?({_NAME})[`*]*\.?")
_TOKEN = re.compile(rf"(?<![\w./-])([`/]?)({_NAME}){_END}( skill\b)?")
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
        if in_list and (item := _ITEM.match(line)):
            yield item[1]
        elif introduced := _INTRODUCED.search(line[:1000]):
            names = [_ONLY_A_NAME.fullmatch(part.strip()) for part in re.split(",| and | or ", introduced[1])]
            yield from (name[1] for name in names if name and (listed or all(names)))
            in_list = not introduced[1].strip("* ")
        elif line.strip():
            in_list = line.lstrip().startswith("#") and "skill" in line.lower()
