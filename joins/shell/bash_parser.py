"""Bash's grammar, by recursive descent.

tree-sitter-bash would not do: it hangs a redirection on the whole of `a && b > c`, and loses the commands
that follow a here-document on its line. Both decide what was shown.
"""

import re
from collections.abc import Iterator

from joins.shell import marks
from joins.shell.bash_scanner import (
    Case,
    Chain,
    Command,
    For,
    Function,
    If,
    Node,
    Pipeline,
    Redirected,
    Redirection,
    Scanner,
    Subshell,
    Variable,
    VariableAssignment,
    While,
    Word,
)
from joins.shell.state import GiveUp

_KEYWORD = re.compile(
    r"(?:if|then|elif|else|fi|for|in|while|until|do|done|case|esac|function|time|[{}!]|\[\[)(?![^\s;&|()<>])"
)
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_REDIRECTION = re.compile(r"([0-9]{0,3})(<<<|<<-|<<|<>|<&|<(?!\()|>>|>&|>\||>(?!\())|()(&>>?)")
_ASSIGNMENT = re.compile(r"([A-Za-z_][A-Za-z0-9_]*+)(\+?)=")
_FUNCTION = re.compile(r"([\w.:-]++)[ \t]*+\([ \t]*+\)")
_NAME = re.compile(r"[\w.:-]+")
_TEST = re.compile(r"""(?:"(?:[^"\\]++|\\.)*+"|'[^']*+'|\\.|(?!\s\]\])[^"'\\])*+\s\]\]""", re.DOTALL)
_DECLARATIONS = (("export",), ("local",), ("declare",), ("readonly",), ("typeset",))


