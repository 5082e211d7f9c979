"""Reduce a command's output to what decides which files it showed: its echoes, its errors, and how much else."""

import re

from frozen.events import Output

_MOST_ERRORS, _MOST_ECHOES, _LONGEST_LINE = 50, 400, 1000
_LONGEST_SEARCHED = 100_000

_PREVIEW = re.compile(r"\s*<persisted-output>\n(.{0,2000}?)\nPreview \([^)\n]*\):\n", re.DOTALL)
_SAVED_TO = re.compile(r"[Ss]aved to: (.+)")
_CUT = re.compile(
    r"…\d+ (?:tokens|chars) truncated…|\.\.\. \[\d+ (?:lines|characters) truncated\] \.\.\."
    r"|\[\.\.\. omitted \d+ of \d+ lines \.\.\.\]"
)
_CLIENTS_OWN = re.compile(
    r"\((?:\w+ completed with no output|[Nn]o (?:content|output))\)|Tool ran without output or errors"
    r"|Shell cwd was reset to .*|Command (?:running in background with ID|timed out after).*"
    r"|Total output lines: \d+|Warning: truncated output \(original token count: \d+\)"
    r"|<system-reminder>.*</system-reminder>"
)
_MISSING_FILE = (
    "No such file or directory",
    "Permission denied",
    "Is a directory",
    "Cannot find path",
    "cannot find the ",
    "No existe el ",
    "No se encuentra la ruta",
)
_SPEAKER = re.compile(r"(?:/\S*/)?([\w.()-]+) ?(?::\d+)?: \S|Try '(\w+) --help'|\[(\w+) error\]")
_SHELLS_AND_USAGE = frozenset({"bash", "zsh", "sh", "(eval)", "usage", "Usage", "fatal"})
_ECHO = re.compile(r"""\b(?:echo|printf|Write-Output|Write-Host)\s+((?:"[^"]*"|'[^']*'|[^;&|\n"'])+)""")
_NOT_LITERAL = re.compile(r"""\$\([^)]*\)?|\$\{[^}]*\}?|\$\w+|%-?\d*[sd]|\\[nt]|["'\\)]|^-[ne]+\s|\n""")
_FILE_HEADER = re.compile(r"==> .+ <==")
_LOOP_VARIABLE_ECHO = re.compile(r"""\becho\s+"?\$\{?\w+\}?"?\s*(?:[;&\n]|$)""")
_FRONT_MATTER = re.compile(r"--- *\r?\n([\w-]+:.*(?:\n(?:[\w-]+:| ).*)*)")
_SKILLS_FIELD = re.compile(r"^(?:name|description):", re.MULTILINE)
_NAME_FIELD = re.compile(r"""^name: *["']?([\w.:-]{1,100})["']?\s*$""", re.MULTILINE)
_BARE_PATH = re.compile(r"[\w./~-]+\.\w+")


def summarise(command: str, text: str) -> Output:
    """`text` is what the model was given, without the client's line about the exit status."""
    saved_to = None
    if preview := _PREVIEW.match(text):
        saved = _SAVED_TO.search(preview[1])
        saved_to = saved[1].strip() if saved else None
        stretches = [text[preview.end() :].partition("</persisted-output>")[0].rstrip().removesuffix("..."), ""]
    else:
        stretches = _CUT.split(text) if "truncated" in text or "omitted" in text else [text]
    lines = _Lines(command)
    for number, stretch in enumerate(stretches):
        if number:
            lines.parts.append(None)
        lines.take(stretch)
    skills = _skills_in(text) if "*" in command or "find " in command else ()
    return Output(tuple(lines.parts), tuple(lines.errors), saved_to, text.removesuffix("\n").count("\n") + 1, skills)


def _skills_in(text: str) -> tuple[str, ...]:
    names = (_NAME_FIELD.search(matter) for matter in _FRONT_MATTER.findall(text) if _SKILLS_FIELD.search(matter))
    return tuple(name[1] if name else "" for name in names)


class _Lines:
    """Sorts the lines of one command's output."""

    def __init__(self, command: str) -> None:
        self.parts: list[str | int | None] = []
        self.errors: list[str] = []
        self._command = command[:_LONGEST_SEARCHED]
        pieces = (piece.strip() for words in _ECHO.findall(self._command) for piece in _NOT_LITERAL.split(words))
        self._echoed = tuple(dict.fromkeys(filter(None, pieces)))[:_MOST_ECHOES]
        self._echoes_paths = _LOOP_VARIABLE_ECHO.search(self._command) is not None
        self._echoes_left = _MOST_ECHOES

    def take(self, text: str) -> None:
        other = 0
        may_be_missing = any(sign in text for sign in _MISSING_FILE)
        may_echo = bool(self._echoed) or self._echoes_paths or "==> " in text
        for line in map(str.strip, text.split("\n")):
            if not line or (line[0] in "(TSCW<" and _CLIENTS_OWN.fullmatch(line)):
                continue
            if len(line) > _LONGEST_LINE:
                other += len(line)
            elif may_echo and self._is_echo(line):
                self.parts += [other, line] if other else [line]
                other = 0
            elif (may_be_missing or ":" in line or "-help" in line) and self._is_error(line):
                self.errors.append(line)
            else:
                other += len(line)
        if other:
            self.parts.append(other)

    def _is_echo(self, line: str) -> bool:
        """A line that is the command's own words, around at most a file's name that a variable held."""
        if not self._echoes_left:
            return False
        rest = line
        if line.startswith(self._echoed) or line.endswith(self._echoed):
            for piece in sorted(self._echoed, key=len, reverse=True):
                rest = rest.replace(piece, " ")
        rest = rest.strip()
        named_file = (rest != line or self._echoes_paths) and _BARE_PATH.fullmatch(rest)
        is_echo = bool(not rest or named_file or _FILE_HEADER.fullmatch(line))
        self._echoes_left -= is_echo
        return is_echo

    def _is_error(self, line: str) -> bool:
        if len(self.errors) >= _MOST_ERRORS:
            return False
        if any(sign in line for sign in _MISSING_FILE):
            return True
        if not (match := _SPEAKER.match(line)):
            return False
        speaker = match[1] or match[2] or match[3]
        return speaker in _SHELLS_AND_USAGE or self._runs(speaker)

    def _runs(self, program: str) -> bool:
        """Whether the word stands in the command where a program's name would."""
        at = self._command.find(program)
        while at >= 0:
            before = self._command[max(at - 12, 0) : at].rstrip(" '\"")
            starts = not before or before.endswith((*";&|(\n", "bin/", "do", "then", "xargs", "sudo", "-c", "-lc"))
            if starts and self._command[at + len(program) : at + len(program) + 1] in ("", " "):
                return True
            at = self._command.find(program, at + 1)
        return False
