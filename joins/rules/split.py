"""Split one instruction file into passages: each list item, paragraph or row of a table, under its heading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from joins.markup import COMMENT, FRONT_MATTER, LONE_TAG

_ONLY_IMPORTS = re.compile(r"@\S+(?:\s+@\S+)*")
_LISTS = ("bullet_list", "ordered_list")
_EXAMPLES = ("fence", "code_block", "table")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
_SENTENCE_ENDS = (".", "!", "?", "。", "！")
_REFERS_BACK = re.compile(r"(?:It|This|That|These|Those|They|Otherwise|Instead|Then|But|So|Because)\b")
_SHORT_LINE = 60
"""A line of fewer characters was ended by its writer, and not by wrapping."""


@dataclass(frozen=True)
class Passage:
    """What may be one written rule, as one version of one file has it."""

    text: str
    """With the code block that follows it."""
    line: int
    context: tuple[str, ...]
    """The headings above it, and then whatever introduces its list. Without "Do not:", an item says the opposite."""
    parts: tuple["Passage", ...] = ()
    """For a block that holds a table, or one order on each line: the passages that stand in its place."""


@lru_cache(maxsize=256)
def blocks(text: str) -> tuple[Passage, ...]:
    """The blocks of a Markdown file, in order. Front matter, comments and lines that only import a file are none."""
    source = _without_markup(text)
    return tuple(_Splitter(source.split("\n")).sections(SyntaxTreeNode(_PARSER.parse(source)).children))


def passages(text: str) -> list[Passage]:
    return [passage for block in blocks(text) for passage in block.parts or (block,)]


def without_markdown(text: str) -> str:
    """On one line, as a reader of the rendered file sees it."""
    words = []
    for token in _PARSER.parse(text):
        pieces = (" " if piece.type.endswith("break") else piece.content for piece in token.children or (token,))
        words += "".join(pieces).split()
    return " ".join(words)


def _without_markup(text: str) -> str:
    """Blank out front matter, comments and lines that hold only a tag. Every other line keeps its number."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = FRONT_MATTER.sub(_line_breaks, text)
    lines = text.split("\n")
    # Only the parser can tell a comment from the same characters in a code block.
    for token in MarkdownIt("commonmark").parse(text) if "<" in text else ():
        if token.type == "html_block" and token.map:
            start, end = token.map
            lines[start:end] = LONE_TAG.sub("", COMMENT.sub(_line_breaks, "\n".join(lines[start:end]))).split("\n")
    return "\n".join(lines)


