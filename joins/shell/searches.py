"""How many lines of each Markdown file a search printed. A search is no open, but it can show most of a note."""

import re
from collections import Counter

from joins.paths import normalise

_MARKDOWN = r"\.(?:md|mdx|mdc|markdown)"
# A match is printed as `path:text`, and a line of context as `path-text`.
_PRINTED_LINE = re.compile(rf"^((?:[A-Za-z]:)?[^\s:]{{1,500}}?{_MARKDOWN})[:-]", re.MULTILINE)
_IS_MARKDOWN = re.compile(rf"[^*?$]+{_MARKDOWN}")
_SEARCH = re.compile(r"""\b(?:grep|egrep|rg) ((?:"[^"]*+"|'[^']*+'|[^|;&\n"'>])*+)""")
_CHANGE_OF_FOLDER = re.compile(r"""\s*cd +["']?([^;&\n"']+?)["']? *(?:&&|;|\n)\s*""")
_HARMLESS_ENDING = re.compile(r"(?:>&1|> ?/dev/null)? *(?:\| *(?:head|tail)[^|;&\n]*)?(?:\|\| *true)?\s*")
_CONTEXT = re.compile(r"(?:\s-[a-zA-Z]*[ABC] ?|--(?:after-|before-)?context[= ])(\d{1,6})")
_NO_MATCH = re.compile(r"\s*(?:No (?:matches|files) found|\(\w+ completed with no output\)|\Z)")
_LONGEST_COMMAND = 10_000
_FINDS_FILES = re.compile(r"\b(?:[ef]?grep|rg|ag|ack|find|fd|findstr|Select-String|Get-ChildItem)\b")
_WITH_FOLDER = r"(?:[A-Za-z]:)?[\w.~@+-]*+[/\\][\w.][\w.~@+/\\ ()\[\]-]{0,400}+(?=:|\r?$)"
_FOUND_FILE = re.compile(rf"^(?:{_WITH_FOLDER}|[\w@+-]{{0,200}}+\.[\w.]{{1,30}}+(?=:))", re.MULTILINE)
_LINE_OF_CONTEXT = re.compile(r"\.\w+-[^/\\]*$")


def finds_files(command: str) -> bool:
    return _FINDS_FILES.search(command) is not None


def files_found(output: str) -> tuple[str, ...]:
    """The files that a search's output names, at the start of a line."""
    return tuple(path for path in dict.fromkeys(_FOUND_FILE.findall(output)) if not _LINE_OF_CONTEXT.search(path))


def searched_by_tool(path: str | None, context: int, output: str, cwd: str | None) -> dict[str, int]:
    """For a client's own search tool. `path` is the file or folder, and `context` the lines asked for around a match.

    A search of one file prints no names. Where it printed less context than was asked for, it reached the file's end,
    so the lines that were asked for count.
    """
    if path and _IS_MARKDOWN.fullmatch(path) and not _NO_MATCH.match(output):
        return _several_lines({normalise(path, cwd): max(output.strip().count("\n") + 1, context)})
    return _named_in(output, cwd)


def searched_by_command(command: str, output: str, cwd: str | None) -> dict[str, int]:
    """For a shell command that runs `grep` or `rg`."""
    if "grep " not in command and "rg " not in command:
        return {}
    command = command[:_LONGEST_COMMAND]
    if moved := _CHANGE_OF_FOLDER.match(command):
        command, cwd = command[moved.end() :], normalise(moved[1], cwd)
    lines = _named_in(output, cwd) if _SEARCH.search(command) else {}
    search = _SEARCH.match(command.lstrip())
    # Among other commands, the lines of output that came from a search of one file cannot be told apart.
    if lines or search is None or not _HARMLESS_ENDING.fullmatch(search.string, search.end()):
        return lines
    words = search[1].removesuffix(" 2").split()
    context = max(map(int, _CONTEXT.findall(search[0])), default=0)
    files = [word.strip("\"'") for word in words if _IS_MARKDOWN.fullmatch(word.strip("\"'"))]
    is_one_file = len(files) == 1 and words[-1].strip("\"'") == files[0] and "No such file" not in output
    return searched_by_tool(files[0], context, output, cwd) if is_one_file else {}


def _named_in(output: str, cwd: str | None) -> dict[str, int]:
    if ".md" not in output and ".markdown" not in output:
        return {}
    return _several_lines(Counter(normalise(path, cwd) for path in _PRINTED_LINE.findall(output)))


def _several_lines(lines: dict[str, int]) -> dict[str, int]:
    """One line may be only a count of matches, and is never much of a note."""
    return {path: count for path, count in lines.items() if count > 1}
