"""Follows a PowerShell command, to see what reaches the output."""

import re
from collections.abc import Iterator

from joins.shell import marks
from joins.shell.cmdlets import Argument, run_cmdlet
from joins.shell.powershell_tokens import PowerShellWord, Token, TokenGroup, tokenise
from joins.shell.state import Shell, Stream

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
