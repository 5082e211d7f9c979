"""Follows a PowerShell command, to see what reaches the output."""

import re
from collections.abc import Iterator

from frozen.records import Record
from joins.shell import marks
from joins.shell.launchers import launch
from joins.shell.state import GiveUp, Shell, ShellExit, Stream

Argument = str | list[str]
"""A parameter's name, with its dash; or a value, which may be a list."""

_SWITCHES = ("-raw", "-force", "-wait", "-recurse", "-file", "-name", "-passthru", "-nonewline", "-asbytestream")
_PASSING = frozenset(
    {"select-object", "select", "out-string", "out-host", "oh", "out-default", "tee-object", "tee", "sort-object"}
    | {"format-table", "ft", "format-list", "fl"}
)


def run_cmdlet(name: str, arguments: list[Argument], stdin: Stream, shell: Shell, out: Stream) -> None:
    named, unnamed = _bind(arguments)
    literal = _parameter(named, "-literalpath") or named.get("-lp", [])
    given = _parameter(named, "-path") or (unnamed[0] if unnamed else [])
    # Unlike a Unix shell, PowerShell leaves wildcards to the command, so quotes do not disarm them.
    paths = literal or [path.translate(marks.WILDCARDS) for path in given]
    match name.lower():
        case "get-content" | "gc" | "cat" | "type":
            if all(_parameter(named, limit) != ["0"] for limit in ("-totalcount", "-head", "-first", "-tail")):
                for path in paths or stdin:
                    out += shell.read(path)
        case "set-location" | "cd" | "sl" | "chdir" | "push-location" | "pushd":
            shell.change_folder(paths[0] if paths else marks.UNKNOWN)
        case "pop-location" | "popd":
            shell.go_back()
        case "get-location" | "pwd":
            out.append(shell.cwd or marks.UNKNOWN)
        case "write-output" | "echo" | "write" | "write-host":
            text = [value for values in (*named.values(), *unnamed) for value in values] or stdin
            (shell.screen if name.lower() == "write-host" else out).extend(text)
        case "join-path":
            parts = [_parameter(named, "-path"), _parameter(named, "-childpath"), *unnamed]
            out.append("/".join(part[0] for part in parts if part))
        case "resolve-path" | "get-item" | "gi":
            out += paths
        case "get-childitem" | "gci" | "ls" | "dir":
            out += _children(paths, named, unnamed)
        case "exit" | "return":
            raise ShellExit
        case passing if passing in _PASSING:
            out += marks.contents(stdin) or [marks.UNKNOWN]
        case _:
            launch(
                [name, *(word for item in arguments for word in ([item] if isinstance(item, str) else item))],
                stdin,
                shell,
                out,
            )


def _bind(arguments: list[Argument]) -> tuple[dict[str, list[str]], list[list[str]]]:
    named: dict[str, list[str]] = {}
    unnamed = []
    waiting = None
    for argument in arguments:
        if isinstance(argument, str):
            name, _, value = argument.partition(":")
            name = name.lower()
            named[name] = [value] if value else []
            waiting = None if value or _is_switch(name) else name
        elif waiting:
            named[waiting], waiting = argument, None
        else:
            unnamed.append(argument)
    return named, unnamed


def _is_switch(name: str) -> bool:
    return name in ("-r", "-verbose") or (len(name) > 2 and any(switch.startswith(name) for switch in _SWITCHES))


def _parameter(named: dict[str, list[str]], full_name: str) -> list[str]:
    """Any beginning of a parameter's name will do."""
    return next((values for name, values in named.items() if len(name) > 1 and full_name.startswith(name)), [])


def _children(paths: list[str], named: dict[str, list[str]], unnamed: list[list[str]]) -> Stream:
    if any(name.startswith(("-in", "-ex", "-d")) for name in named):
        return [marks.UNKNOWN]
    filters = named.get("-filter") or (unnamed[1] if len(unnamed) > 1 else [])
    if not filters:
        return [path if marks.is_pattern(path) else marks.UNKNOWN for path in paths]
    between = "**/" if any(name.startswith("-r") for name in named) else ""
    return [f"{path}/" + f"{between}{filters[0]}".translate(marks.WILDCARDS) for path in paths or ["."]]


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


