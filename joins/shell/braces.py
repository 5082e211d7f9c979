"""Brace expansion: `notes/{a,b}.md` and `part{1..3}.md`."""

import re

from joins.shell.marks import CLOSE_BRACE, COMMA, OPEN_BRACE, UNKNOWN
from joins.shell.state import Shell

_INNERMOST = re.compile(f"{OPEN_BRACE}([^{OPEN_BRACE}{CLOSE_BRACE}]*+){CLOSE_BRACE}")
_RANGE = re.compile(r"([0-9]{1,9})\.\.([0-9]{1,9})")
_LONGEST_RANGE = 200


def expand_braces(word: str, shell: Shell) -> list[str]:
    done, left = [], [word]
    while left:
        word = left.pop()
        shell.step(1 + len(word) // 200)
        if braces := _INNERMOST.search(word):
            choices = _choices(braces[1])
            shell.step(len(choices) * (len(word) // 200))
            left += [word[: braces.start()] + choice + word[braces.end() :] for choice in reversed(choices)]
        else:
            done.append(word.replace(OPEN_BRACE, "{").replace(COMMA, ",").replace(CLOSE_BRACE, "}"))
    return done


def _choices(inner: str) -> list[str]:
    if COMMA in inner:
        return inner.split(COMMA)
    if not (ends := _RANGE.fullmatch(inner)):
        return [f"{{{inner}}}"]
    low, high = sorted(map(int, ends.groups()))
    if high - low > _LONGEST_RANGE:
        return [UNKNOWN]
    width = max(map(len, ends.groups())) if any(len(end) > 1 and end[0] == "0" for end in ends.groups()) else 0
    return [str(number).zfill(width) for number in range(low, high + 1)]
