"""Whether a tool call may change something. The gate nudges with this; it is no sandbox."""

import re
import shlex

SHELLS = ("Bash", "PowerShell")

_EDITORS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_CHANGING_VERB = re.compile(
    r"(?:^|[_-])(?:add|append|create|delete|edit|insert|merge|move|push|remove|rename|send|set|update|upload|write)"
    r"(?![a-z])"
)
_READER_NAMES = """
: [ [[ ack ag awk base64 basename bat cat cd cksum cmp column comm cut date df diff dir dirname du echo egrep exit
false fd fgrep file find fmt fold gawk grep head hexdump iconv id jq less ls md5sum more nl od paste popd printenv
printf ps pushd pwd read readlink realpath rev rg sed seq sha1sum sha256sum shasum sleep sort stat strings tac tail
test tr tree true type uname uniq wc whereis which whoami xxd yq zcat zgrep for done fi
findstr gc gci gi sls select where measure resolve-path join-path split-path set-location test-path out-string
out-host out-null write-host write-output select-object select-string sort-object where-object measure-object
format-list format-table convertfrom-json
"""
_GIT_READER_NAMES = "blame cat-file describe diff grep log ls-files ls-tree rev-list rev-parse shortlog show status"
_READERS = frozenset(_READER_NAMES.split())
_GIT_LISTINGS = re.compile(r"(?:branch|tag|remote)(?: (?:-[alrv]+|--list|--all|--show-current))*|\w+ list|reflog")
_PREFIXES = ("!", "{", "}", "if", "then", "elif", "else", "while", "do", "time", "env", "command", "xargs")
_WRITING_OPTIONS = {
    "sed": r"-[A-Za-z]*i.*|--in-place.*",
    "awk": r"inplace",
    "gawk": r"inplace",
    "yq": r"-i|--inplace",
    "sort": r"-[A-Za-z]*o.*|--output.*",
    "iconv": r"-o.*|--output.*",
    "find": r"-delete|-fprint.*|-fls",
}
_ASSIGNMENT = re.compile(r"\w+=")
_SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*) | (?P<redirect>[\d&*]?>[>|&]?|<+) | (?P<separator>[;|&()\n])
    | (?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;|&()<>])+""",
    re.VERBOSE | re.DOTALL,
)
_NOWHERE = ("/dev/null", "/dev/stdout", "/dev/stderr", "$null", "nul")


def changes_things(tool: str, command: str) -> bool:
    if tool in SHELLS:
        return not _only_reads(command.replace("\\", "/") if tool == "PowerShell" else command.replace("\\\n", ""))
    if tool.startswith("mcp__"):
        return bool(_CHANGING_VERB.search(tool.rpartition("__")[2]))
    return tool in _EDITORS


def _only_reads(command: str) -> bool:
    inner = [found[1] or found[2] or "" for found in _SUBSTITUTION.finditer(re.sub("'[^']*'", "", command))]
    commands: list[list[str]] = [[]]
    redirect = ""
    for token in _TOKEN.finditer(_SUBSTITUTION.sub("_", command)):
        if token["separator"]:
            commands.append([])
        elif token["redirect"]:
            redirect = token[0]
        elif not token["comment"]:
            word = _unquoted(token[0])
            if ">" in redirect and word.lower() not in _NOWHERE and not (redirect.endswith("&") and word.isdigit()):
                return False
            if not redirect:
                commands[-1].append(word)
            redirect = ""
    return all(map(_is_reader, commands)) and all(map(_only_reads, inner))


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word


def _is_reader(words: list[str]) -> bool:
    while words and (words[0] in _PREFIXES or _ASSIGNMENT.match(words[0]) or words[0].startswith("-")):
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
