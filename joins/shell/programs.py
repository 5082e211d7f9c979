"""What each Unix program writes, given its arguments and its input."""

import re

from frozen.records import Record
from joins.paths import Glob
from joins.shell import marks
from joins.shell.state import Shell, Stream


class Arguments(Record, frozen=True):
    options: list[tuple[str, str]]
    """Names without their dashes, each with its value or an empty string."""
    operands: list[str]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [marks.literal(value) for name, value in self.options if name in wanted]


def sort_arguments(words: list[str], valued: str = "", *, options_first: bool = False) -> Arguments:
    """`valued` lists the options that take a value. With `options_first`, the first operand ends the options."""
    takes_value = valued.split()
    options = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            options.append((name, next(rest, "") if name in takes_value and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:50], 2):
                if letter in takes_value:
                    options.append((letter, word[end:] or next(rest, "")))
                    break
                options.append((letter, ""))
        else:
            operands.append(word)
            if options_first:
                operands += rest
    return Arguments(options, operands)


READERS = {
    "cat": "",
    "tac": "s separator",
    "nl": "b d f h i l n s v w body-numbering number-format number-separator number-width starting-line-number",
    "head": "n c lines bytes",
    "tail": "n c s lines bytes pid sleep-interval",
    "less": "b h j k o O p P t T x y z",
    "more": "n",
    "bat": "l r H m language line-range highlight-line map-syntax style theme color paging pager tabs wrap file-name",
    "fold": "w width",
    "fmt": "w p g width prefix goal",
    "expand": "t tabs",
    "column": "s c o N separator output-width output-separator",
    "cut": "b c d f bytes characters delimiter fields",
    "iconv": "f t o from-code to-code output",
}
"""Programs that print the files that they are given, each with its options that take a value."""

CONVERTERS = {
    "glow": "s w style width",
    "mdcat": "",
    "pandoc": "f t r w o from to output wrap columns",
    "strings": "n t e",
}
"""Programs that print a file's text in another layout."""

_BRIEF = frozenset({"basename", "date", "dirname", "export", "ls", "mkdir", "sleep", "stat", "true", "uname", "wc"})
"""Programs that print little, and that say so when they fail."""
_BRIEF_GIT = frozenset({"branch", "remote", "rev-parse", "status"})
_FILTERS = frozenset({"tee", "tr", "sort", "uniq", "dos2unix"})
_GREP_VALUED = "e f m A B C g t T regexp file max-count context include exclude glob type"
_GREP_SILENT = "c l L q v o f F x w count files-with-matches files-without-match quiet invert-match only-matching"
_EVERY_LINE = ("", "^", ".", ".*", "^.*$", "$")

_REGEX = r"/(?:[^/\\]++|\\.)*+/I?"
_LINE = r"(?:[0-9]++(?:~[0-9]++)?|\$|\x00)"
_SED_PRINT = re.compile(
    rf"(?:^|[;\n])\s{{0,20}}+(?:{_LINE}|(?:{_LINE}|{_REGEX})\s*+,\s*+(?:[+~]?{_LINE}|{_REGEX}))?\s*+!?"
    r"\s*+(?:\{[^{}]{0,200}?(?<=[{;\s!}]))?[pl]\s*+(?:[;}\n]|$)"
)
_AWK_CONDITION = re.compile(rf"(?:F?NR|NF|[0-9\s<>=!&|(),\x00]|{_REGEX}\s*+,\s*+{_REGEX})*+")
_AWK_PRINT = re.compile(r"\{\s*+(?:print\s*+[;}]|printf?\b[^{}]*\$0)")
_LONGEST_SCRIPT = 2000
_FORMAT = re.compile(r"%[-\d.]*[a-z]|\\[nt]")
_LINE_LIMIT = re.compile(r"(?:-(?:n ?)?([0-9]{1,9}))?")
_LISTING_OPTION = re.compile(r"-[1dtrS]+")
_TEMPORARY = "/tmp/tmp.XXXXXXXXXX"
"""Stands for a name that `mktemp` made up, which is no note's."""
_NO_REVISION = re.compile(r"fatal: (?:invalid object name|not a git repository)", re.IGNORECASE)