_VARIABLE = re.compile(r"`(.)|\$\((\$[\w:]++)(?:\.FullName|\[[^\]]{0,99}\])?\)|\$\([^()]*+\)|(\$\{?[\w:]++\}?)", re.I)
_SAME_PATH = re.compile(r"(\$\w+)\.(?:fullname|path)", re.IGNORECASE)
_FILE_METHOD = re.compile(r"\[(?:system\.)?io\.file\]::read(?:alltext|alllines|lines)")
# What reduces a text to a number, a truth value or its matching lines.
_REDUCTION = re.compile(
    r"\.(?:count|length|contains|indexof|startswith|endswith|gettype)\b|^\[(?:void|bool|int|regex|(?:system\.)?io\.)"
    r"|^-[ci]?(?:not)?(?:match|like|contains|in|eq|ne|gt|ge|lt|le|is)$"
)
_NOT_RUN = ("function", "filter", "switch", "catch", "param", "class", "trap")


def run_powershell(script: str, shell: Shell, out: Stream) -> None:
    _statements(tokenise(script, shell), shell, out)


def _split(tokens: list[Token], operators: tuple[str, ...]) -> Iterator[tuple[str, list[Token]]]:
    """Runs of tokens, each with the operator before it. A line that ends in an operator goes on."""
    before = ""
    run: list[Token] = []
    for token in tokens:
        if token == "\n" and (not run or run[-1] in ("|", ",", "=")):
            continue
        if token in operators and isinstance(token, str):
            yield before, run
            before, run = token, []
        else:
            run.append(token)
    yield before, run


def _statements(tokens: list[Token], shell: Shell, out: Stream) -> None:
    shell.step(1 + len(tokens))
    settled = False
    with shell.nested():
        for operator, statement in _split(tokens, (";", "\n", "&&", "||")):
            if not statement or (operator in ("&&", "||") and shell.failed != (operator == "||")):
                continue
            shell.failed = False
            if _bare(statement[0]) in ("if", "elseif", "else"):
                settled = _branches(statement, settled, shell, out)
            else:
                _statement(statement, shell, out)


def _branches(tokens: list[Token], settled: bool, shell: Shell, out: Stream) -> bool:
    """Runs the first branch that does not need a file to be missing, and says whether one has run."""
    holds = True
    for token in tokens:
        if _bare(token) in ("if", "elseif", "else"):
            holds, settled = True, settled and _bare(token) != "if"
        elif isinstance(token, TokenGroup) and not token.block:
            holds = not _needs_missing_file(token.tokens) and not _searches(token.tokens, shell)
        elif isinstance(token, TokenGroup) and holds and not settled:
            _statements(token.tokens, shell, out)
            settled = True
    return settled


def _needs_missing_file(condition: list[Token]) -> bool:
    match condition:
        case [PowerShellWord(bare="!" | "-not"), TokenGroup(tokens=[PowerShellWord(bare="test-path"), *_])]:
            return True
    return False


def _searches(condition: list[Token], shell: Shell) -> bool:
    """A condition on a file's lines picks some of them, as grep does."""
    return _reduces(condition[1:]) and bool(marks.contents(_values(condition[0], shell)))


def _statement(tokens: list[Token], shell: Shell, out: Stream) -> None:
    match tokens:
        case [PowerShellWord(bare=name), "=" | "+=" as operator, *value]:
            values = list(shell.variables.get(name, [])) if operator == "+=" else []
            _statements(value, shell, values)
            shell.step(len(values))
            shell.variables[name] = values
        case [PowerShellWord(bare="foreach"), TokenGroup(tokens=[PowerShellWord(bare=name), _, *source]), *rest]:
            values = []
            _statements(source, shell, values)
            _for_each(name, values, rest, shell, out)
        case [PowerShellWord(bare="for" | "while" | "do" | "try" | "finally"), *rest]:
            _for_each("", [marks.UNKNOWN], [token for token in rest if _is_block(token)][:1], shell, out)
        case [first, *_] if _bare(first) not in _NOT_RUN:
            stream: Stream = []
            for _, stage in _split(tokens, ("|",)):
                stdin, stream = stream, []
                shell.step(len(stdin))
                _stage(stage, stdin, shell, stream)
            out += stream


def _for_each(name: str, values: list[str], tokens: list[Token], shell: Shell, out: Stream) -> None:
    for value in values:
        shell.step(len(tokens))
        shell.variables[name] = [value]
        for token in tokens:
            if isinstance(token, TokenGroup) and token.block:
                _statements(token.tokens, shell, out)


