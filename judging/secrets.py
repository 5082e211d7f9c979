"""Finds passwords, keys and tokens in a text, so that no judge, page or bundle gets them.

The Kingfisher scanner knows the shapes of several hundred services' keys. The rules here add what it passes over:
a value of any shape that its name, a flag or the sentence calls a secret, and a key that was cut short.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"

_PASSWORD = (
    r"(?:pass(?:word|wd|phrase|code)|contraseña|secret|(?:api|access|private|secret|account)[_ -]?key"
    r"|(?<![a-z])(?<!\? [\"'])(?:pass|pw)|(?<=_)pwd|(?<=;)pwd)"
)
"""Words that say that a value is secret."""
_MAY_BE_SECRET = rf"(?:{_PASSWORD}|token|(?<![a-z])(?:key|auth|pat|salt|credentials?))"
"""With these too, which also name ordinary things, as in SORT_KEY and max_token."""
_QUOTED = r"""\\?(?P<quote>["'`])(?P<value>\S[^\n]{0,500}?)\\?(?P=quote)"""
_BARE = r"""\\?["'`]?(?P<value>[^\s"'`]{1,2000})"""
_ASSIGNED = r"""(?:[_-]?(?:base|value|\d{1,2}))?\\?["']?\]? {0,8}(?::=|=>|[=:])[ \t]{0,8}"""
_PREFIXES = (
    r"sk-(?:ant|proj)-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AKIA|ASIA|AIza|eyJ"
)

_NOT_A_VALUE = re.compile(
    r"\[secret|[$%]\{?\(?[A-Za-z_]+[\w:-]*[})%]?\W*$|\$[{(]|<.*>|\{\{|\{\w*\}|[=*.…•-]+$|x+$"  # Stands for a value.
    r"|(?:true|false|null|none|nil|undefined|str|string)\b\W*$"
    r"|[A-Za-z_][\w.]*(?:\(|\[)|(?:process|os|env|self|this|config|settings|args|req)\."  # Code that fetches one.
    r"|(?:~|\.{1,2}|/[a-z]+)/|https?://",  # Says where one is.
    re.IGNORECASE,
)


def _any_value(value: str) -> bool:
    return not _NOT_A_VALUE.match(value)


def _not_a_variable(value: str) -> bool:
    """As against `password=password`, in a call."""
    return _any_value(value) and (_unlike_a_word(value) or not re.search(_MAY_BE_SECRET, value, re.IGNORECASE))


def _unlike_a_word(value: str) -> bool:
    return len(value) >= 6 and bool(re.search(r"[\d@#%+&^$]|!.", value)) and _any_value(value)


def _random(value: str) -> bool:
    """As against a name such as `user-cache-v2`."""
    runs = re.findall(r"[A-Za-z0-9]{8,}", value)
    return any(not run.isalpha() and not run.isdigit() for run in runs) and _any_value(value)


def _has_a_digit(value: str) -> bool:
    return bool(re.search(r"[\d=]", value))


_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{0,30}KEY[A-Z ]{0,6}-----|\Z)")
_LINE = re.compile(r"[^\n]+\n?")
"""The rules below each match within one line. It keeps its break, so that `\\Z` is the end of the whole text."""
_RULES: list[tuple[str, Callable[[str], bool]]] = [
    # A known prefix, whatever the length: a log may have cut the key short.
    (rf"(?<![\w-])(?P<value>(?:{_PREFIXES})(?:[\w.-]{{15,}}[\w-]|[\w.-]{{4,15}}\Z))", bool),
    (r"\b(?P<value>(?:hf|npm)_(?:[A-Za-z0-9]{30,}|[A-Za-z0-9]{12,30}\Z))", bool),
    (r"\b(?P<value>sk-[\w-]{20,})", _has_a_digit),
    # In a URL or a header.
    (r"://[^\s:/@]{0,100}:(?P<value>[^\s/]{1,200})@", _any_value),
    (r"(?i)[?&](?:sig|signature|x-amz-signature)=(?P<value>[\w%+/=-]{16,})", bool),
    (r"(?i)\b(?:bearer|authorization: (?:basic|token)) +(?P<value>[\w.~+/=-]{16,})", _has_a_digit),
    (r"""(?i)\bcookie: *(?P<value>[\w.-]{1,100}=[^\n"']{1,4000})""", _random),
    # Given to a name.
    (rf"(?i){_PASSWORD}{_ASSIGNED}{_QUOTED}", _any_value),
    (rf"(?i:{_PASSWORD})(?<=[A-Z])(?:=|(?<!\bPASS): ){_BARE}", _any_value),
    (rf"(?i){_PASSWORD}={_BARE}", _not_a_variable),
    (rf"(?i){_PASSWORD}{_ASSIGNED}{_BARE}", _unlike_a_word),
    (rf"(?i){_MAY_BE_SECRET}{_ASSIGNED}{_BARE}", _random),
    (rf"(?i)<[\w:-]{{0,30}}{_PASSWORD}>(?P<value>[^<\n]{{1,500}})</", _any_value),
    # On a command line, or in SQL.
    (rf"(?i)(?<!\S)--?[\w-]{{0,30}}{_PASSWORD} {_QUOTED}", _any_value),
    (r"""(?<!\S)--(?:[\w-]{0,30}-)?pass(?:word)? (?!-|flag|option|is\b|and\b|or\b|to\b)""" + _BARE, _any_value),
    (rf"\b(?:mysql\w*|mariadb[\w-]*)\b[^\n|;&]{{0,200}}? -p(?=\S){_BARE}", _any_value),
    (rf"\b(?:sshpass|(?:docker|podman|az) login|mongo\w*)\b[^\n|;&]{{0,200}}? -p ?{_BARE}", _any_value),
    (rf"\bredis-cli\b[^\n|;&]{{0,200}}? -a {_BARE}", _any_value),
    (rf"""\bcurl\b[^\n|;]{{0,500}}? (?:-u ?|--user )["']?[^\s:]{{1,100}}:{_BARE}""", _any_value),
    (rf"(?i)\b(?:identified by|(?:with|encrypted|login) password) {_QUOTED}", _any_value),
    # In a sentence.
    (rf"(?i)pass(?:word|phrase)(?: for [^\n]{{1,40}}?)? is:? {_QUOTED}", _any_value),
    (rf"(?i)(?:password|passphrase|contraseña)(?:(?: for [^\n]{{1,40}}?)? (?:is|es|to):?)? {_BARE}", _unlike_a_word),
    (rf"(?i){_MAY_BE_SECRET}(?:(?: for [^\n]{{1,40}}?)? is:?)? {_BARE}", _random),
]
_HINT = re.compile(
    rf"{_PREFIXES.lower()}|sk-|hf_|npm_|://|sig|bearer|cookie|pass|pw|contraseña|secret|token|key|auth|pat\b|salt"
    r"|credential|mysql|mariadb|login|mongo|redis-cli|curl|identified by"
)
"""Every rule needs one of these. It is far quicker than they are, and most lines stop here."""

_ENV_FILE = re.compile(
    r"\.env(?:rc|\.[\w.]{1,30})?\b[^\n]{0,100}\n"
    r"(?P<lines>(?:[+ -]?(?:(?:export )?\w{1,100} ?=[^\n]*|(?:#|```|@@)[^\n]*|\r?)(?:\n|\Z))+)"
)
"""The name of a .env file, and then lines of the kind that it holds."""
_ENV_VALUE = re.compile(r"^[+ -]?(?:#\s?)?(?:export )?\w+ ?= ?(?P<value>[^\r\n]+)", re.MULTILINE)
_ENV_APPENDED = re.compile(r"""\b\w{1,100}=(?P<value>[^\s"']{1,500})["']? *>>? *\S{0,200}\.env\b""")

_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{12,}")
_TOKEN = re.compile(r"[A-Za-z0-9_+/=.~:-]{12,}")
_PIECE = re.compile(r"[A-Za-z0-9_-]+")
_SHORT_WORD = "As|At|By|Db|De|Id|If|In|Is|Ms|No|Of|On|Or|To|Up"
_PART = rf"(?:[A-Z]{{2,5}}(?=[A-Z][a-z]{{3}}))?[A-Z]?[a-z]{{2,20}}+|{_SHORT_WORD}"
_CAMEL_CASE = rf"(?:{_PART}){{1,12}}+[A-Z]{{0,5}}[0-9]{{0,4}}"
_WORD = rf"[A-Za-z0-9]{{1,4}}|[0-9]{{1,14}}|[0-9]{{2}}T[0-9]{{2}}|[A-Z]{{1,15}}|{_CAMEL_CASE}"
_WORDS = re.compile(rf"(?:(?:{_WORD})?(?:[_-]|\Z))++")
"""Words and numbers, joined as in the name of a file, a branch or a function."""
_GAP = re.compile(r"\[secret\]|(?:\[[secrt]{0,6})?\n{1,2}\[\d+ characters cut\]\n?(?:[secrt]{0,6}\])?")
"""A mask, or a cut, which may have gone through a mask."""


def masked(text: str) -> str:
    """The text with `[secret]` in place of each secret that is recognised."""
    return _masked_by_scanner(_masked_by_rules(text))


def masked_widely(text: str) -> str:
    """For a page, where losing a random id costs nothing: every word that could be a key is masked, known or not.

    So a report never waits for the scanner, whose first use takes seconds.
    """

    def in_pieces(token: re.Match[str]) -> str:
        if not _may_hold_a_key(token[0]):
            return token[0]
        return _PIECE.sub(lambda piece: piece[0] if _WORDS.fullmatch(piece[0]) else MASK, token[0])

    return _TOKEN.sub(in_pieces, _masked_by_rules(text))


def _masked_by_rules(text: str) -> str:
    pieces, end = [], 0
    for start, stop in sorted(_secret_spans(text)):
        if start >= end:
            pieces += [text[end:start], MASK]
        end = max(end, stop)
    return "".join([*pieces, text[end:]])


def is_masked_form(shown: str, original: str) -> bool:
    """Whether `shown` is the original with nothing changed but masks and cuts, by the rules of any version."""
    first, *later = _GAP.split(shown)
    if not later or not original.startswith(first):
        return shown == original
    position = len(first)
    for piece in later[:-1]:
        if (found := original.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return original.endswith(later[-1], position)


@cache
def _compiled_rules() -> dict[re.Pattern[str], list[tuple[re.Pattern[str], Callable[[str], bool]]]]:
    """By what a text must hold for them to match, so that one search spares several."""
    rules: dict[re.Pattern[str], list[tuple[re.Pattern[str], Callable[[str], bool]]]] = {}
    for pattern, is_secret in _RULES:
        needs = next((words for words in (_MAY_BE_SECRET, _PASSWORD) if words in pattern), "")
        rules.setdefault(re.compile(needs, re.IGNORECASE), []).append((re.compile(pattern), is_secret))
    return rules


def _rules_for(line: str) -> Iterator[tuple[re.Pattern[str], Callable[[str], bool]]]:
    return (rule for needs, rules in _compiled_rules().items() if needs.search(line) for rule in rules)


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _PRIVATE_KEY.finditer(text))
    for line in _LINE.finditer(text) if _HINT.search(text.lower()) else ():
        if _HINT.search(line[0].lower()):
            for pattern, is_secret in _rules_for(line[0]):
                found = pattern.finditer(text, *line.span())
                yield from (match.span("value") for match in found if is_secret(match["value"]))
    if ".env" in text:
        in_files = (_ENV_VALUE.finditer(text, *file.span("lines")) for file in _ENV_FILE.finditer(text))
        for matches in (*in_files, _ENV_APPENDED.finditer(text)):
            yield from (match.span("value") for match in matches)


def _may_hold_a_key(text: str) -> bool:
    """A hash or a UUID may be one, since many services' keys look just the same."""
    return not all(map(_WORDS.fullmatch, _LONG_WORD.findall(text)))


def _masked_by_scanner(text: str) -> str:
    """The scanner is slow to load, so it sees only texts with a long word that could be a service's key."""
    if _may_hold_a_key(text):
        findings = _scanner().scan(text.encode(errors="replace"))
        found = {finding.secret for finding in findings if finding.visible}
        for secret in sorted(found, key=lambda secret: (-len(secret), secret)):
            text = text if MASK in secret else text.replace(secret, MASK)
    return text


@cache
def _scanner() -> "Scanner":
    """Scanning is offline. Kingfisher can also test a key against its service, which is never asked of it."""
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
