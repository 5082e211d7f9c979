"""The tree of a Bash command, and the scanner of its words: quotes, escapes, variables and here-documents."""

import re
from abc import ABC, abstractmethod

from frozen.records import Record
from joins.shell import marks
from joins.shell.state import GiveUp, Shell


class Variable(Record, frozen=True):
    name: str
    quoted: bool


class Substitution(Record, frozen=True):
    body: "Node"
    quoted: bool
    as_file: bool = False
    """`<(...)`, and not `$(...)`."""


Word = tuple[str | Variable | Substitution, ...]
"""Text has lost its quotes, and what was special outside them is marked."""


class Redirection(Record, frozen=True):
    descriptor: str
    operator: str
    target: Word
    document: list[str]
    """A here-document's text, which is filled in when the parser reaches the end of the line."""


class VariableAssignment(Record, frozen=True):
    name: str
    values: tuple[Word, ...]
    array: bool = False
    append: bool = False


class Command(Record, frozen=True):
    words: tuple[Word, ...] = ()
    assignments: tuple[VariableAssignment, ...] = ()


class Redirected(Record, frozen=True):
    body: "Node"
    redirections: tuple[Redirection, ...]


class Pipeline(Record, frozen=True):
    stages: tuple["Node", ...]
    negated: bool


class Chain(Record, frozen=True):
    links: tuple[tuple[str, "Node"], ...]
    """Each command with the operator before it: `;`, `&&` or `||`."""


class Subshell(Record, frozen=True):
    body: "Node"


class If(Record, frozen=True):
    condition: "Node"
    then: "Node"
    otherwise: "Node"


class Case(Record, frozen=True):
    branches: tuple["Node", ...]


class For(Record, frozen=True):
    name: str
    words: tuple[Word, ...]
    body: "Node"


class While(Record, frozen=True):
    condition: "Node"
    body: "Node"


class Function(Record, frozen=True):
    name: str
    body: "Node"


Node = Command | Redirected | Pipeline | Chain | Subshell | If | Case | For | While | Function


_BLANK = re.compile(r"(?:[ \t\r]++|\\\r?\n)*+(?:#[^\n]*+)?")
_BARE = re.compile(r"""[^ \t\r\n;&|()<>'"`$\\]+""")
_STARTS_A_BLANK = " \t\r\\#"
_PLAIN_WORDS = re.compile(rf"(?: (?!#)(?>{_BARE.pattern})(?=[ \n;&|)]|\Z))++")
_IN_QUOTES = re.compile(r'[^"`$\\]+')
_SINGLE_QUOTED = re.compile(r"'([^']*+)'")
_C_QUOTED = re.compile(r"\$'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_BACKQUOTED = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
_NAME = r"[A-Za-z_][A-Za-z0-9_]*+|[0-9@*]"
_VARIABLE = re.compile(rf"\$(?:({_NAME})|\{{({_NAME})(?:\[[@*]\])?(?::?-[\w./~-]*+)?\}})")
_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}

_Parts = list[str | Variable | Substitution]


