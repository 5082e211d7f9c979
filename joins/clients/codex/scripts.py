"""The tool calls in a JavaScript program that Codex ran, and what each printed. The program is parsed, never run.

Models write these programs in a few plain forms: an argument is a literal, a constant, a sum of strings, or the
variable of a loop over a literal list. Anything else is `UNKNOWN`.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from joins.clients.lines import value_of

UNKNOWN = "${unknown}"
"""Stands for a value that the program works out. In a shell command it reads as a variable that nobody set."""

_TOKEN = re.compile(
    r"""(?P<skipped>\s+|//.*|/\*(?s:.*?)\*/)|"(?:[^"\\\n]|\\(?s:.))*+"|'(?:[^'\\\n]|\\(?s:.))*+'"""
    r"""|`(?:[^`\\]|\\(?s:.))*+`|(?<=[(,=])/(?:[^/\\\n]|\\.)++/|[\w$]+|=>|."""
)
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|(?s:.))")
_ESCAPE_OR_SLOT = re.compile(rf"{_ESCAPE.pattern}|\$\{{([^{{}}]*)\}}")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_MOST_CALLS = 200
_PRINTS_OUTPUT = re.compile(r"\boutput\b|JSON\.stringify\(\s*\w+(?:\[\w+\])?\s*[,)]|\btext\(\s*(?:await\b|\w+\s*\))")

_Variables = dict[str, Any]


class ScriptCall(NamedTuple):
    tool: str
    given: Any


_ANY_CALL = ScriptCall("", None)


def calls_in(script: str) -> list[ScriptCall]:
    """In the order in which they are written. A program that cannot be followed is one call of an unnamed tool."""
    tokens = [token[0] for token in _TOKEN.finditer(script) if not token["skipped"]]
    if "tools" not in tokens:
        return [_ANY_CALL] if "exec_command" in tokens else []
    try:
        calls = list(islice(_Program(tokens).calls(), _MOST_CALLS + 1))
    except (IndexError, RecursionError):
        return [_ANY_CALL]
    return calls if len(calls) <= _MOST_CALLS else [_ANY_CALL]


def prints_output(script: str) -> bool:
    """False for a program that keeps what its commands printed from the model, as by giving only their exit codes."""
    return _PRINTS_OUTPUT.search(script) is not None


def result_in(printed: str) -> tuple[int | None, str | None, str]:
    """The exit code, the number of a process that is still running, and the text, from one call of `text()`."""
    match value_of(printed) if printed.startswith("{") else None:
        case {"output": str(text), **fields} if fields.keys() & {"exit_code", "session_id", "chunk_id"}:
            code, process = fields.get("exit_code"), fields.get("session_id")
            return code if type(code) is int else None, None if process is None else str(process), text
    return None, None, printed


