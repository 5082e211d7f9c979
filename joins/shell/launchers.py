"""Programs that run other programs: `sudo`, `xargs`, `find -exec` and the shells themselves."""

import base64
import re
from itertools import takewhile

from joins.shell import marks
from joins.shell.programs import INTERPRETER, output, script_output, sort_arguments
from joins.shell.state import Shell, ShellStep, Stream

ALIASES = {"batcat": "bat", "gsed": "sed", "gawk": "awk", "mawk": "awk", "ghead": "head", "gtail": "tail"}
_WRAPPERS = {
    "sudo": "u g h p C user group",
    "env": "u C unset chdir",
    "timeout": "s k signal kill-after",
    "nice": "n",
    "stdbuf": "i o e",
    "wsl": "d u distribution user",
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "busybox"), ""),
}
POSIX_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
LAUNCHERS = frozenset({*_WRAPPERS, "powershell", "pwsh", "cmd", "xargs", "find"})
_POWERSHELL_VALUED = re.compile(r"-(?:ex\w*|ep|w(?:indowstyle)?|(?:input|output)format|version|psconsolefile)")
_SETTING = re.compile(r"\w+=")


def launch(words: list[str], stdin: Stream, shell: Shell, out: Stream) -> None:
    if not words:
        return
    shell.step(len(words) + len(stdin) + sum(map(len, (*words, *stdin))) // 200)
    shell.ran.append(ShellStep(words, shell.cwd))
    program, rest = program_name(words[0]), words[1:]
    with shell.nested():
        if shell.errors.refused(program, rest):
            shell.fail()
        elif program in _WRAPPERS:
            _wrapped(program, rest, stdin, shell, out)
        elif program in POSIX_SHELLS:
            _posix_shell(rest, stdin, shell, out)
        elif program in ("powershell", "pwsh"):
            _powershell(rest, shell, out)
        elif program == "cmd":
            _cmd(rest, shell, out)
        elif program == "xargs":
            _xargs(rest, stdin, shell, out)
        elif program == "find":
            _find(rest, shell, out)
        elif INTERPRETER.fullmatch(program) and rest[:2] == ["-m", "json.tool"]:
            out += output("jq", [".", *rest[2:]], stdin, shell)
        elif INTERPRETER.fullmatch(program):
            out += script_output(rest, stdin, shell)
            shell.fallible_steps += 1
        else:
            out += output(program, rest, stdin, shell)


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    return ALIASES.get(name, name)


def _wrapped(program: str, words: list[str], stdin: Stream, shell: Shell, out: Stream) -> None:
    arguments = sort_arguments(words, _WRAPPERS[program], options_first=True)
    if program == "command" and arguments.has("v V"):
        out.append(marks.BRIEF)
        shell.fallible_steps += 1
        return
    command = arguments.operands[program == "timeout" :]
    with shell.subshell():
        for folder in arguments.values("C chdir") if program == "env" else ():
            shell.change_folder(folder)
        launch(command[len(list(takewhile(_SETTING.match, command))) :], stdin, shell, out)


def _posix_shell(words: list[str], stdin: Stream, shell: Shell, out: Stream) -> None:
    arguments = sort_arguments(words, "o O", options_first=True)
    if arguments.has("n") or (arguments.operands and not arguments.has("c")):
        out.append(marks.UNKNOWN)
        shell.fallible_steps += 1
        return
    script, given = arguments.operands[:1] or stdin, arguments.operands[1:]
    with shell.subshell():
        shell.variables |= {"@": given[1:]} | {str(number): [word] for number, word in enumerate(given)}
        shell.run("bash", marks.CONTENT.sub(marks.UNKNOWN, "\n".join(script)), out)


def _powershell(words: list[str], shell: Shell, out: Stream) -> None:
    rest = iter(words)
    script: list[str] = []
    for word in rest:
        option = word.lower()
        if not option.startswith("-"):
            script = [word, *rest]
        elif len(option) > 1 and "-command".startswith(option):
            script = list(rest)
        elif len(option) > 1 and ("-encodedcommand".startswith(option) or option == "-ec"):
            script = [_decoded(next(rest, ""))]
        elif "-file".startswith(option):
            break
        elif _POWERSHELL_VALUED.fullmatch(option):
            next(rest, None)
    with shell.subshell():
        shell.variables = {}
        shell.run("powershell", marks.literal(" ".join(script)), out)


def _decoded(encoded: str) -> str:
    try:
        return marks.unmarked(base64.b64decode(encoded).decode("utf-16-le"))
    except ValueError:
        return ""


def _cmd(words: list[str], shell: Shell, out: Stream) -> None:
    # Git Bash takes `/c` for a path, so there the switch is written `//c`.
    switches = [word.lower().replace("//", "/") for word in words]
    if "/c" in switches:
        script = words[switches.index("/c") + 1 :]
        quoted = [f'"{word}"' if " " in word and len(script) > 1 else word for word in script]
        with shell.subshell():
            shell.run("cmd", marks.literal(" ".join(quoted)), out)


def _xargs(words: list[str], stdin: Stream, shell: Shell, out: Stream) -> None:
    arguments = sort_arguments(words, "I n P L d s a E", options_first=True)
    names = [marks.CONTENT.sub(marks.UNKNOWN, name) for name in stdin]
    if not (places := arguments.values("I")):
        launch(arguments.operands + names if arguments.operands else [], [], shell, out)
    elif places[0]:
        _for_each(names, places[0], arguments.operands, shell, out)


def _find(words: list[str], shell: Shell, out: Stream) -> None:
    """A pattern stands for the results of a search by name, and holds those of any other search."""
    folders = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    rest = iter(words[len(folders) :])
    tests, commands, by_name = {}, [], True
    for word in rest:
        if word in ("-name", "-type", "-maxdepth") and word not in tests:
            tests[word] = marks.literal(next(rest, ""))
        elif word == "-exec":
            commands.append(list(takewhile(lambda part: part not in (";", "+"), rest)))
        elif word not in ("-print", "-print0"):
            by_name = False
    if "-name" in tests and ("-o" in words or words[words.index("-name") - 1] in ("!", "-not")):
        del tests["-name"]
    between = "" if tests.get("-maxdepth") == "1" else "**/"
    pattern = f"{between}{tests.get('-name', '*')}".translate(marks.PATTERN)
    names = [f"{folder}/{pattern}" for folder in folders or ["."]]
    if tests.get("-type", "f") != "f":
        names = [marks.UNKNOWN]
    elif not by_name or (between and "-maxdepth" in tests and marks.is_pattern(pattern[3:])):
        names = [marks.SOME_OF + name for name in names]
    for command in commands:
        _for_each(names, "{}", command, shell, out)
    if not commands:
        out += names


def _for_each(names: list[str], place: str, command: list[str], shell: Shell, out: Stream) -> None:
    for name in names:
        shell.step(sum(word.count(place) for word in command) * (1 + len(name) // 200))
        launch([word.replace(place, name) for word in command], [], shell, out)
