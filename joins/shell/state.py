"""What a shell knows while it works through a command."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, NamedTuple

from joins.paths import Glob, escape, file_key, normalise
from joins.shell import marks

MAX_PATH = 4096

_QUOTED = re.compile(r"""['"‘`]([^'"’`]+)['"’]""")
_PREFACE = re.compile(r"^(?:can't read|cannot open|can't open(?: file)?) | for reading$| \([^()]*\)$")
_NOT_INSTALLED = re.compile(r"command not found: (\S+)|(\S+): (?:command )?not found$")
_BAD_OPTION = re.compile(r"(?:/\S*/)?([\w.-]+): (?:illegal|invalid|unrecognized) option\W+(\w[\w-]*)")


class Errors:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._naming: dict[str, list[set[str]]] = {}
        for names in map(_named_in, lines):
            for key in set(map(file_key, names)):
                self._naming.setdefault(key, []).append(names)
        self._missing: set[str] = set()
        self._not_installed = {match[1] or match[2] for line in lines if (match := _NOT_INSTALLED.search(line))}
        self._bad_options = [match.groups() for line in lines if (match := _BAD_OPTION.match(line))]

    def __bool__(self) -> bool:
        return bool(self._naming)

    def refused(self, program: str, words: Sequence[str]) -> bool:
        """Whether the program is not installed, or did not accept one of these options."""
        options = [word for word in words if word.startswith("-")] if self._bad_options else []
        return program in self._not_installed or any(
            name == program and any(bad in option for option in options) for name, bad in self._bad_options
        )

    def name_file(self, word: str, path: str, cwd: str | None) -> bool:
        """An error gives a file's name as it was typed, so it is spent on the first file that was typed that way."""
        if path in self._missing:
            return True
        typed = marks.literal(word)
        for names in self._naming.get(file_key(typed), ()):
            if typed in names or any(normalise(name, cwd) == path or _ends_in(name, word) for name in names):
                names.clear()
                self._missing.add(path)
                return True
        return False


def _named_in(error: str) -> set[str]:
    """Whatever in an error message could be a file's name."""
    line = error.strip()[:MAX_PATH]
    pieces = [_PREFACE.sub("", piece) for piece in line.split(": ")]
    unquoted = [piece[1:-1] for piece in pieces if piece.startswith(("'", '"'))]
    return {*pieces, *unquoted, *_QUOTED.findall(line)} - {""}


def _ends_in(name: str, word: str) -> bool:
    """The message has the value of a variable, or of `~`, where the word has only its place."""
    if marks.UNKNOWN not in word and not word.startswith("~"):
        return False
    tail = marks.literal(word.rpartition(marks.UNKNOWN)[2].removeprefix("~"))
    return name.replace("\\", "/").endswith(tail.replace("\\", "/"))


Dialect = Literal["bash", "powershell", "cmd"]
Stream = list[str]
"""What flows down a pipe: marked words."""

MAX_DEPTH = 40
MAX_STEPS = 100_000
REDIRECTED = ">"


class GiveUp(Exception):
    """The rest of the command cannot be followed. What it showed up to there stands."""


class ShellExit(Exception):
    """The command ended its own shell."""


@dataclass(slots=True)
class FileRead:
    """One time that the command reads a file."""

    path: str
    cwd: str | None
    fallible_before: int
    conditional: bool
    """It runs only if an earlier step, whose result is not known, succeeded."""
    doubtful: bool = False
    """Its text may not have come through, or `path` is a pattern that holds other files than the one read."""


class ShellStep(NamedTuple):
    """A program that the command runs, with its arguments. Output sent to a file is the program `REDIRECTED`."""

    words: list[str]
    cwd: str | None


