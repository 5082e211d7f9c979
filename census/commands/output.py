"""Results go to standard output; progress, warnings and the next step go to standard error."""

import sys

from frozen.plain import printable


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def say(text: str) -> None:
    print(_lines(text), flush=True)


def tell(text: str) -> None:
    print(_lines(text), file=sys.stderr, flush=True)


def warn(text: str) -> None:
    tell(f"Warning: {text}")


def next_step(text: str) -> None:
    tell(f"Next: {text}")
