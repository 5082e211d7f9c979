"""Notes' names in the text that a hook printed."""

import re
from unicodedata import normalize

from joins.paths import file_key, matches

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


def named_notes(text: str, pattern: str | None = None) -> tuple[str, ...]:
    """By default, every Markdown file name; but only the first of a list item, whose description may hold others."""
    text = normalize("NFC", text)
    if pattern is not None:
        found = [match[1 if match.re.groups else 0] for match in re.finditer(pattern, text, re.MULTILINE)]
        return tuple(dict.fromkeys(name.strip() for name in found if name and name.strip()))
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


def mentions(text: str, note: str) -> bool:
    """Whether the note's file name stands in the text, and not as a part of a longer name."""
    text = normalize("NFC", text).casefold()
    return any(_stands_in(text, file_key(name)) for name in spellings(note))


def spellings(note: str) -> tuple[str, ...]:
    """A note that is logged with no extension, as in a wiki link, is also the Markdown file of that name."""
    return (note,) if "." in file_key(note) else (note, f"{note}.md")


def is_note(note: str, path: str, *, ignore_case: bool = False) -> bool:
    """Whether a normalised path is the logged note, under any of its spellings."""
    return any(matches(name, path, ignore_case=ignore_case) for name in spellings(note))


def _stands_in(text: str, key: str) -> bool:
    at = text.find(key) if key else -1
    while at >= 0:
        end = at + len(key)
        before, after = text[at - 1 : at] if at else "", text[end : end + 2].removeprefix(".")[:1]
        if not (before.isalnum() or before in ("_", "-", ".") or after.isalnum() or after == "_"):
            return True
        at = text.find(key, end)
    return False
