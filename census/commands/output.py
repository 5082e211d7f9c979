"""Results go to standard output; progress, warnings and the next step go to standard error."""

import sys
from typing import TextIO

from frozen.plain import printable


def _write(text: str, stream: TextIO, *, wrap: bool) -> None:
    lines = list(map(printable, text.split("\n")))
    if wrap and stream.isatty():
        import shutil
        import textwrap

        width = min(max(shutil.get_terminal_size().columns, 40), 120)
        wrapper = textwrap.TextWrapper(width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
        lines = list(map(wrapper.fill, lines))
    print("\n".join(lines), file=stream, flush=True)


def say(text: str) -> None:
    _write(text, sys.stdout, wrap=False)


def explain(text: str) -> None:
    """A result in prose, which a terminal may break between words."""
    _write(text, sys.stdout, wrap=True)


def tell(text: str) -> None:
    _write(text, sys.stderr, wrap=True)


def warn(text: str) -> None:
    tell(f"Warning: {text}")


def next_step(text: str) -> None:
    """Never wrapped, so that it can be pasted."""
    _write(f"Next: {text}", sys.stderr, wrap=False)
