"""What a shell knows while it works through a command."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from joins.paths import Glob, escape, file_key, normalise
from joins.shell import marks

Dialect = Literal["bash", "powershell", "cmd"]
Stream = list[str]
"""What flows down a pipe: marked words."""

MAX_DEPTH = 40
MAX_STEPS = 100_000
MAX_PATH = 4096

_QUOTED = re.compile(r"""['"‘`]([^'"’`]+)['"’]""")
_PREFACE = re.compile(r"^(?:can't read|cannot open|can't open(?: file)?) | for reading$| \([^()]*\)$")


class GiveUp(Exception):
    """The rest of the command cannot be followed. What it showed up to there stands."""


class Exit(Exception):
    """The command ended its own shell."""


class Shell:
    """`interpret` runs a script in any dialect, since each of them can call the others."""

    def __init__(
        self, cwd: str | None, complaints: Sequence[str], interpret: Callable[[Dialect, str, "Shell", Stream], None]
    ) -> None:
        self.cwd = normalise(marks.unmarked(cwd)) if cwd else None
        self.previous: list[str | None] = []
        self.variables: dict[str, list[str]] = {}
        self.failed = False
        """The last command is known to have failed. One whose result is unknown is taken to have succeeded."""
        self.screen: Stream = []
        self._interpret = interpret
        self._complaints: dict[str, list[set[str]]] = {}
        for names in map(_named_in, complaints):
            for key in set(map(file_key, names)):
                self._complaints.setdefault(key, []).append(names)
        self._missing: set[str] = set()
        self._files: list[str] = []
        self._steps = self._depth = 0

    def shown(self) -> list[str]:
        files = map(self._file, marks.contents(self.screen))
        return list({(type(file), file): file for file in files}.values())

    def namesakes(self, stream: Stream, others: Stream) -> Stream:
        """The texts in `stream` of files that have the name of a file in `others`."""
        self.step(len(others))
        names = {file_key(self._file(mark)) for mark in marks.contents(others)}
        return [mark for mark in marks.contents(stream) if file_key(self._file(mark)) in names]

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
        except Exit:
            pass
        finally:
            self.cwd, self.previous, self.variables = saved

    def run(self, dialect: Dialect, script: str, out: Stream) -> None:
        self.step(1 + len(script) // 200)
        with self.nested():
            self._interpret(dialect, script, self, out)

    def read(self, word: str) -> Stream:
        """The text of the file that `word` names."""
        if (path := self._resolve(word)) is None:
            return [marks.UNKNOWN]
        if self._complained(word, path):
            self.failed = True
            return []
        self._files.append(path)
        return [marks.content(len(self._files) - 1)]

    def change_folder(self, word: str) -> None:
        if word == "-":
            here = self.cwd
            self.go_back()
            self.previous.append(here)
            return
        path = self._resolve(word)
        if path is not None and self._complained(word, path):
            self.failed = True
            return
        self.previous.append(self.cwd)
        self.cwd = None if isinstance(path, Glob) else path

    def go_back(self) -> None:
        self.cwd = self.previous.pop() if self.previous else None

    def _file(self, mark: str) -> str:
        return self._files[int(mark[1:-1])]

    def _resolve(self, word: str) -> str | None:
        self.step(1 + (len(word) + len(self.cwd or "")) // 200)
        word, cwd = marks.CONTENT.sub(marks.UNKNOWN, word).replace("\\", "/"), self.cwd
        if marks.UNKNOWN in word:
            # In `$PROJECT/memory/a.md` the trailing segments are still known.
            word, cwd = word.rpartition(marks.UNKNOWN)[2].partition("/")[2].lstrip("/"), None
        if not word or len(word) + len(cwd or "") > MAX_PATH or word.startswith("/dev/"):
            return None
        return normalise(Glob(marks.literal(escape(word))) if marks.is_pattern(word) else marks.literal(word), cwd)

    def _complained(self, word: str, path: str) -> bool:
        """A complaint gives the name as typed, so it is spent on the first file typed that way."""
        if path in self._missing:
            return True
        typed = marks.literal(word)
        for names in self._complaints.get(file_key(typed), ()):
            self.step()
            if typed in names or any(normalise(name, self.cwd) == path or _ends_in(name, word) for name in names):
                names.clear()
                self._missing.add(path)
                return True
        return False


def _named_in(complaint: str) -> set[str]:
    """Whatever in a complaint could be a file's name."""
    line = complaint.strip()[:MAX_PATH]
    pieces = [_PREFACE.sub("", piece) for piece in line.split(": ")]
    unquoted = [piece[1:-1] for piece in pieces if piece.startswith(("'", '"'))]
    return {*pieces, *unquoted, *_QUOTED.findall(line)} - {""}


def _ends_in(name: str, word: str) -> bool:
    """The complaint has the value of a variable, or of `~`, where the word has only its place."""
    if marks.UNKNOWN not in word and not word.startswith("~"):
        return False
    tail = marks.literal(word.rpartition(marks.UNKNOWN)[2].removeprefix("~"))
    return name.replace("\\", "/").endswith(tail.replace("\\", "/"))
