"""Control characters that stand, inside an expanded word, for what plain text cannot say.

With them a word is one string wherever it travels: through variables, loops, pipes and `$(...)`.
"""

import re

UNKNOWN = "\x00"
"""Text that only running the command would tell."""
BRIEF = UNKNOWN * 2
"""Unknown text that is a few lines at most."""
SOME_OF = UNKNOWN + "\x13"
"""Starts a pattern that stands for some of the files that fit it, as after `find | head`. Which ones is not known."""
FALLBACK = "\x12"
"""Starts the text of an `|| echo`, which is printed only if the step before it failed."""
STAR, QUESTION, OPEN_CLASS, CLOSE_CLASS = "\x01", "\x02", "\x03", "\x04"
OPEN_BRACE, COMMA, CLOSE_BRACE = "\x0e", "\x0f", "\x10"
SPLIT = "\x11"
"""Where the value of an unquoted variable falls into separate words."""
CONTENT = re.compile("\x05([0-9]+)\x06")
"""The text of a file, by its number."""

_WILD = STAR + QUESTION + OPEN_CLASS + CLOSE_CLASS
_BRACES = OPEN_BRACE + COMMA + CLOSE_BRACE

UNQUOTED = str.maketrans("*?[]{,}", _WILD + _BRACES)
UNQUOTED_VALUE = str.maketrans("*?[] \t\n", _WILD + SPLIT * 3)
WILDCARDS = str.maketrans("*?", STAR + QUESTION)
PATTERN = str.maketrans("*?[]", _WILD)

_LITERAL = str.maketrans(_WILD + _BRACES + SPLIT, "*?[]{,} ")
_MARK = re.compile("[\x00-\x06\x0e-\x13]")
_AROUND_CONTENT = re.compile("(\x05[0-9]+\x06)")
_WILDCARD = re.compile(f"[{STAR}{QUESTION}]|{OPEN_CLASS}[^/{OPEN_CLASS}]+{CLOSE_CLASS}")


def literal(word: str) -> str:
    return word.translate(_LITERAL)


def is_pattern(word: str) -> bool:
    return _WILDCARD.search(word) is not None


def some_of(names: list[str]) -> list[str]:
    """What is left of a list of files' names after a filter. Empty where these are not all patterns."""
    if all(is_pattern(name) and not CONTENT.search(name) for name in names):
        return [SOME_OF + name.removeprefix(SOME_OF) for name in names]
    return []


def content(number: int) -> str:
    return f"\x05{number}\x06"


def contents(words: list[str]) -> list[str]:
    """The files' texts among `words`, without what surrounds them."""
    return [match[0] for word in words for match in CONTENT.finditer(word)]


def split_contents(word: str) -> list[str]:
    """The files' texts in a word, and what lies between them, in order."""
    return _AROUND_CONTENT.split(word)


def unmarked(text: str) -> str:
    """Text from outside, in which nothing can pass for a mark."""
    return _MARK.sub("\ufffd", text)