class _Program:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self._at = [*tokens, ";"], 0
        self._names: _Variables = {}
        self._rounds: list[_Variables] = [{}]
        """What the variables of the latest loop hold, in each of its rounds."""

    def calls(self) -> Iterator[ScriptCall]:
        tokens = self._tokens
        for at, token in enumerate(tokens):
            if token in ("const", "let", "var") and tokens[at + 2] == "=":
                self._names[tokens[at + 1]] = self._value_at(at + 3, {})
                for names in self._rounds:
                    names.pop(tokens[at + 1], None)
            elif token == "for":
                self._for_loop(at)
            elif token in ("map", "forEach") and tokens[at - 1] == "." and tokens[at + 1] == "(":
                self._callback(at)
            elif token == "tools" and tokens[at - 1] != ".":
                if tokens[at + 1] != "." or tokens[at + 3] != "(":
                    yield _ANY_CALL
                    continue
                rounds = [self._value_at(at + 4, names) for names in self._rounds[: _MOST_CALLS + 1]]
                varies = any(given != rounds[0] for given in rounds)
                yield from (ScriptCall(tokens[at + 2], given) for given in (rounds if varies else rounds[:1]))

    def _for_loop(self, at: int) -> None:
        """`for (const [name, cmd] of list)`."""
        head = self._tokens[at + 3 : at + 20]
        if "of" in head and ";" not in head[: head.index("of")]:
            end = at + 3 + head.index("of")
            self._loop(self._tokens[at + 3 : end], self._value_at(end + 1, {}))

    def _callback(self, at: int) -> None:
        """`list.map(async ([name, cmd]) => …)`."""
        tokens, start, depth = self._tokens, at - 2, 0
        while depth := depth + (tokens[start] == "]") - (tokens[start] == "["):
            start -= 1
        head = tokens[at + 2 : at + 20]
        if "=>" in head:
            self._at = start
            self._loop([token for token in head[: head.index("=>")] if token not in ("async", "(")], self._term({}))

    def _loop(self, variables: list[str], items: Any) -> None:
        items = items if isinstance(items, list) and items else [UNKNOWN]
        self._rounds = [dict(_unpacked(variables, item)) for item in items]

    def _value_at(self, at: int, local: _Variables) -> Any:
        self._at = at
        return self._value(local)

    def _value(self, local: _Variables) -> Any:
        """Leaves the cursor on the comma, semicolon or bracket that ends the expression, or on the next statement."""
        terms = [self._whole_term(local)]
        while self._tokens[self._at] == "+":
            self._at += 1
            terms.append(self._whole_term(local))
        return terms[0] if len(terms) == 1 else "".join(map(_as_text, terms))

    def _whole_term(self, local: _Variables) -> Any:
        value, end = self._term(local), self._at
        if self._tokens[end - 1][-1] in "\"'`]}" and self._tokens[end].isidentifier():
            return value  # A name right after a literal begins the next statement, with no semicolon between.
        while (token := self._tokens[self._at]) not in (",", ";", "+", "const", "let", "var", "for", *_CLOSERS):
            if token in _OPENERS:
                self._skip_group()
            else:
                self._next()
        return value if self._at == end else UNKNOWN

    def _term(self, local: _Variables) -> Any:
        if (token := self._tokens[self._at]) in _CLOSERS:
            return UNKNOWN
        if token == "(":
            self._skip_group()
            return UNKNOWN
        self._next()
        if token == "[":
            return [self._value(local) for _ in self._until("]")]
        if token == "{":
            return dict(self._field(local) for _ in self._until("}"))
        if token[0] in "\"'`":
            return _string(token, self._names | local)
        if token == "JSON" and self._tokens[self._at : self._at + 3] == [".", "stringify", "("]:
            value = self._value_at(self._at + 3, local)
            return json.dumps(value, ensure_ascii=False) if self._next() == ")" else UNKNOWN
        value = token if token.isdecimal() else local.get(token, self._names.get(token, UNKNOWN))
        if isinstance(value, dict) and self._tokens[self._at] == ".":
            self._next()
            return value.get(self._next(), UNKNOWN)
        return value

    def _field(self, local: _Variables) -> tuple[str, Any]:
        key = self._tokens[self._at]
        if self._tokens[self._at + 1] == ":":
            self._at += 2
        return key.strip("\"'"), self._value(local)

    def _until(self, closer: str) -> Iterator[None]:
        """Once for each item of a list or an object."""
        while self._tokens[self._at] != closer:
            yield
            if self._tokens[self._at] != closer:
                self._next()
        self._next()

    def _skip_group(self) -> None:
        depth = 0
        while depth := depth + ((token := self._next()) in _OPENERS) - (token in _CLOSERS):
            pass

    def _next(self) -> str:
        self._at += 1
        return self._tokens[self._at - 1]


def _unpacked(variables: list[str], item: Any) -> Iterator[tuple[str, Any]]:
    names = [name for name in variables if name.isidentifier()]
    yield from ((name, UNKNOWN) for name in names)
    if variables[:1] == ["["] and isinstance(item, list):
        yield from zip(names, item, strict=False)
    elif variables[:1] == ["{"] and isinstance(item, dict):
        yield from ((name, item[name]) for name in names if name in item)
    elif names and variables[0] == names[0]:
        yield names[0], item


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else UNKNOWN


def _string(token: str, names: _Variables) -> str:
    def meaning(match: re.Match[str]) -> str:
        if (escape := match[1]) is None:
            return _as_text(names.get(match[2].strip()))
        return chr(int(escape[1:].strip("{}"), 16)) if len(escape) > 1 else _ESCAPED.get(escape, escape)

    text = (_ESCAPE_OR_SLOT if token[0] == "`" else _ESCAPE).sub(meaning, token[1:-1])
    # An emoji may be escaped as two halves, which cannot be stored apart.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
