"""What each PowerShell command writes, given its arguments and its input."""

from joins.shell import marks
from joins.shell.launchers import launch
from joins.shell.state import Shell, ShellExit, Stream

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