class Shell:
    """`interpret` runs a script in any dialect, since each of them can call the others."""

    def __init__(
        self,
        cwd: str | None,
        errors: Sequence[str],
        interpret: Callable[[Dialect, str, "Shell", Stream], None],
        lines_printed: int = 0,
    ) -> None:
        self.cwd = normalise(marks.unmarked(cwd)) if cwd else None
        self.previous: list[str | None] = []
        self.variables: dict[str, list[str]] = {}
        self.failed = False
        """The last command is known to have failed. One whose result is unknown is taken to have succeeded."""
        self.fallible_steps = 0
        """How many steps so far failed, or can have failed with no error message."""
        self.fallible_at_last_error = 0
        self.conditional = False
        """The present step runs only if one of those succeeded."""
        self.stops_at_failure = False
        """`set -e` is in force."""
        self.muted_commands = 0
        """How many commands so far had their error messages thrown away."""
        self.screen: Stream = []
        self.readings: list[FileRead] = []
        self.ran: list[ShellStep] = []
        self.errors = Errors(errors)
        self.lines_printed = lines_printed
        """By the whole command; 0 where that is not known."""
        self._interpret = interpret
        self._steps = self._depth = 0

    def reading(self, mark: str) -> FileRead:
        return self.readings[int(mark[1:-1])]

    def doubt(self, stream: Stream) -> Stream:
        for mark in marks.contents(stream):
            self.reading(mark).doubtful = True
        return stream

    def fail(self) -> None:
        """An error message shows that the present step failed."""
        self.failed = True
        self.fallible_steps = self.fallible_at_last_error = self.fallible_steps + 1

    def is_missing(self, word: str) -> bool:
        """Whether an error message names this file."""
        return (
            bool(self.errors)
            and (path := self._resolve(word)) is not None
            and self.errors.name_file(word, path, self.cwd)
        )

    def namesakes(self, stream: Stream, others: Stream) -> Stream:
        """The texts in `stream` of files that have the name of a file in `others`."""
        self.step(len(others))
        names = {file_key(self.reading(mark).path) for mark in marks.contents(others)}
        return [mark for mark in marks.contents(stream) if file_key(self.reading(mark).path) in names]

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS:
            raise GiveUp

    @contextmanager
    def nested(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise GiveUp
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    @contextmanager
    def subshell(self) -> Iterator[None]:
        self.step(1 + (len(self.variables) + len(self.previous)) // 50)
        saved = self.cwd, list(self.previous), dict(self.variables)
        try:
            yield
        except ShellExit:
            pass
        finally:
            self.cwd, self.previous, self.variables = saved

    def run(self, dialect: Dialect, script: str, out: Stream) -> None:
        self.step(1 + len(script) // 200)
        with self.nested():
            self._interpret(dialect, script, self, out)

    def read(self, word: str) -> Stream:
        """The text of the file that `word` names."""
        vague = marks.SOME_OF in word
        word = word.replace(marks.SOME_OF, "")
        if (path := self._resolve(word)) is None:
            vague, path = True, self._candidates(word)
        if path is None:
            return [marks.UNKNOWN]
        if self.errors.name_file(word, path, self.cwd):
            self.fail()
            return []
        conditional = self.conditional or (self.stops_at_failure and self.fallible_steps > 0)
        self.readings.append(FileRead(path, self.cwd, self.fallible_steps, conditional, vague))
        return [marks.content(len(self.readings) - 1)]

    def change_folder(self, word: str) -> None:
        if word == "-":
            here = self.cwd
            self.go_back()
            self.previous.append(here)
            return
        path = self._resolve(word)
        if path is not None and self.errors.name_file(word, path, self.cwd):
            self.fail()
            return
        self.previous.append(self.cwd)
        self.cwd = None if isinstance(path, Glob) else path

    def go_back(self) -> None:
        self.cwd = self.previous.pop() if self.previous else None

    def _candidates(self, word: str) -> str | None:
        """A pattern for a file whose own name is not known, as in `docs/$topic.md`."""
        word = marks.CONTENT.sub(marks.UNKNOWN, word).replace("\\", "/")
        if marks.UNKNOWN not in word or len(word) > MAX_PATH:
            return None
        folder, slash, name = word.rpartition("/")
        name = marks.STAR.join(name.replace(marks.BRIEF, marks.UNKNOWN).split(marks.UNKNOWN)) or marks.STAR
        if word.startswith(marks.UNKNOWN) and not slash:
            folder, slash = marks.UNKNOWN, "/"
        if marks.UNKNOWN in folder and "/" not in folder.rpartition(marks.UNKNOWN)[2]:
            return Glob(f"**/{marks.literal(escape(name))}")
        return self._resolve(folder + slash + name)

    def _resolve(self, word: str) -> str | None:
        self.step(1 + (len(word) + len(self.cwd or "")) // 200)
        word, cwd = marks.CONTENT.sub(marks.UNKNOWN, word).replace("\\", "/"), self.cwd
        if marks.UNKNOWN in word:
            # In `$PROJECT/memory/a.md` the trailing segments are still known.
            word, cwd = word.rpartition(marks.UNKNOWN)[2].partition("/")[2].lstrip("/"), None
        if not word or len(word) + len(cwd or "") > MAX_PATH or word.startswith("/dev/"):
            return None
        return normalise(Glob(marks.literal(escape(word))) if marks.is_pattern(word) else marks.literal(word), cwd)
