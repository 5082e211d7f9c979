"""Users' text stays text: escapes for the terminal, Markdown and spreadsheets."""

import re

# Control characters, line separators and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")


def printable(text: str) -> str:
    """One line in which every control character is spelt out."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def defuse(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) else text
