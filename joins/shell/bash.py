"""Follows a Bash command's tree, to see what reaches standard output."""

import re
from contextlib import nullcontext, suppress
from fnmatch import fnmatchcase

from joins.paths import escape
from joins.shell import bash_scanner as syntax
from joins.shell import marks
from joins.shell.bash_parser import Parser
from joins.shell.launchers import launch
from joins.shell.marks import CLOSE_BRACE, COMMA, OPEN_BRACE, UNKNOWN
from joins.shell.state import REDIRECTED, Shell, ShellExit, ShellStep, Stream

_INNERMOST = re.compile(f"{OPEN_BRACE}([^{OPEN_BRACE}{CLOSE_BRACE}]*+){CLOSE_BRACE}")
_RANGE = re.compile(r"([0-9]{1,9})\.\.([0-9]{1,9})")
_LONGEST_RANGE = 200


def expand_braces(word: str, shell: Shell) -> list[str]:
    done, left = [], [word]
    while left:
        word = left.pop()
        shell.step(1 + len(word) // 200)
        if braces := _INNERMOST.search(word):
            choices = _choices(braces[1])
            shell.step(len(choices) * (len(word) // 200))
            left += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]
        else:
            done.append(word.replace(OPEN_BRACE, "{").replace(COMMA, ",").replace(CLOSE_BRACE, "}"))
    return done


def _choices(inner: str) -> list[str]:
    if COMMA in inner:
        return inner.split(COMMA)
    if not (ends := _RANGE.fullmatch(inner)):
        return [f"{{{inner}}}"]
    low, high = sorted(map(int, ends.groups()))
    if high - low > _LONGEST_RANGE:
        return [UNKNOWN]
    width = max(map(len, ends.groups())) if any(len(end) > 1 and end[0] == "0" for end in ends.groups()) else 0
    return [str(number).zfill(width) for number in range(low, high + 1)]


_TERMINAL = ("2", "/dev/stderr", "/dev/tty")
_FILE_TESTS = ("-e", "-f", "-r", "-s", "-d")


class _Jump(Exception):
    """`break`, `continue` or `return`, by name."""


def run_bash(script: str, shell: Shell, out: Stream) -> None:
    walker = _Walker(shell)
    with suppress(_Jump):
        for statement in Parser(script, shell).statements():
            walker.walk(statement, [], [] if walker.output_diverted else out)


class _Walker:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.functions: dict[str, syntax.Node] = {}
        self.output_diverted = False
        """`exec > file` has taken standard output away."""

    def walk(self, node: syntax.Node, stdin: Stream, out: Stream) -> None:
        shell = self.shell
        shell.step()
        match node:
            case syntax.Command():
                self._command(node, stdin, out)
            case syntax.Redirected():
                self._redirected(node, stdin, out)
            case syntax.Chain():
                self._chain(node, stdin, out)
            case syntax.Pipeline():
                self._pipeline(node, stdin, out)
            case syntax.Subshell():
                with shell.subshell(), suppress(_Jump):
                    self.walk(node.body, stdin, out)
            case syntax.If():
                self.walk(node.condition, stdin, out)
                branch, shell.failed = node.otherwise if shell.failed else node.then, False
                self.walk(branch, stdin, out)
            case syntax.Case():
                self._case(node, stdin, out)
            case syntax.For():
                self._loop(node.name, self._arguments(node.words), node.body, stdin, out)
            case syntax.While():
                self._while(node, stdin, out)
            case syntax.Function():
                self.functions[node.name] = node.body

    def _chain(self, node: syntax.Chain, stdin: Stream, out: Stream) -> None:
        shell, start = self.shell, len(out)
        muted_before, fallible_before, conditional = shell.muted_commands, shell.fallible_steps, shell.conditional
        for operator, link in node.links:
            fallible_before = shell.fallible_steps if operator == ";" else fallible_before
            shell.conditional = conditional or shell.fallible_steps > fallible_before
            if operator == ";" or shell.failed == (operator == "||"):
                self.walk(link, stdin, out)
            elif operator == "||":
                self._fallback(link, stdin, out, out[start:] if shell.muted_commands > muted_before else [])
        shell.conditional = conditional

    def _fallback(self, link: syntax.Node, stdin: Stream, out: Stream, first_try: Stream) -> None:
        """What follows `||` after a step that is taken to have succeeded."""
        fallback: Stream = []
        self.walk(syntax.Subshell(link), stdin, fallback)
        self.shell.failed = False
        # `cat a.md 2>/dev/null || cat notes/a.md` tries two places for one file, and hides which it was in.
        out += self.shell.namesakes(fallback, first_try)
        if out is self.shell.screen and fallback and (said := " ".join(fallback)).isprintable():
            out.append(marks.FALLBACK + said)

    def _case(self, node: syntax.Case, stdin: Stream, out: Stream) -> None:
        """Which branch ran is not known, so a file that any of them prints may have been shown."""
        printed: Stream = []
        for branch in node.branches:
            self.walk(syntax.Subshell(branch), stdin, printed)
        self.shell.failed = False
        out += self.shell.doubt(marks.contents(printed))

    def _pipeline(self, node: syntax.Pipeline, stdin: Stream, out: Stream) -> None:
        fallible_before = self.shell.fallible_steps
        for stage in node.stages[:-1]:
            piped: Stream = []
            self.walk(syntax.Subshell(stage), stdin, piped)
            stdin = piped
        if not self.shell.stops_at_failure:  # A pipeline's result is that of its last stage.
            self.shell.fallible_steps = fallible_before
        self.walk(syntax.Subshell(node.stages[-1]), stdin, out)
        if node.negated:
            # `! grep ...` is as unknown as `grep ...`. Only a test of a file has an answer to turn round.
            self.shell.failed = not self.shell.failed and _is_file_test(node.stages[-1])

    def _redirected(self, node: syntax.Redirected, stdin: Stream, out: Stream) -> None:
        shell, original = self.shell, out
        for redirection in node.redirections:
            descriptor, operator = redirection.descriptor, redirection.operator
            target = self._expand_word(redirection.target)
            if operator == "<" and descriptor in ("", "0"):
                if not (stdin := shell.read(target) if not target.startswith("<(") else [target]):
                    return
            elif operator.startswith("<<"):
                stdin = [marks.literal(target)] if operator == "<<<" else list(redirection.document)
            elif operator.startswith((">", "&>")) and descriptor in ("", "1"):
                if target in _TERMINAL and (target != "2" or operator == ">&"):
                    out = shell.screen
                elif (operator, target) != (">&", "1") and target != "/dev/stdout":
                    out = []
                    shell.ran.append(ShellStep([REDIRECTED, target], shell.cwd))
            elif descriptor == "2" and operator != ">&":
                shell.muted_commands += 1
        if node.body == syntax.Command((("exec",),)):
            self.output_diverted = out is not original and out is not shell.screen
        elif node.body == syntax.Command() and out is not shell.screen:
            out += stdin  # `$(< file)`
        else:
            self.walk(node.body, stdin, out)

    def _while(self, node: syntax.While, stdin: Stream, out: Stream) -> None:
        """`while read` takes its input item by item. Any other loop is followed once."""
        match node.condition:
            case syntax.Chain(links=((_, syntax.Command(words=(("read",), *_, (str(name),)))),)):
                self._loop(name, stdin, node.body, [], out)
            case _:
                self._loop("", [marks.UNKNOWN], syntax.Chain(((";", node.condition), (";", node.body))), stdin, out)

    def _loop(self, name: str, values: list[str], body: syntax.Node, stdin: Stream, out: Stream) -> None:
        for value in values:
            self.shell.variables[name] = [value]
            try:
                self.walk(body, stdin, out)
            except _Jump as jump:
                if jump.args == ("return",):
                    raise
                if jump.args == ("break",):
                    return

    def _command(self, node: syntax.Command, stdin: Stream, out: Stream) -> None:
        shell = self.shell
        arguments = self._arguments(node.words)
        shell.failed = False
        if not arguments:
            for assignment in node.assignments:
                self._assign(assignment)
            return
        name, *rest = arguments
        if name in self.functions:
            self._call_function(self.functions[name], rest, stdin, out)
        elif name in ("cd", "pushd"):
            folders = [word for word in rest if word == "-" or not word.startswith("-")]
            shell.change_folder(folders[0] if folders else "~")
        elif name == "popd":
            shell.go_back()
        elif name == "exit":
            # An `exit 1` is taken not to be reached, but it explains a command that failed.
            if rest in ([], ["0"]):
                raise ShellExit
            shell.fallible_steps += 1
        elif name in ("break", "continue", "return"):
            raise _Jump(name)
        elif name == "false":
            shell.failed, shell.fallible_steps = True, shell.fallible_steps + 1
        elif name == "set":
            shell.stops_at_failure |= any(word == "errexit" or (word[:1] == "-" and "e" in word) for word in rest)
        elif name in ("test", marks.OPEN_CLASS):
            shell.failed, shell.fallible_steps = _is_false(rest), shell.fallible_steps + 1
        elif name == "eval":
            shell.run("bash", marks.literal(" ".join(rest)), out)
        elif name in ("read", "unset"):
            shell.variables.update({word: [marks.UNKNOWN] for word in rest})
        else:
            with shell.subshell() if node.assignments else nullcontext():
                for assignment in node.assignments:
                    self._assign(assignment)
                launch(arguments, stdin, shell, out)

    def _call_function(self, body: syntax.Node, arguments: list[str], stdin: Stream, out: Stream) -> None:
        variables = self.shell.variables
        given = {"@": arguments} | {str(number): arguments[number - 1 : number] for number in range(1, 10)}
        outer = {name: variables.get(name, [marks.UNKNOWN]) for name in given}
        variables.update(given)
        with self.shell.nested(), suppress(_Jump):
            self.walk(body, stdin, out)
        self.shell.variables.update(outer)

    def _assign(self, assignment: syntax.VariableAssignment) -> None:
        before = self.shell.variables.get(assignment.name, [marks.UNKNOWN]) if assignment.append else []
        if assignment.array:
            values = before + self._arguments(assignment.values)
        else:
            parts = (
                marks.literal(part) if isinstance(part, str) else " ".join(self._values(part))
                for part in assignment.values[0]
            )
            values = ["".join((*before, *parts))]
        self.shell.step(len(values) + sum(map(len, values)) // 200)
        self.shell.variables[assignment.name] = values

    def _arguments(self, words: tuple[syntax.Word, ...]) -> list[str]:
        arguments: list[str] = []
        for word in words:
            if len(word) == 1 and type(word[0]) is str and word[0].isprintable():  # It holds no mark.
                arguments.append(word[0])
                continue
            for choice in expand_braces(self._expand_word(word), self.shell):
                arguments += (argument for argument in choice.split(marks.SPLIT) if argument or "" in word)
        self.shell.step(len(words) + sum(map(len, arguments)) // 200)
        return arguments

    def _expand_word(self, word: syntax.Word) -> str:
        text = "".join(part if isinstance(part, str) else self._expand_part(part) for part in word)
        self.shell.step(len(word) + len(text) // 200)
        return text

    def _expand_part(self, part: syntax.Variable | syntax.Substitution) -> str:
        values = self._values(part)
        if isinstance(part, syntax.Substitution) and part.as_file:
            return "<(" + "".join(marks.contents(values))
        if not part.quoted:
            return " ".join(values).translate(marks.UNQUOTED_VALUE)
        return (marks.SPLIT if isinstance(part, syntax.Variable) else "\n").join(values)

    def _values(self, part: syntax.Variable | syntax.Substitution) -> list[str]:
        values: Stream = []
        if isinstance(part, syntax.Substitution):
            ran = len(self.shell.ran)
            with self.shell.nested():
                self.walk(syntax.Subshell(part.body), [], values)
            if part.quoted:  # Inside an argument, backticks are more often Markdown than a command.
                del self.shell.ran[ran:]
        elif (name := part.name.replace("*", "@")) in self.shell.variables:
            values = self.shell.variables[name]
        elif name in ("HOME", "USERPROFILE"):
            values = ["~"]
        elif name == "PWD" and self.shell.cwd:
            values = [self.shell.cwd]
        else:
            values = [marks.UNKNOWN]
        self.shell.step(len(values) + sum(map(len, values)) // 200)
        return values


def _is_false(test: list[str]) -> bool:
    match test:
        case ["!", option, *_]:
            # The files that matter here are notes, which exist.
            return option in _FILE_TESTS
        case [left, "=" | "==" | "!=" as operator, right, *_]:
            # `[ "$f" = INDEX.md ] && continue` in a loop over a wildcard leaves out one file, not all.
            if marks.is_pattern(left):
                return operator != "!="
            if marks.literal(left).isprintable() and marks.literal(right).isprintable() and len(left + right) < 500:
                return fnmatchcase(marks.literal(left), marks.literal(escape(right))) == (operator == "!=")
    return False


def _is_file_test(node: syntax.Node) -> bool:
    match node:
        case syntax.Command(words=((name,), (option,), *_)):
            return name in ("test", marks.OPEN_CLASS) and option in _FILE_TESTS
    return False
