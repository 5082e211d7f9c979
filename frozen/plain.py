"""Users' text stays text: escapes for the terminal, the shell, Markdown and spreadsheets."""

import os
import re
import shlex

# Control characters, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_SAFE_IN_QUOTES = re.compile(r"[\w ./:()+,=@-]*")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def printable(text: str) -> str:
    """One line in which every control character is spelt out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str, most: int) -> str:
    """The text without its line breaks, cut to `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def shell_word(value: object) -> str:
    """A path or a name for a command, quoted so that pasting it runs nothing else. Double quotes suit Windows too."""
    text = str(value)
    if (quoted := shlex.quote(text)) == text:
        return text
    return f'"{text}"' if _SAFE_IN_QUOTES.fullmatch(text.replace(os.sep, "/")) else quoted


def markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def defuse(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) else text
