"""What the installed version offers to programs. A release's own list is kept as tests/released/VERSION.json:

python -m tests.support.offered > tests/released/1.1.0.json
"""

import inspect
import json
import pkgutil
import typing
from importlib import import_module

import typer

import census
import reports.stats
from census import cli

PACKAGES = ("census", "judging", "joins", "reports", "frozen")
FOR_THE_COMMANDS = ("state", "catch_up")


def methods_of_study():
    methods = {name: value for name, value in vars(census.Study).items() if inspect.isfunction(value)}
    return {
        name: method
        for name, method in methods.items()
        if name == "__init__" or not (name.startswith("_") or name in FOR_THE_COMMANDS)
    }


def records_in(hints):
    """The project's own classes that these hints name, and those that their fields name."""
    records, waiting = {}, list(hints)
    while waiting:
        hint = waiting.pop()
        waiting += hint if isinstance(hint, list) else typing.get_args(hint)
        own = inspect.isclass(hint) and not typing.get_origin(hint) and hint.__module__.split(".")[0] in PACKAGES
        if own and hint not in records:
            records[hint] = None
            waiting += typing.get_type_hints(hint).values()
    return list(records)


def records():
    functions = [*methods_of_study().values(), *filter(None, [getattr(census, "pool", None)])]
    return records_in(hint for function in functions for hint in typing.get_type_hints(function).values())


def parameters(function):
    """Each as it stands in a signature, with `*` before a keyword-only one and `=` after an optional one."""
    return [
        f"{'*' * (given.kind == given.KEYWORD_ONLY)}{given.name}{'=' * (given.default is not given.empty)}"
        for given in inspect.signature(function).parameters.values()
    ]


def members(kind):
    own = (base for base in kind.__mro__ if base.__module__.split(".")[0] in PACKAGES)
    names = {name for base in own for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    return sorted(name for name in names if not name.startswith("_"))


def commands(group=None, path="census"):
    for name, command in (group or typer.main.get_command(cli.app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def flags(command):
    return sorted(flag for given in command.params for flag in (*given.opts, *given.secondary_opts) if flag[0] == "-")


def _formulas():
    for module in pkgutil.iter_modules(reports.stats.__path__, "reports.stats."):
        for name, value in vars(import_module(module.name)).items():
            if callable(value) and not name.startswith("_") and getattr(value, "__module__", "") == module.name:
                yield value


def offered():
    formulas = list(_formulas())
    classes = [*records(), *filter(inspect.isclass, formulas)]
    called = [*methods_of_study().values(), census.JudgeOptions, *formulas]
    return {
        "parameters": {f"{value.__module__}:{value.__qualname__}": parameters(value) for value in called},
        "members": {f"{kind.__module__}:{kind.__qualname__}": members(kind) for kind in classes},
        "flags": {name: flags(command) for name, command in commands()},
    }


if __name__ == "__main__":
    parts = (
        f'"{title}": {{\n' + ",\n".join(f'"{name}": {json.dumps(part[name])}' for name in sorted(part)) + "\n}"
        for title, part in offered().items()
    )
    print("{" + ",\n".join(parts) + "}")