class Scanner(ABC):
    def __init__(self, text: str, shell: Shell) -> None:
        self.text, self.shell, self.position = text, shell, 0
        self.awaited: list[tuple[str, bool, list[str]]] = []
        """Here-documents that begin on the next line: the delimiter, whether tabs may precede it, and the text."""

    @abstractmethod
    def parenthesised(self) -> Node:
        """The commands up to a closing parenthesis, which is consumed."""

    @abstractmethod
    def parse_apart(self, text: str) -> Node: ...

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def at(self, *texts: str) -> bool:
        if self.text[self.position : self.position + 1] in _STARTS_A_BLANK:
            self.match(_BLANK)
        return self.text.startswith(texts, self.position)

    def take(self, text: str) -> bool:
        if found := self.at(text):
            self.position += len(text)
        return found

    def skip_lines(self) -> None:
        while self.take("\n"):
            self.shell.step()
            for delimiter, tabs, document in self.awaited:
                document.append(self._document(delimiter, tabs))
            self.awaited.clear()

    def skip_brackets(self) -> None:
        """From an opening bracket to past its partner."""
        opening, depth = self.text[self.position], 0
        for bracket in _BRACKETS[opening].finditer(self.text, self.position):
            self.shell.step()
            if (depth := depth + (1 if bracket[0] == opening else -1)) == 0:
                self.position = bracket.end()
                return
        raise GiveUp

    def word(self) -> Word:
        """Empty where no word starts."""
        self.match(_BLANK)
        return self.adjacent_word()

    def plain_words(self) -> list[Word]:
        """Those that come next and have no quote or expansion. Most are so, and taking them at once is quicker."""
        found = self.match(_PLAIN_WORDS)
        words = found[0][1:].translate(marks.UNQUOTED).split(" ") if found else ()
        self.shell.step(len(words))
        return [(word,) for word in words]

    def adjacent_word(self) -> Word:
        parts: _Parts = []
        while True:
            self.shell.step()
            ahead = self.text[self.position : self.position + 2]
            if bare := self.match(_BARE):
                parts.append(bare[0].translate(marks.UNQUOTED))
            elif ahead.startswith("'"):
                parts.append(self._required(_SINGLE_QUOTED)[1])
            elif ahead == "$'":
                text = self._required(_C_QUOTED)[1]
                parts.append(marks.UNKNOWN if "\\" in text else text)
            elif ahead.startswith('"') or ahead == '$"':
                self.position += ahead.index('"') + 1
                parts += self._double_quoted()
            elif ahead.startswith("\\"):
                self.position += len(ahead)
                if ahead != "\\\n":
                    parts.append(ahead[1:])
            elif ahead.startswith(("$", "`")):
                parts.append(self._expansion(quoted=False))
            elif ahead in ("<(", ">("):
                self.position += 2
                body = self.parenthesised()
                parts.append(Substitution(body, quoted=True, as_file=True) if ahead == "<(" else marks.UNKNOWN)
            else:
                return tuple(parts)

    def _double_quoted(self) -> _Parts:
        parts: _Parts = [""]
        while not (ahead := self.text[self.position : self.position + 2]).startswith('"'):
            self.shell.step()
            if not ahead:
                raise GiveUp
            if plain := self.match(_IN_QUOTES):
                parts.append(plain[0])
            elif ahead.startswith("\\"):
                self.position += len(ahead)
                parts.append("" if ahead == "\\\n" else ahead[1:] if ahead[1:] in '"`$\\' else ahead)
            else:
                parts.append(self._expansion(quoted=True))
        self.position += 1
        return parts

    def _expansion(self, *, quoted: bool) -> str | Variable | Substitution:
        if self.text[self.position] == "`":
            inner = re.sub(r"\\([`$\\])", r"\1", self._required(_BACKQUOTED)[1])
            return Substitution(self.parse_apart(inner), quoted)
        if variable := self.match(_VARIABLE):
            return Variable(variable[1] or variable[2], quoted)
        self.position += 1
        if self.text.startswith(("((", "{"), self.position):
            self.skip_brackets()
            return marks.UNKNOWN
        if self.text.startswith("(", self.position):
            self.position += 1
            return Substitution(self.parenthesised(), quoted)
        if self.text.startswith(tuple("?$!#-"), self.position):
            self.position += 1
            return marks.UNKNOWN
        return "$"

    def _required(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if found := self.match(pattern):
            return found
        raise GiveUp

    def _document(self, delimiter: str, tabs: bool) -> str:
        start = self.position
        # Bash lets the parenthesis of a `$(...)` follow the delimiter on its line.
        ending = re.compile("^" + r"\t*+" * tabs + re.escape(delimiter[:200]) + r"(?:\r?\n|\Z|(?=\)\"?$))", re.M)
        found = ending.search(self.text, start)
        self.position = found.end() if found else len(self.text)
        return self.text[start : found.start() if found else None]
