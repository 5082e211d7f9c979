"""Whether a tool call may change something. The gate nudges with this; it is no sandbox.

It loads the census's shell parsers, so the hook imports it only while a gate is shut.
"""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import astuple

from joins.shell import bash_scanner, marks
from joins.shell.bash_parser import Parser
from joins.shell.powershell import PowerShellWord, Token, TokenGroup, tokenise
from joins.shell.state import GiveUp, Shell
from joins.tools import EDITORS, SHELLS

_CHANGING_VERB = re.compile(
    r"(?:^|[_-])(?:add|append|create|delete|edit|insert|merge|move|push|remove|rename|send|set|update|upload|write)"
    r"(?![a-z])"
)


def changes_things(tool: str, command: str) -> bool:
    if tool in SHELLS:
        return not only_reads(command, powershell=tool == "PowerShell")
    if tool.startswith("mcp__"):
        return bool(_CHANGING_VERB.search(tool.rpartition("__")[2]))
    return tool in EDITORS


_READER_NAMES = """
: [ ack ag awk base64 basename bat cat cd cksum cmp column comm cut date df diff dir dirname du echo egrep exit
false fd fgrep file find fmt fold gawk grep head hexdump iconv id jq less ls md5sum more nl od paste popd printenv
printf ps pushd pwd read readlink realpath rev rg sed seq sha1sum sha256sum shasum sleep sort stat strings tac tail
test tr tree true type uname uniq wc whereis which whoami xxd yq zcat zgrep
findstr gc gci gi sls select where measure resolve-path join-path split-path set-location test-path out-string
out-host out-null write-host write-output select-object select-string sort-object where-object measure-object
format-list format-table convertfrom-json
"""
_GIT_READER_NAMES = "blame cat-file describe diff grep log ls-files ls-tree rev-list rev-parse shortlog show status"
_READERS = frozenset(_READER_NAMES.split())
_GIT_LISTINGS = re.compile(r"(?:branch|tag|remote)(?: (?:-[alrv]+|--list|--all|--show-current))*|\w+ list|reflog")
_PREFIXES = ("env", "command", "xargs")
_WRITING_OPTIONS = {
    "sed": r"-[A-Za-z]*i.*|--in-place.*",
    "awk": r"inplace",
    "gawk": r"inplace",
    "yq": r"-i|--inplace",
    "sort": r"-[A-Za-z]*o.*|--output.*",
    "iconv": r"-o.*|--output.*",
    "find": r"-delete|-fprint.*|-fls",
}
_NOWHERE = ("/dev/null", "/dev/stdout", "/dev/stderr", "$null", "nul")
_POWERSHELL_SEPARATORS = (";", "\n", "|", "&&", "||", "&", "=", "+=")
_POWERSHELL_KEYWORDS = ("if", "elseif", "else", "foreach", "foreach-object", "%", "?", "try", "catch")


def only_reads(command: str, *, powershell: bool) -> bool:
    """False also for a command that cannot be parsed."""
    shell, command = Shell(None, (), lambda *_: None), marks.unmarked(command)
    try:
        if powershell:
            return _powershell_only_reads(tokenise(command, shell))
        return all(map(_is_harmless, _parts(tuple(Parser(command, shell).statements()))))
    except (GiveUp, RecursionError):
        return False


def _parts(tree: object) -> Iterator[object]:
    """Every node of a Bash tree, those inside substitutions included."""
    yield tree
    for part in astuple(tree) if isinstance(tree, Struct) else tree if isinstance(tree, tuple) else ():
        yield from _parts(part)


def _is_harmless(part: object) -> bool:
    if isinstance(part, bash_scanner.Command):
        # The parser gives an empty command for what it passes over, such as arithmetic.
        return bool(part.words or part.assignments) and _is_reader(list(map(_text, part.words)))
    if isinstance(part, bash_scanner.Redirection) and ">" in part.operator:
        target = _text(part.target)
        return target.lower() in _NOWHERE or (part.operator == ">&" and (target.isdigit() or target == "-"))
    return True


def _text(word: bash_scanner.Word) -> str:
    return "".join(marks.literal(part) if isinstance(part, str) else marks.UNKNOWN for part in word)


def _powershell_only_reads(tokens: list[Token]) -> bool:
    commands: list[list[str]] = [[]]
    redirected = False
    for token in tokens:
        if isinstance(token, TokenGroup):
            if not _powershell_only_reads(token.tokens):
                return False
        elif isinstance(token, PowerShellWord):
            text = "".join(piece.text for piece in token.pieces)
            if redirected and text.lower() not in _NOWHERE:
                return False
            commands[-1].append(text.replace("\\", "/"))
        elif token in _POWERSHELL_SEPARATORS:
            commands.append(["command"] if token == "&" else [])
        redirected = isinstance(token, str) and token.endswith(">")
    return all(_is_expression(words[0]) or _is_reader(words) for words in commands if words)


def _is_expression(first_word: str) -> bool:
    """A PowerShell statement that starts with a variable or a keyword runs no program itself."""
    return first_word.startswith("$") or first_word.lower() in _POWERSHELL_KEYWORDS


def _is_reader(words: list[str]) -> bool:
    while words and (words[0] in _PREFIXES or re.match(r"\w+=", words[0]) or words[0].startswith("-")):
        words = words[1:]
    if not words:
        return True
    program, arguments = words[0].rpartition("/")[2].lower().removesuffix(".exe"), words[1:]
    if program == "git":
        while arguments and arguments[0].startswith("-"):
            arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
        return (
            not arguments
            or arguments[0] in _GIT_READER_NAMES.split()
            or bool(_GIT_LISTINGS.fullmatch(" ".join(arguments)))
        )
    for at, argument in enumerate(arguments):
        if program in _WRITING_OPTIONS and re.fullmatch(_WRITING_OPTIONS[program], argument):
            return False
        runs = argument in {"find": ("-exec", "-execdir", "-ok"), "fd": ("-x", "-X", "--exec")}.get(program, ())
        if runs and not _is_reader(arguments[at + 1 :]):
            return False
    return program in _READERS or program.startswith("get-")