def output(program: str, words: list[str], stdin: Stream, shell: Shell) -> Stream:
    if program in READERS:
        arguments = sort_arguments(words, READERS[program])
        if _prints_nothing(program, arguments):
            return []
        files = [word for word in arguments.operands if not word.startswith("+")]
        if program in ("head", "tail") and not files:
            return _trimmed(program, words, stdin, shell)
        return stdin if program == "cat" and not files else _text_of(files, stdin, shell)
    if program in CONVERTERS:
        arguments = sort_arguments(words, CONVERTERS[program])
        return [] if arguments.has("o output help version") else _text_of(arguments.operands, stdin, shell)
    if program in _FILTERS:
        return stdin if program == "sort" and not words else _text_of([], stdin, shell)
    if program in ("jq", "yq"):
        shell.fallible_steps += 1
        arguments = sort_arguments(words, "indent arg argjson")
        whole = arguments.operands[:1] in ([], ["."]) and not arguments.has("n i f null-input inplace from-file")
        return _text_of(arguments.operands[1:], stdin, shell) if whole else [marks.UNKNOWN]
    match program:
        case "sed":
            return _sed(sort_arguments(words, "e f l expression file line-length"), stdin, shell)
        case "awk":
            return _awk(sort_arguments(words, "F v f i"), stdin, shell)
        case "grep" | "rg":
            shell.fallible_steps += 1  # It fails in silence where nothing matches.
            return _grep(sort_arguments(words, _GREP_VALUED), stdin, shell)
        case "git":
            return _git(sort_arguments(words, "C c git-dir work-tree", options_first=True), shell)
        case "echo":
            return [word for word in words if word not in ("-n", "-e")]
        case "printf" if words[:1] != ["-v"]:
            return words[1:] if words[:1] in (["%s\\n"], ["%s"]) else _printf(words)
        case "mktemp":
            return [_TEMPORARY]
        case "pwd" if shell.cwd:
            return [shell.cwd]
        case "ls" if any(map(marks.is_pattern, words)) and all(map(_only_lists, words)):
            return [word for word in words if marks.is_pattern(word)]
    if program not in _BRIEF:
        shell.fallible_steps += 1
        return [marks.UNKNOWN]
    if [word for word in words if shell.is_missing(word)]:
        shell.fail()
    return [marks.BRIEF]


def _only_lists(word: str) -> bool:
    return marks.is_pattern(word) or _LISTING_OPTION.fullmatch(word) is not None


def _printf(words: list[str]) -> Stream:
    """Its format's own words are a landmark in the output, but no longer a list of names."""
    if texts := marks.contents(words):
        return texts
    literal = max(_FORMAT.split(words[0]), key=len) if words else ""
    return [literal] if literal.strip() and "/" not in literal else [marks.BRIEF]


def _trimmed(program: str, words: list[str], stdin: Stream, shell: Shell) -> Stream:
    """`head` or `tail` in a pipe. Unless the output is under its limit, only the nearest file surely got through."""
    shell.step(len(stdin))
    texts, limit = marks.contents(stdin), _LINE_LIMIT.fullmatch(" ".join(words))
    if shell.lines_printed and not (limit and shell.lines_printed < int(limit[1] or 10)):
        nearest = texts[:1] if program == "head" else texts[-1:]
        sure = {text for text in nearest if not isinstance(shell.reading(text).path, Glob)}
        shell.doubt([text for text in texts if text not in sure])
    return texts or marks.some_of(stdin) or [marks.BRIEF]


def _git(arguments: Arguments, shell: Shell) -> Stream:
    """`git show REVISION:PATH` prints a file. Its path starts at the repository's top, which is taken to be here."""
    action, *words = arguments.operands or [""]
    prints = action == "show" or (action == "cat-file" and words[:1] in (["-p"], ["blob"]))
    blobs = [word.rpartition(":")[2] for word in sort_arguments(words, "format pretty").operands if ":" in word]
    if not (prints and blobs):
        shell.fallible_steps += action not in _BRIEF_GIT
        return [marks.BRIEF if action in _BRIEF_GIT else marks.UNKNOWN]
    with shell.subshell():
        for folder in arguments.values("C"):
            shell.change_folder(folder)
        if any(_NO_REVISION.search(line) for line in shell.errors.lines):
            shell.fail()
            return []
        return _text_of(blobs, [], shell)


def _text_of(files: list[str], stdin: Stream, shell: Shell) -> Stream:
    """A reader may drop some of its input, so a list of names is only partly known after it."""
    text: Stream = []
    for file in files or ["-"]:
        if file in ("-", "/dev/stdin"):
            shell.step(len(stdin))
            text += marks.contents(stdin) or marks.some_of(stdin)
        else:
            text += marks.contents([file]) if file.startswith("<(") else shell.read(file)
    return text or [marks.UNKNOWN]


