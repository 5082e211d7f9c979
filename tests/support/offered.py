"""The methods, records, commands and flags that the installed version offers."""

import inspect
import typing

import typer

import census
from census import cli

PACKAGES = ("census", "judging", "joins", "reports", "frozen")
FOR_THE_COMMANDS = ("state", "catch_up", "finish", "mark_shown")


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
    functions = [*methods_of_study().values(), census.pool]
    return records_in(hint for function in functions for hint in typing.get_type_hints(function).values())


def commands(group=None, path="census"):
    for name, command in (group or typer.main.get_command(cli.app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def flags(command):
    return sorted(flag for given in command.params for flag in (*given.opts, *given.secondary_opts) if flag[0] == "-")
