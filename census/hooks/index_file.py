"""The one line that stands for each note, from an index file or from the notes themselves."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from frozen.decoding import decode

HEAD_BYTES = 8192
SUMMARY_CHARACTERS = 300

# A line may also link to code or a picture, which is no note.
_NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".rst", ".txt")
_LINK = re.compile(
    r"""\[\[(?P<wiki>[^\]|#]+)(?:\#[^\]|]*)?(?:\|(?P<alias>[^\]]*))?\]\]
    | \[(?P<title>(?:[^\[\]]|\[[^\[\]]*\])*)\]
      \(\s*(?:<(?P<angled>[^>]+)>|(?P<target>(?:[^()"]|\([^()]*\))+?))\s*(?:"[^"]*"\s*)?\)""",
    re.VERBOSE,
)
_BARE = re.compile(
    r"""`(?P<quoted>[^`]+\.(?:md|markdown))`
    | (?<![^\s*|(\["'])(?P<bare>[^\s*|()\[\]"'`<>]+\.(?:md|markdown))(?![\w/]|\.\w)""",
    re.VERBOSE | re.IGNORECASE,
)
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_HIDDEN = re.compile(r"<!--.*?-->|^[ \t]*```.*?^[ \t]*```", re.DOTALL | re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•|#>]|\d+[.)])")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^(name|title|description|summary|tags|keywords):(.*(?:\n[ \t-].*)*)", re.MULTILINE)


class Entry(NamedTuple):
    path: str
    name: str
    summary: str


def listed_entries(data: bytes, folder: str) -> Iterator[Entry]:
    """A line names its notes by links, or failing that by its first file name. The rest of it describes them."""
    for line in _lines(_HIDDEN.sub("", decode(data))):
        links = [(target, found) for found in _LINK.finditer(line) if (target := _target(found))]
        for target, found in links:
            yield _entry(folder, target, found["title"] or found["alias"] or "", _LINK.sub(" ", line))
        rest = _LINK.sub(" ", line)
        if not links and not line.startswith("#") and (bare := _BARE.search(rest)):
            target = bare["quoted"] or bare["bare"]
            if not _ADDRESS.match(target):
                yield _entry(folder, target, "", rest.replace(bare[0], " "))


def folder_entries(folder: str, names: list[str]) -> Iterator[Entry]:
    """A note is described by its front matter, or else by its first heading and first line of text."""
    for name in sorted(names):
        if os.path.basename(name).lower() == "memory.md":
            continue
        with open(os.path.join(folder, name), "rb") as file:
            text = decode(file.read(HEAD_BYTES))
        fields: dict[str, str] = {}
        if front := _FRONT_MATTER.match(text):
            fields, text = dict(_FIELD.findall(front[1])), text[front.end() :]
        lines = [line.strip() for line in _HIDDEN.sub("", text).split("\n") if line.strip()]
        heading = lines[0] if lines and lines[0].startswith("#") else ""
        opening = next((line for line in lines if not line.startswith("#")), "")[:SUMMARY_CHARACTERS]
        summary = fields.get("description") or fields.get("summary") or opening
        title = fields.get("title") or fields.get("name") or heading
        yield _entry(folder, name, title, f"{summary} {fields.get('tags', '')} {fields.get('keywords', '')}")


def _lines(text: str) -> list[str]:
    """An indented line that starts no item and names no note is the rest of a wrapped one."""
    lines: list[str] = []
    for line in text.split("\n"):
        wrapped = lines and line[:1].isspace() and not (_ITEM.match(line) or _LINK.search(line) or _BARE.search(line))
        lines.append(lines.pop() + line if wrapped else line)
    return lines


def _target(link: re.Match[str]) -> str:
    if wiki := link["wiki"]:
        return wiki.strip() if wiki.strip().lower().endswith(".md") else f"{wiki.strip()}.md"
    target = (link["angled"] or link["target"]).partition("#")[0].strip()
    return unquote(target) if target.lower().endswith(_NOTE_SUFFIXES) and not _ADDRESS.match(target) else ""


def _entry(folder: str, target: str, title: str, summary: str) -> Entry:
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(target.replace("\\", "/"))))
    stem = os.path.splitext(os.path.basename(path))[0]
    return Entry(path.replace(os.sep, "/"), f"{stem} {title}", summary)