def _prints_nothing(program: str, arguments: Arguments) -> bool:
    if program in ("head", "tail") and ("0" in arguments.values("n c lines bytes") or arguments.options == [("0", "")]):
        return True
    return arguments.has("help version") or (program == "iconv" and arguments.has("o output"))


def _sed(arguments: Arguments, stdin: Stream, shell: Shell) -> Stream:
    scripts, files = arguments.values("e expression"), arguments.operands
    if not scripts and not arguments.has("f file"):
        scripts, files = [marks.literal(word) for word in files[:1]], files[1:]
    script = "\n".join(scripts)[:_LONGEST_SCRIPT]
    if arguments.has("i I in-place f file help version"):
        return []
    # `sed -n /word/p` and `sed '/word/!d'` are searches.
    if arguments.has("n quiet silent"):
        shows = _SED_PRINT.search(script) is not None
    else:
        shows = not re.fullmatch(rf"\s*+(?:{_REGEX}\s*+!\s*+)?d\s*+", script)
    return _text_of(files, stdin, shell) if shows else [marks.UNKNOWN]


def _awk(arguments: Arguments, stdin: Stream, shell: Shell) -> Stream:
    """Only a program that prints whole lines, chosen by their position."""
    if not arguments.operands or arguments.has("f i"):
        return [marks.UNKNOWN]
    script, *files = arguments.operands
    condition, brace, action = marks.literal(script)[:_LONGEST_SCRIPT].partition("{")
    prints = _AWK_PRINT.match(brace + action) and ">" not in action if brace else condition.strip() not in ("", "0")
    if prints and _AWK_CONDITION.fullmatch(condition):
        return _text_of([file for file in files if "=" not in file], stdin, shell)
    return [marks.UNKNOWN]


def _grep(arguments: Arguments, stdin: Stream, shell: Shell) -> Stream:
    """A search is no open, but `grep -n '' file` is a way to print a file with line numbers."""
    patterns, files = arguments.values("e regexp"), arguments.operands
    if not patterns:
        patterns, files = [marks.literal(word) for word in files[:1]], files[1:]
    if any(pattern in _EVERY_LINE for pattern in patterns) and not arguments.has(f"{_GREP_SILENT} files"):
        return _text_of(files, stdin, shell)
    if arguments.has("l L files-with-matches files-without-match") and files:
        below = f"/{marks.STAR * 2}/{marks.STAR}"
        return marks.some_of([file if marks.is_pattern(file) else file + below for file in files])
    return (not files and marks.some_of(stdin)) or [marks.UNKNOWN]


INTERPRETER = re.compile(r"python[\d.]*|py|node|bun|deno|ruby")
_LONGEST = 20_000
_NAME = r"""\(\s*r?(?P<quote>['"])(?P<path>[^'"\n]{1,1000})(?P=quote)"""
_PRINTS = r"(?:print|console\.log|stdout\.write|puts)"
_PRINTS_WHOLE_FILE = re.compile(
    rf"{_PRINTS}\s*\(?\s*(?:(?:pathlib\.)?Path|open|File\.read|(?:fs\.|require\(.{{4,9}}\)\.)?readFileSync){_NAME}"
    r"[^()\n]{0,60}\)(?:\.(?:read|read_text|toString)\([^()\n]{0,60}\))?(?:\[:\d+\])?\s*(?:[),;\n]|$)"
)
_READS = re.compile(r"\.read(?:_text|lines)?\(|readFile|\bin open\(")
_WRITES = re.compile(r"\.write_text\(|writeFile|(?<!stdout)\.write\(")
_PARSES = re.compile(r"(?i:json|yaml|toml\w*)\.(?:\w*loads?|parse)\b")
_FILE_NAME = re.compile(r"""['"]([^'"\s]{1,1000}\.[A-Za-z]\w{0,9})['"]""")


def script_output(words: list[str], stdin: Stream, shell: Shell) -> Stream:
    """A file that the code prints outright is shown. One that it reads, while printing something, may have been."""
    code = marks.literal("\n".join(word for word in (*words, *stdin) if not marks.CONTENT.search(word)))[:_LONGEST]
    if printed := [match["path"] for match in _PRINTS_WHOLE_FILE.finditer(code)]:
        return [text for path in printed for text in shell.read(path)]
    if re.search(_PRINTS, code) and _READS.search(code) and not (_WRITES.search(code) or _PARSES.search(code)):
        texts = [text for path in dict.fromkeys(_FILE_NAME.findall(code)) for text in shell.read(path)]
        return [*shell.doubt(texts), marks.UNKNOWN]
    return [marks.UNKNOWN]
