"""Follows a command line of Windows' cmd.exe."""

import re

from joins.shell import marks
from joins.shell.launchers import launch
from joins.shell.state import Shell, Stream

_TOKEN = re.compile(r"""(&&|\|\||[&|\n]|[0-9]?>&[0-9]|[0-9]?>>?|<)|((?:"[^"\n]*+"?|\^.|[^\s&|<>"^])++)""")
_VARIABLE = re.compile(r"%(\w+)%")


def run_cmd(script: str, shell: Shell, out: Stream) -> None:
    words: list[str] = []
    stdin: Stream = []
    joiner, redirection, diverted = "&", "", False
    for token in _TOKEN.finditer(f"{script}\n"):
        shell.step()
        operator, word = token.groups()
        if word and redirection:
            stdin = shell.read(_expand(word, shell)) if redirection == "<" else stdin
            redirection = ""
        elif word:
            words.append(_expand(word, shell))
        elif "<" in operator or ">" in operator:
            redirection = "" if "&" in operator else operator
            diverted |= redirection.removeprefix("1").startswith(">")
        else:
            written: Stream = []
            if words and (joiner not in ("&&", "||") or shell.failed == (joiner == "||")):
                _command(words, stdin, shell, [] if diverted else written)
            stdin = written if operator == "|" else []
            out += [] if operator == "|" else written
            words, joiner, diverted = [], joiner if operator == "|" else operator, False


def _expand(word: str, shell: Shell) -> str:
    known = {"USERPROFILE": "~", "CD": shell.cwd or marks.UNKNOWN}
    shell.step(word.count("%"))
    text = _VARIABLE.sub(lambda variable: known.get(variable[1].upper(), marks.UNKNOWN), word)
    return re.sub(r'"|\^(.)', lambda escaped: escaped[1] or "", text).translate(marks.WILDCARDS)


def _command(words: list[str], stdin: Stream, shell: Shell, out: Stream) -> None:
    name, *rest = words
    shell.failed = False
    match name.lower().removeprefix("@"):
        case "type":
            for file in rest:
                out += [] if file.lower() == "nul" else shell.read(file)
        case "cd" | "chdir" | "pushd":
            if folder := " ".join(word for word in rest if word.lower() != "/d"):
                shell.change_folder(folder)
        case "popd":
            shell.go_back()
        case "find":
            pass  # Here it searches text, as grep does.
        case _:
            launch(words, stdin, shell, out)
