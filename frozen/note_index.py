"""What a memory index, or the top of a note or skill, says of each note. The hook and the catalogue read both."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

SUMMARY_CHARACTERS = 300
"""How much of a note's first line stands in for a description that it lacks."""

YES = ("true", "yes", "on", "1")
"""The values that turn a field of front matter on."""

_NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".rst", ".txt")
_LINK = re.compile(
    r"""\[\[(?P<wiki>[^\[\]|#]++)(?:\#[^\[\]|]*+)?(?:\|(?P<alias>[^\[\]]*+))?\]\]
    | \[(?P<title>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]
      \(\s*+(?:<(?P<angled>[^<>]++)>\s*+|(?P<target>(?:[^()"]|\([^()]*+\))++))(?:"[^"]*+"\s*+)?\)""",
    re.VERBOSE,
)
_BARE = re.compile(
    r"""`(?P<quoted>[^`]+\.(?:md|markdown))`
    | (?<![^\s*|(\["'])(?P<bare>[^\s*|()\[\]"'`<>]+\.(?:md|markdown))(?![\w/]|\.\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_HIDDEN = re.compile(r"<!--(?:(?!<!--).)*?-->|^[ \t]*```.*?^[ \t]*```", re.DOTALL | re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•|#>]|\d+[.)])")
_SEPARATORS = " \t-–—:|*•"


class Listed(NamedTuple):
    """A note that a line of an index names."""

    target: str
    """The note's path as the index has it, usually from the index's folder."""
    title: str
    """The link's text, if there is any."""
    summary: str
    """The rest of the line."""
    line: str
    """The whole line."""


class Description(NamedTuple):
    """What a note or a SKILL.md says of itself."""

    title: str
    summary: str
    keywords: str
    listed: bool
    """False for a skill that only the person may invoke, of which the client does not tell the model."""


def may_be_note(path: str) -> bool:
    """Whether the file is of a kind that people write notes in, and not code or a picture."""
    return path.lower().endswith(_NOTE_SUFFIXES)


def listed_notes(text: str) -> Iterator[Listed]:
    """A line names its notes by links, or failing that by its first file name. The rest of it describes them."""
    for line in _lines(_HIDDEN.sub("", text)):
        links = [(target, link) for link in _LINK.finditer(line) if (target := _target(link))]
        rest = _LINK.sub(" ", line)
        for target, link in links:
            yield Listed(target, link["title"] or link["alias"] or "", _tidy(rest), line)
        if not links and not line.startswith("#") and (bare := _BARE.search(rest)):
            target = bare["quoted"] or bare["bare"]
            if not _ADDRESS.match(target):
                yield Listed(target, "", _tidy(rest.replace(bare[0], " ")), line)


def describe_note(text: str) -> Description:
    """By its front matter, or else by its first heading and first line of text."""
    from frozen.front_matter import front_matter

    fields, body, *_ = front_matter(text.lstrip())
    lines = [line.strip() for line in _HIDDEN.sub("", body).split("\n") if line.strip()]
    heading = lines[0].lstrip("# ") if lines and lines[0].startswith("#") else ""
    opening = next((line for line in lines if not line.startswith("#")), "")[:SUMMARY_CHARACTERS]
    return Description(
        title=fields.get("title") or fields.get("name") or heading,
        summary=fields.get("description") or fields.get("summary") or opening,
        keywords=" ".join(filter(None, map(fields.get, ("tags", "keywords", "when_to_use")))),
        listed=fields.get("disable-model-invocation", "").lower() not in YES,
    )


def _lines(text: str) -> list[str]:
    """An indented line that starts no item and names no note is the rest of a wrapped one."""
    lines: list[list[str]] = []
    for line in text.split("\n"):
        if lines and line[:1].isspace() and not (_ITEM.match(line) or _LINK.search(line) or _BARE.search(line)):
            lines[-1].append(line)
        else:
            lines.append([line])
    return list(map("\n".join, lines))


def _target(link: re.Match[str]) -> str:
    if wiki := link["wiki"]:
        return wiki.strip() if wiki.strip().lower().endswith(".md") else f"{wiki.strip()}.md"
    target = (link["angled"] or link["target"]).partition("#")[0].strip()
    return unquote(target) if may_be_note(target) and not _ADDRESS.match(target) else ""


def _tidy(text: str) -> str:
    return " ".join(text.split()).strip(_SEPARATORS)
