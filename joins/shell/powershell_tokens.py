"""PowerShell's tokens, nested by their brackets."""

import re

from frozen.records import Record
from joins.shell.state import GiveUp, Shell

_BLANK = re.compile(r"(?:[^\S\n]++|`\r?\n|<#.*?(?:#>|\Z)|#[^\n]*+)*+", re.DOTALL)
_OPERATOR = re.compile(r"&&|\|\||[1-6*]?>&[12]|[1-6*]?>>?|[;\n|,&<]|[-+]?=")
_OPENING = re.compile(r"[$@]?\(|@?\{")
_HERE_STRING = re.compile(r"""@(['"])\r?\n(.*?)(?:\n\1@|\Z)""", re.DOTALL)
_ASSIGNED = re.compile(r"\$[\w:]++(?=[-+]?=)")
_PIECE = re.compile(
    r"""'((?:[^']++|'')*+)'|"((?:[^"`]++|""|`.)*+)"|((?:\$\{[^{}]*+\}|`[^\r\n]|[^\s;|&(){},"'<>`])++)""", re.DOTALL
)


class Piece(Record, frozen=True):
    text: str
    expands: bool


class PowerShellWord(Record, frozen=True):
    pieces: tuple[Piece, ...]
    bare: str
    """Its text in lower case if it begins outside quotes, as a command or a parameter does."""


class TokenGroup(Record, frozen=True):
    tokens: list["Token"]
    block: bool
    """In braces, and so not run where it stands."""


Token = PowerShellWord | TokenGroup | str
"""A plain string is an operator."""


def tokenise(script: str, shell: Shell) -> list[Token]:
    levels: list[list[Token]] = [[]]
    position = 0
    while (blank := _BLANK.match(script, position)) and (position := blank.end()) < len(script):
        shell.step()
        tokens = levels[-1]
        if found := _HERE_STRING.match(script, position):
            tokens.append(PowerShellWord((Piece(found[2], expands=False),), ""))
        elif found := _OPENING.match(script, position):
            levels.append([])
            tokens.append(TokenGroup(levels[-1], block=found[0].endswith("{")))
        elif found := _OPERATOR.match(script, position):
            tokens.append(found[0])
        elif found := _ASSIGNED.match(script, position):
            tokens.append(PowerShellWord((Piece(found[0], expands=True),), found[0].lower()))
        elif script[position] in ")}" and len(levels) > 1:
            levels.pop()
            position += 1
        else:
            word, position = _word(script, position, shell)
            tokens.append(word)
        position = found.end() if found else position
    # PowerShell runs nothing of a script that does not parse.
    if len(levels) > 1:
        raise GiveUp
    return levels[0]


def _word(script: str, position: int, shell: Shell) -> tuple[PowerShellWord, int]:
    pieces: list[Piece] = []
    bare = ""
    while found := _PIECE.match(script, position):
        shell.step()
        single, double, unquoted = found.groups()
        if single is not None:
            pieces.append(Piece(single.replace("''", "'"), expands=False))
        else:
            bare = unquoted.lower() if unquoted and not pieces else bare
            pieces.append(Piece(unquoted or double.replace('""', '"'), expands=True))
        position = found.end()
    if not pieces:
        raise GiveUp
    return PowerShellWord(tuple(pieces), bare), position