def _line_breaks(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _words(node: SyntaxTreeNode) -> str:
    """The text of a heading or a paragraph, on one line."""
    return " ".join(node.children[0].content.split())


def _introduces(text: str) -> bool:
    """Whether a paragraph leads into the list after it: it ends in a colon, or is a bold line used as a heading."""
    is_bold_title = text.startswith("**") and text.endswith("**") and text.count("**") == 2 and text[-3] not in ".!"
    return is_bold_title or _ends_in_colon(text)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith((":", "："))


def _is_a_rule_itself(title: str) -> bool:
    """People write "# Never push to main" as a heading, or in bold. A title of a word or two is no rule."""
    return len(title.split()) > 2 and not _ends_in_colon(title)


def _one_order_a_line(paragraph: SyntaxTreeNode) -> list[tuple[int, str]]:
    """Each order with its line, if every line starts a sentence of its own. Wrapped prose stays in one piece."""
    lines = [" ".join(line.split()) for line in paragraph.children[0].content.split("\n")]
    orders = [(_line(paragraph), lines[0])]
    for number, (last, line) in enumerate(pairwise(lines), _line(paragraph) + 1):
        start, end = line.lstrip("*_"), last.rstrip("*_")
        is_ended = end.endswith(_SENTENCE_ENDS)
        is_short = len(last) < _SHORT_LINE and start[:1].isupper() and not end.endswith((",", ":", ";"))
        if start[:1].islower() or not (is_ended or is_short):
            return [(_line(paragraph), _words(paragraph))]
        if _REFERS_BACK.match(start):
            orders[-1] = orders[-1][0], f"{orders[-1][1]} {line}"
        else:
            orders.append((number, line))
    return orders


def _table_rows(table: SyntaxTreeNode, context: tuple[str, ...]) -> Iterator[Passage]:
    """Each cell is given with its column's title, since a row under "Never" says the opposite without it."""
    header, *rows = (row for section in table.children for row in section.children)
    for row in rows:
        cells = zip(map(_words, header.children), map(_words, row.children), strict=True)
        if text := "; ".join(f"{title}: {cell}" if title else cell for title, cell in cells if cell):
            yield Passage(text, _line(row), context)


class _Splitter:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def sections(self, nodes: Sequence[SyntaxTreeNode]) -> Iterator[Passage]:
        starts = [at for at, node in enumerate(nodes) if node.type == "heading"]
        yield from self._blocks(nodes[: starts[0]] if starts else nodes, ())
        above: list[SyntaxTreeNode] = []
        for start, end in zip(starts, [*starts[1:], len(nodes)], strict=False):
            heading = nodes[start]
            above = [*(outer for outer in above if outer.tag < heading.tag), heading]
            context = tuple(filter(None, map(_words, above)))
            yield from self._blocks(nodes[start + 1 : end], context)
            has_subsections = end < len(nodes) and nodes[end].tag > heading.tag
            if end == start + 1 and not has_subsections and _is_a_rule_itself(_words(heading)):
                yield Passage(_words(heading), _line(heading), context[:-1])

    def _blocks(self, nodes: Sequence[SyntaxTreeNode], context: tuple[str, ...]) -> Iterator[Passage]:
        lead_in: tuple[str, ...] = ()
        at = 0
        while at < len(nodes):
            node, at = nodes[at], at + 1
            if node.type in _LISTS:
                for item in node.children:
                    yield from self._item(item, context + lead_in)
            elif node.type == "blockquote":
                yield from self._blocks(node.children, context + lead_in)
            elif node.type == "paragraph" or node.type in _EXAMPLES:
                start = at - 1
                while at < len(nodes) and nodes[at].type in _EXAMPLES:
                    at += 1
                text = "\n".join(map(self._text, nodes[start:at]))
                if at < len(nodes) and nodes[at].type in (*_LISTS, "blockquote") and _introduces(text):
                    if _is_a_rule_itself(text):
                        yield Passage(text, _line(node), context)
                    lead_in = (text,)
                    continue
                if not _ONLY_IMPORTS.fullmatch(text):
                    parts = tuple(self._parts(nodes[start:at], context))
                    is_whole = [part.text for part in parts] == [text]
                    yield Passage(text, _line(node), context, () if is_whole else parts)
            lead_in = ()

    def _parts(self, block: Sequence[SyntaxTreeNode], context: tuple[str, ...]) -> Iterator[Passage]:
        """`block` is a paragraph, code blocks and tables. Code stays with the last words before it."""
        pieces = _one_order_a_line(block[0]) if block[0].type == "paragraph" else []
        for node in block[bool(pieces) :]:
            if node.type == "table":
                lead_in = (pieces.pop()[1],) if pieces and _introduces(pieces[-1][1]) else ()
                yield from (Passage(text, line, context) for line, text in pieces)
                yield from _table_rows(node, context + lead_in)
                pieces = []
            elif pieces:
                pieces[-1] = pieces[-1][0], f"{pieces[-1][1]}\n{self._text(node)}"
            else:
                pieces = [(_line(node), self._text(node))]
        yield from (Passage(text, line, context) for line, text in pieces)

    def _item(self, item: SyntaxTreeNode, context: tuple[str, ...]) -> Iterator[Passage]:
        """An item is one rule, however many paragraphs it has. The items of a list inside it are rules too."""
        inner = [nested for node in item.children if node.type in _LISTS for nested in node.children]
        text = "\n".join(self._text(node) for node in item.children if node.type not in _LISTS)
        if text and not (inner and _ends_in_colon(text)) and not _ONLY_IMPORTS.fullmatch(text):
            yield Passage(text, _line(item), context)
        for nested in inner:
            yield from self._item(nested, (*context, text.partition("\n")[0]) if text else context)

    def _text(self, node: SyntaxTreeNode) -> str:
        if node.type in ("paragraph", "heading"):
            return _words(node)
        if node.type in ("fence", "code_block"):
            return f"```\n{node.content.rstrip()}\n```"
        start, end = node.map or (0, 0)
        return "\n".join(line.strip() for line in self._lines[start:end]).strip()