class Parser(Scanner):
    def statements(self) -> Iterator[Node]:
        """One at a time, so that what precedes a construct that is not understood still counts."""
        yield from self._statements()
        if self.position < len(self.text):
            raise GiveUp

    def parenthesised(self) -> Node:
        body = self._block()
        if not self.take(")"):
            raise GiveUp
        return body

    def parse_apart(self, text: str) -> Node:
        self.shell.step(len(text) // 200)
        with self.shell.nested():
            return Chain(tuple((";", node) for node in Parser(text, self.shell).statements()))

    def _statements(self) -> Iterator[Node]:
        while True:
            self.skip_lines()
            if self.position >= len(self.text) or self.at(")", ";;", ";&") or self._keyword() in _CLOSERS:
                return
            node = self._chain()
            if self.take("&"):
                node = Subshell(node)
            elif not self.at(";;", ";&"):
                self.take(";")
            self.skip_lines()
            yield node

    def _block(self, closer: str | None = None) -> Node:
        with self.shell.nested():
            block = Chain(tuple((";", node) for node in self._statements()))
        if closer:
            self._expect(closer)
        return block

    def _chain(self) -> Node:
        links = [(";", self._pipeline())]
        while operator := "&&" if self.take("&&") else "||" if self.take("||") else None:
            self.skip_lines()
            links.append((operator, self._pipeline()))
        return links[0][1] if len(links) == 1 else Chain(tuple(links))

    def _pipeline(self) -> Node:
        if self._take_keyword("time"):
            self.take("-p ")
        negated = self._take_keyword("!")
        stages = [self._command()]
        while not self.at("||") and (self.take("|&") or self.take("|")):
            self.skip_lines()
            stages.append(self._command())
        return stages[0] if len(stages) == 1 and not negated else Pipeline(tuple(stages), negated)

    def _command(self) -> Node:
        redirections: list[Redirection] = []
        if (body := self._compound()) is None:
            body = self._simple(redirections)
        while redirection := self._redirection():
            redirections.append(redirection)
        return Redirected(body, tuple(redirections)) if redirections else body

    def _compound(self) -> Node | None:
        if self.at("(("):
            self.skip_brackets()
            return Command()
        if self.take("("):
            return Subshell(self.parenthesised())
        if defined := self.match(_FUNCTION):
            return self._function(defined[1])
        keyword = self._keyword()
        if keyword not in ("{", "if", "for", "while", "until", "case", "function", "[["):
            return None
        self._expect(keyword)
        match keyword:
            case "{":
                return self._block("}")
            case "if":
                return self._if()
            case "for":
                return self._for()
            case "while" | "until":
                return While(self._block("do"), self._block("done"))
            case "case":
                return self._case()
            case "function":
                name = self._name()
                self.take("()")
                return self._function(name)
        # Inside `[[`, operators and patterns follow other rules, so only the first condition is taken apart.
        if not (test := _TEST.match(self.text, self.position)):
            raise GiveUp
        words = [word for _ in range(3) if self.position < test.end() and (word := self.word())]
        self.position = test.end()
        return Command((("test",), *words))

    def _simple(self, redirections: list[Redirection]) -> Node:
        words: list[Word] = []
        assignments = []
        while True:
            if redirection := self._redirection():
                redirections.append(redirection)
            elif (not words or words[0] in _DECLARATIONS) and (assigned := self.match(_ASSIGNMENT)):
                assignments.append(self._assignment(assigned[1], append=bool(assigned[2])))
            elif word := self.word():
                words.append(word)
                words += () if words[0] in _DECLARATIONS else self.plain_words()
            else:
                break
        if not (words or assignments or redirections) or self.at("("):
            raise GiveUp
        return Command(() if words and words[0] in _DECLARATIONS else tuple(words), tuple(assignments))

    def _assignment(self, name: str, *, append: bool) -> VariableAssignment:
        if not self.text.startswith("(", self.position):
            return VariableAssignment(name, (self.adjacent_word(),), append=append)
        self.position += 1
        values = []
        self.skip_lines()
        while word := self.word():
            values.append(word)
            self.skip_lines()
        if not self.take(")"):
            raise GiveUp
        return VariableAssignment(name, tuple(values), array=True, append=append)

    def _redirection(self) -> Redirection | None:
        self.at()
        if not (found := self.match(_REDIRECTION)):
            return None
        if not (target := self.word()):
            raise GiveUp
        redirection = Redirection(found[1] or "", found[2] or found[4], target, [])
        if redirection.operator in ("<<", "<<-"):
            self.shell.step(50)
            delimiter = marks.literal("".join(part for part in target if isinstance(part, str)))
            self.awaited.append((delimiter, redirection.operator == "<<-", redirection.document))
        return redirection

    def _if(self) -> Node:
        condition, then = self._block("then"), self._block()
        if self._take_keyword("elif"):
            with self.shell.nested():
                return If(condition, then, self._if())
        self._take_keyword("else")
        return If(condition, then, self._block("fi"))

    def _for(self) -> Node:
        words: list[Word] = []
        if self.at("(("):
            self.skip_brackets()
            name, words = "", [(marks.UNKNOWN,)]
        else:
            name = self._name()
            if not self._take_keyword("in"):
                words = [(Variable("@", quoted=True),)]
            while self._keyword() != "do" and (word := self.word()):
                words.append(word)
        self.take(";")
        self.skip_lines()
        self._expect("do")
        return For(name, tuple(words), self._block("done"))

    def _case(self) -> Node:
        branches = []
        self.word()
        self.skip_lines()
        self._expect("in")
        self.skip_lines()
        while not self._take_keyword("esac"):
            self.take("(")
            while self.word() and self.take("|"):
                pass
            if not self.take(")"):
                raise GiveUp
            branches.append(self._block())
            any(map(self.take, (";;&", ";;", ";&")))
            self.skip_lines()
        return Case(tuple(branches))

    def _function(self, name: str) -> Node:
        self.skip_lines()
        with self.shell.nested():
            return Function(name, self._command())

    def _name(self) -> str:
        self.at()
        if not (name := self.match(_NAME)):
            raise GiveUp
        return name[0]

    def _keyword(self) -> str | None:
        self.at()
        found = _KEYWORD.match(self.text, self.position)
        return found[0] if found else None

    def _take_keyword(self, keyword: str) -> bool:
        return self._keyword() == keyword and self.take(keyword)

    def _expect(self, keyword: str) -> None:
        if not self._take_keyword(keyword):
            raise GiveUp
