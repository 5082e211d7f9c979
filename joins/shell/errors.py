"""What a command's error messages say about its steps."""

import re
from collections.abc import Sequence

from joins.paths import file_key, normalise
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
