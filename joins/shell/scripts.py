"""Files that a short program in Python, JavaScript or Ruby prints, where its code stands in the command."""

import re

from joins.shell import marks
from joins.shell.state import Shell, Stream

INTERPRETER = re.compile(r"python[\d.]*|py|node|bun|deno|ruby")
_LONGEST = 20_000
_NAME = r"""\(\s*r?(?P<quote>['"])(?P<path>[^'"\n]{1,1000})(?P=quote)"""
_PRINTS = r"(?:print|console\.log|stdout\.write|puts)"
_PRINTS_WHOLE_FILE = re.compile(
    rf"{_PRINTS}\s*\(?\s*(?:(?:pathlib\.)?Path|open|File\.read|(?:fs\.|require\(.{{4,9}}\)\.)?readFileSync){_NAME}"
    r"[^()\n]{0,60}\)(?:\.(?:read|read_text|toString)\([^()\n]{0,60}\))?(?:\[:\d+\])?\s*(?:[),;\n]|$)"
)
_READS = re.compile(r"\.read(?:_text|lines)?\(|readFile|\bin open\(")
_WRITES = re.compile(r"\.write_text\(|writeFile|(?<!stdout)\.write\(")
_PARSES = re.compile(r"(?i:json|yaml|toml\w*)\.(?:\w*loads?|parse)\b")
_FILE_NAME = re.compile(r"""['"]([^'"\s]{1,1000}\.[A-Za-z]\w{0,9})['"]""")


def script_output(words: list[str], stdin: Stream, shell: Shell) -> Stream:
    """A file that the code prints outright is shown. One that it reads, while printing something, may have been."""
    code = marks.literal("\n".join(word for word in (*words, *stdin) if not marks.CONTENT.search(word)))[:_LONGEST]
    if printed := [match["path"] for match in _PRINTS_WHOLE_FILE.finditer(code)]:
        return [text for path in printed for text in shell.read(path)]
    if re.search(_PRINTS, code) and _READS.search(code) and not (_WRITES.search(code) or _PARSES.search(code)):
        texts = [text for path in dict.fromkeys(_FILE_NAME.findall(code)) for text in shell.read(path)]
        return [*shell.doubt(texts), marks.UNKNOWN]
    return [marks.UNKNOWN]
