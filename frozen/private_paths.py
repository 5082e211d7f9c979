"""What a pattern in `[privacy] paths` matches.

People write these as regular expressions, as plain paths and with a shell's wildcards, and most patterns could be any
of the three. So a path is private if either reading of a pattern is found in it.
"""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from itertools import islice, product

from frozen.errors import InputError
from frozen.patterns import check_pattern, matcher

_HOMES = r"~[\w.-]*|\$\{?home\}?|\$env:userprofile|%userprofile%|/root|/home/[^/]+|(?:[a-z]:|/mnt/[a-z])?/users/[^/]+"
_CHOICES = r"[({](?:\?:)?([^(){}]*[|,][^(){}]*)[)}]"
"""As in `{a,b}` or `(a|b)`."""
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_GUESSES = 1000


class PrivatePaths:
    """A test of whether a path is private, which ignores case. It can raise `SlowPattern`."""

    def __init__(self, patterns: Iterable[str], where: str = "a pattern") -> None:
        patterns = list(patterns)
        plain = [_from_home(path.replace("\\", "/")) for pattern in patterns for path in _each_choice(pattern)]
        expressions = [pattern for pattern in patterns if _is_expression(pattern)]
        self._is_found = matcher([*expressions, *map(_wildcards_as_expression, plain)], where)
        self._is_private = cache(self._under_any_spelling)
        spelt_out = (path.replace("\\.", ".") for pattern in patterns for path in _each_choice(pattern))
        self._names = sorted({name.lower() for path in spelt_out for name in re.findall(r"[\w .*-]+", path)})

    def __call__(self, path: str) -> bool:
        return self._is_private(path)

    def _under_any_spelling(self, path: str) -> bool:
        from_home = _from_home(path)
        on_this_machine = _home() + from_home[1:] if from_home.startswith("~/") else path
        return any(map(self._is_found, {path, from_home, on_this_machine}))

    def may_reach(self, wildcard_path: str) -> bool:
        """Whether a path with wildcards could stand for a private one. No transcript says which files it reached.

        Each wildcard is tried with each name that the patterns spell out: `fin*/pay.csv` as `finance/pay.csv`.
        """
        guesses = product(*map(self._could_be, wildcard_path.split("/")))
        return any(self("/".join(guess)) for guess in islice(guesses, _MOST_GUESSES))

    def _could_be(self, part: str) -> list[str]:
        if not re.search(r"[*?[]", part):
            return [part]
        names = [name for name in self._names if fnmatchcase(name, part.lower())]
        nested = ["/".join(pair) for pair in product(names, names)] if part == "**" else []
        return [part, *names, *nested]


def check_path_pattern(pattern: str, where: str) -> None:
    """Raise `InputError` for a pattern that cannot mean what its writer meant."""
    if re.search(r"[\x00-\x1f]", pattern):
        raise InputError(f"{where}: in double quotes a backslash is lost. Put {pattern!r} in 'single quotes'.")
    if pattern.startswith("!"):
        raise InputError(f"{where}: {pattern!r} cannot make an exception. List only the paths that are private.")
    if variable := re.search(r"\$\{?[A-Za-z_]\w*|%\w+%", _from_home(pattern.replace("\\", "/"))):
        raise InputError(f"{where}: {variable[0]} in {pattern!r} is not filled in. Write the path, or start it with ~/")
    if re.search(r"[(\[]", re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", pattern)):
        check_pattern(pattern, where)  # An unclosed bracket is no part of a path.


def _is_expression(pattern: str) -> bool:
    """`*.csv` and `C:\\Users` are not. Asking the `regex` library would slow the hook, so it has only the last word."""
    try:
        re.compile(pattern.replace("[[", "["))
    except (re.error, OverflowError, RecursionError):
        try:
            check_pattern(pattern, "")
        except InputError:
            return False
    return True


def _each_choice(pattern: str) -> Iterator[str]:
    parts = re.split(_CHOICES, pattern.strip())
    options = (re.split("[|,]", part) if place % 2 else [part] for place, part in enumerate(parts))
    for chosen in islice(product(*options), _MOST_GUESSES):
        yield from filter(None, "".join(chosen).split("|"))


def _home() -> str:
    return os.path.expanduser("~").replace("\\", "/").rstrip("/") or "~"


def _from_home(path: str) -> str:
    """With `~` for a home folder, of this machine or of a usual kind."""
    return re.sub(rf"(?i)\A\^?(?:{re.escape(_home())}|{_HOMES})(?=/|\Z)", "~", path)


def _wildcards_as_expression(path: str) -> str:
    """A match may begin in any folder. With wildcards it ends with a whole name: `*.key` is not `a.keyboard.md`."""
    start = re.match(r"(?:\*\*/|\.\.?/)+|\*+|", path)
    assert start is not None
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", path[start.end() :])
    body = "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)
    ends_with_a_name = re.search("[*?]", path) and not path.endswith("/")
    return ("(?:^|/)" if start[0].endswith("/") else "") + body + ("(?:/|$)" if ends_with_a_name else "")
