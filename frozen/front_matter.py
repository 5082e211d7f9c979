"""The YAML at the top of a skill, a rule or a note, read as the clients read it."""

import json
import re
from typing import NamedTuple

import yaml

LONGEST = 20_000
"""In characters. The YAML library follows nesting by recursion, so a longer block counts as unreadable."""

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_LOOKS_LIKE_ONE = re.compile(r"\W*---[ \t]*\n\s*[\w-]+:")
_UNQUOTED = re.compile(r"""^([\w-]+): +(?!["'].*["'] *$|[>|][-+\d]* *$)(.*(?:[{}\[\]*&#!|>%@`]|: ).*)$""", re.MULTILINE)
_INDENTING_TABS = re.compile(r"^\t+", re.MULTILINE)
_CONTROL = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
"""The clients take these for white space. The YAML library refuses them, or ends the line."""


class FrontMatter(NamedTuple):
    fields: dict[str, str]
    """The top-level fields that hold a text, each as one line. A list of texts is joined by commas."""
    body: str
    """What follows it."""
    readable: bool = True
    """False where the file was meant to have front matter, and a client would get no field from it."""
    lists: frozenset[str] = frozenset()
    """The fields that were lists."""


def front_matter(text: str) -> FrontMatter:
    """Many descriptions hold a colon and have no quotes. The clients then put quotes around them, and try again."""
    if not (block := _BLOCK.match(text)):
        return FrontMatter({}, text, not _LOOKS_LIKE_ONE.match(text[:200].replace("\0", "")))
    written, body = _CONTROL.sub(" ", block[1]), text[block.end() :]
    if len(written) > LONGEST:
        return FrontMatter({}, body, False)
    if (pairs := _pairs(written)) is None:
        pairs = _pairs(_UNQUOTED.sub(_quoted, _INDENTING_TABS.sub(lambda tabs: "  " * len(tabs[0]), written)))
    lists = frozenset(key for key, node in (pairs or {}).items() if isinstance(node, yaml.SequenceNode))
    return FrontMatter({key: _text(node) for key, node in (pairs or {}).items()}, body, pairs is not None, lists)


def _quoted(line: re.Match[str]) -> str:
    return f"{line[1]}: {json.dumps(line[2], ensure_ascii=False)}"


def _pairs(written: str) -> dict[str, yaml.Node] | None:
    """None for what is no YAML mapping. No object is built from the nodes, so tags and aliases do nothing."""
    try:
        root = yaml.compose(written, yaml.CBaseLoader)
    except (yaml.YAMLError, ValueError):
        return None
    if isinstance(root, yaml.MappingNode):
        return {_scalar(key): value for key, value in root.value}
    return None if root else {}


def _text(node: yaml.Node) -> str:
    return ", ".join(map(_scalar, node.value[:100])) if isinstance(node, yaml.SequenceNode) else _scalar(node)


def _scalar(node: yaml.Node) -> str:
    is_text = isinstance(node, yaml.ScalarNode) and (node.style or node.value not in ("null", "~"))
    return " ".join(node.value.split()) if is_text else ""
