"""The Markdown files that an instruction file points to, and leaves to the agent to read."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from joins.markup import COMMENT, FRONT_MATTER, LONE_TAG

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_SUFFIX = r"\.(?:md|mdx|mdc|markdown)"
_IS_MARKDOWN = re.compile(rf"[^*?<>{{}}$|\n]*[^*?<>{{}}$|\n/\\.]{_SUFFIX}", re.IGNORECASE)
_WORD = re.compile(r"""[^\s"'`(),;“”‘’«»（）、。，：]+""")
# Chinese and Japanese put no space around a path.
_UNSPACED = re.compile(rf"(?<![\w/\\.-])[\u3040-\u9fff]++(?=[A-Za-z@])|{_SUFFIX}(?=[\u3040-\u9fff])")
_URL = re.compile(r"[a-z][a-z0-9+.-]+:|//|www\.", re.IGNORECASE)


class Pointer(NamedTuple):
    target: str
    """The path as it is written."""
    is_link: bool
    """It is a Markdown link, whose path starts at the file's own folder, and not a path in a sentence."""
    line: str
    """The paragraph, list item or table row that holds it."""
    heading: str
    characters: int
    """Its share of that line, which may hold other pointers."""


class References(NamedTuple):
    pointers: tuple[Pointer, ...]
    imports: tuple[str, ...]
    """Paths after an `@`. Claude Code loads those by itself, so they are no pointers."""


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table")


@lru_cache(maxsize=1024)
def references(text: str, *, codex: bool = False) -> References:
    """Code blocks, comments, web addresses and patterns such as `docs/*.md` point to no file.

    Codex imports nothing, so in its files a path after an `@` is a link like any other.
    """
    pointers: list[Pointer] = []
    imports: list[str] = []
    # Text that was pasted from a web page has no-break spaces, after which a bullet would start no item.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\xa0", " ")
    for heading, inlines in _lines(FRONT_MATTER.sub("", text)):
        line = " | ".join(" ".join(inline.content.split()) for inline in inlines)
        targets: dict[str, bool] = {}
        for target, how in (named for inline in inlines for named in _named_in(inline)):
            if how == "import" and not codex:
                imports.append(target)
            elif _IS_MARKDOWN.fullmatch(target) and not _URL.match(target):
                targets.setdefault(target, how != "prose")
        pointers += (Pointer(path, link, line, heading, len(line) // len(targets)) for path, link in targets.items())
    return References(tuple(pointers), tuple(dict.fromkeys(imports)))


def _lines(text: str) -> Iterator[tuple[str, Sequence["Token"]]]:
    """Each paragraph, heading or table row, with the heading above it."""
    heading, previous = "", ""
    cells: list[Token] = []
    for token in _parser().parse(text):
        if token.type == "html_block":
            # People wrap instructions in tags such as <important>, which makes them one block of HTML.
            inner = LONE_TAG.sub("", COMMENT.sub("", token.content)).replace("<", "&lt;")
            yield from ((own or heading, inlines) for own, inlines in _lines(inner))
        elif token.type == "tr_close":
            yield heading, cells
            cells = []
        elif token.type == "inline" and previous in ("td_open", "th_open"):
            cells.append(token)
        elif token.type == "inline":
            yield heading, [token]
            heading = token.content if previous == "heading_open" else heading
        previous = token.type


def _named_in(inline: "Token") -> Iterator[tuple[str, str]]:
    """Each thing that may be a path, and whether it is a `link`, an `import` or `prose`."""
    in_link = after_tag = False
    for child in inline.children or ():
        if child.type in ("link_open", "link_close"):
            in_link = child.type == "link_open"
            if in_link:
                yield unquote(re.split(r"[#?]", str(child.attrGet("href")))[0]), "link"
        elif child.type == "code_inline" and not in_link:
            yield from ((path, "prose") for path in _in_code(child.content))
        elif child.type == "text" and not in_link:
            # In specs/<id>/plan.md, the parser takes <id> for a tag. What follows it is no whole path.
            yield from _in_prose(re.sub(r"\A[/\\_.-]\S*", "", child.content) if after_tag else child.content)
        after_tag = child.type == "html_inline"


def _in_prose(text: str) -> Iterator[tuple[str, str]]:
    for word in filter(None, map(_bare, _WORD.findall(_UNSPACED.sub(r"\g<0> ", text)))):
        yield (word[1:], "import") if word.startswith("@") else (word, "prose")


def _in_code(code: str) -> list[str]:
    """A code span is a command with paths in it, or one path, which may hold spaces if it starts with a folder."""
    words = _WORD.findall(code)
    if len(words) > 1 and "/" in words[0] and "." not in words[0].lstrip("./") and "/" not in words[-1]:
        return [_bare(code)]
    return [_bare(word).removeprefix("@") for word in words]


def _bare(word: str) -> str:
    """Without the punctuation around it, a section's anchor or a line number."""
    word = word.strip().rstrip(".:!?")
    if word.startswith("[") and word.endswith("]"):
        word = word.strip("[]")
    return re.sub(rf"(?<=\w)({_SUFFIX})[#:].*", r"\1", word)
