"""Split one instruction file into written rules: each list item or paragraph, under its heading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from joins.markup import COMMENT, FRONT_MATTER, LONE_TAG

_ONLY_IMPORTS = re.compile(r"@\S+(?:\s+@\S+)*")
_LISTS = ("bullet_list", "ordered_list")
_EXAMPLES = ("fence", "code_block", "table")


@dataclass(frozen=True)
class Passage:
    """One written rule, as one version of one file has it."""

    text: str
    """With the code block or table that follows it."""
    line: int
    context: tuple[str, ...]
    """The headings above it, and then whatever introduces its list. Without "Do not:", an item says the opposite."""


@lru_cache(maxsize=256)
def passages(text: str) -> tuple[Passage, ...]:
    """The rules of a Markdown file, in order. Front matter, comments and lines that only import a file are none."""
    source = _without_markup(text)
    tree = SyntaxTreeNode(MarkdownIt("commonmark", {"html": False}).enable("table").parse(source))
    return tuple(_Splitter(source.split("\n")).sections(tree.children))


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
                    yield Passage(text, _line(node), context)
            lead_in = ()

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