def _stage(tokens: list[Token], stdin: Stream, shell: Shell, out: Stream) -> None:
    kept: list[Token] = []
    rest = iter(tokens)
    for token in rest:
        if not isinstance(token, str) or ">" not in token:
            kept.append(token)
        elif "&" not in token:
            next(rest, None)
            out = [] if token[0] in ">1*" else out
    match kept:
        case ["&" | PowerShellWord(bare="."), TokenGroup(block=True), *_]:
            _for_each("", [marks.UNKNOWN], kept, shell, out)
        case ["&", PowerShellWord() as program, *arguments]:
            run_cmdlet("".join(_values(program, shell)), _arguments(arguments, shell), stdin, shell, out)
        case [PowerShellWord(bare="foreach-object" | "foreach" | "%"), *blocks]:
            _for_each("$_", stdin, blocks, shell, out)
        case [PowerShellWord(bare=method), TokenGroup(tokens=arguments), *after] if _FILE_METHOD.fullmatch(method):
            paths: Stream = []
            _statements(arguments, shell, paths)
            out += shell.read(paths[0]) if paths and not _reduces(after) else []
        case [PowerShellWord(bare=name), *arguments] if name and name[0] not in "$[-0123456789":
            run_cmdlet(name, _arguments(arguments, shell), stdin, shell, out)
        case _:
            out += _expression(kept, shell)


def _expression(tokens: list[Token], shell: Shell) -> Stream:
    values = [value for token in tokens if not _is_block(token) for value in _values(token, shell)]
    if _reduces(tokens):
        return [marks.UNKNOWN]
    if len(tokens) == 1 or all(token == "," for token in tokens[1::2]):
        return values
    # An operator's result is unknown as a path, but still holds whatever text went into it.
    return marks.contents(values) or [marks.UNKNOWN]


def _reduces(tokens: list[Token]) -> bool:
    return any(_REDUCTION.search(_bare(token)) for token in tokens)


def _arguments(tokens: list[Token], shell: Shell) -> list[Argument]:
    arguments: list[Argument] = []
    for index, token in enumerate(tokens):
        bare, before = _bare(token), tokens[index - 1] if index else None
        if isinstance(token, str) or (isinstance(before, TokenGroup) and bare.startswith(".") and bare[1:].isalpha()):
            if _REDUCTION.search(bare):
                arguments[-1] = [marks.UNKNOWN]
        elif bare.startswith("-"):
            arguments.append("".join(_values(token, shell)))
        elif before == "," and arguments and isinstance(arguments[-1], list):
            arguments[-1] += _values(token, shell)
        else:
            arguments.append([marks.UNKNOWN] if _is_block(token) else list(_values(token, shell)))
    return arguments


def _values(token: Token, shell: Shell) -> Stream:
    values: Stream = []
    if isinstance(token, TokenGroup):
        _statements(token.tokens, shell, values)
    elif isinstance(token, PowerShellWord):
        same = _SAME_PATH.fullmatch(token.bare)
        if (name := same[1] if same else token.bare) in shell.variables and name and len(token.pieces) == 1:
            values = shell.variables[name]
        elif token.bare.startswith("$") and re.search(r"^\$\w+\.(?:count|length)$", token.bare):
            values = [marks.UNKNOWN]
        else:
            values = ["".join(_expand(piece.text, shell) if piece.expands else piece.text for piece in token.pieces)]
    shell.step(len(values) + sum(map(len, values)) // 200)
    return values


def _expand(text: str, shell: Shell) -> str:
    known = {"$home": "~", "$env:home": "~", "$env:userprofile": "~", "$pwd": shell.cwd or marks.UNKNOWN}

    def value(found: re.Match[str]) -> str:
        name = re.sub("[{}]", "", found[2] or found[3] or "$").lower()
        values = shell.variables.get(name, [known.get(name, marks.UNKNOWN)])
        shell.step(1 + len(values) + sum(map(len, values)) // 200)
        return found[1] or " ".join(values)

    return _VARIABLE.sub(value, text)


def _bare(token: Token) -> str:
    return token.bare if isinstance(token, PowerShellWord) else ""


def _is_block(token: Token) -> bool:
    return isinstance(token, TokenGroup) and token.block
