"""Which notes a prompt calls for. The live hook, `hook try` and `hook replay` all ask this one matcher.

It reads the index's sources, reduces them and the prompt to words, and scores each note by the words that they share.
"""

from __future__ import annotations

import os
from bisect import bisect_left
from math import log
from unicodedata import category, normalize

from census.hooks.folder import HookData
from frozen.decoding import as_the_agent_reads
from frozen.errors import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


STEM = 6

# Accents, and the optional vowel points of Hebrew and Arabic. Other marks, as in Devanagari, are letters.
_ACCENTS = ((0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0xFE00, 0xFE0F))
# Scripts that put no spaces between words, and Hangul, which joins particles to them.
_UNSPACED = ((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0xD7A3), (0x20000, 0x323AF))
_HIRAGANA = ("\u3040", "\u309f")
_WITHOUT_STROKES = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\xad": "", "\u0640": ""}

# A small index cannot show that these are common. English, Spanish, Portuguese, French, German and Italian.
# The Spanish "todo" and "todos" are left out, since a programmer means a TODO.
_FUNCTION_WORDS = """
about after again all also always and any are because been before being both but can could did does don each for from
get had has have her here him his how into its just let like may more most must need never not now off one only other
our out over please same shall she should some such than thank thanks that the their them then there these they this
those too under use very want was were what when where which while who why will with without would yes you your
ahora algo antes aqui cada como con cual cuando del desde despues donde ella ellos entre esa ese eso esta estas este
esto estos favor gracias hace hacer hasta hay las los mas mis muy nos nunca otra otro para pero por porque puede puedes
que quiero ser siempre sin sobre solo son sus tambien tiene todas una uno unos usar
com das dos isso mais nao nas pela pelo quando sem sempre uma voce
aux avec ces cette dans des elle est jamais les mais nous par pas plus pour qui sans sont sur toujours tout une vous
aber auch auf aus bei bitte dass dem den der die ein eine einem einen einer fur ich immer ist mit nach nicht nie noch
nur oder sich sie sind uber und vom von vor wenn wie wir wird zum zur
alla anche che come dal degli dei della delle gli mai nel nella non per piu questo senza sono sul
"""
_COMMON = frozenset(_FUNCTION_WORDS.split())


def _within(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code <= last for first, last in ranges)


class _Folding(dict[int, str]):
    """A table for `str.translate` that works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = category(character)
        if kind == "Mn" and _within(code, _ACCENTS):
            self[code] = ""
        else:
            self[code] = _WITHOUT_STROKES.get(character, character if kind[0] in "LMN" else " ")
        return self[code]


_FOLDING = _Folding()


def words(text: str) -> set[str]:
    """The words of a text in any script, in the form in which prompts and notes are compared."""
    folded: set[str] = set()
    for token in set(normalize("NFC", normalize("NFKD", text).casefold().translate(_FOLDING)).split()):
        for unspaced, run in [(False, token)] if token.isascii() else _runs(token):
            if unspaced:
                folded.update(_pairs(run))
            elif len(run) > 2 and run not in _COMMON and not run.isdigit():
                folded.add(_stem(run))
            elif len(run) == 2 and not run.isalpha() and not run.isdigit():
                folded.add(run)
    return folded


def _runs(token: str) -> list[tuple[bool, str]]:
    runs: list[tuple[bool, str]] = []
    for character in token:
        unspaced = _within(ord(character), _UNSPACED)
        runs.append((unspaced, (runs.pop()[1] if runs and runs[-1][0] == unspaced else "") + character))
    return runs


def _pairs(run: str) -> list[str]:
    """Neighbouring characters stand in for words. In Japanese, a pair of hiragana is mostly grammar."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)] or [run]
    return [pair for pair in pairs if not _HIRAGANA[0] <= min(pair) <= max(pair) <= _HIRAGANA[1]]


def _stem(word: str) -> str:
    """Crude, but tied to no language: most endings fall off. A code such as `iso9001` stays whole."""
    if any(map(str.isdigit, word)):
        return word
    for endings in ("s", "e"):
        if len(word) > 3:
            word = word.removesuffix(endings)
    return word[:STEM]


SUFFIXES = (".md", ".markdown")
SKILL_FILE = "skill.md"

NoteSource = tuple[str, bytes | list[tuple[str, int, int]]]
"""A place, with an index file's bytes, or with the name, size and time of each note in a folder."""


def locate(project: str, source: str) -> str:
    return os.path.normpath(os.path.join(project, os.path.expanduser(source.replace("\\", "/"))))


def read_source(place: str) -> NoteSource:
    try:
        if os.path.isdir(place):
            return place, _listing(place, "", set())
        with open(place, "rb") as file:
            return place, file.read()
    except OSError as error:
        raise InputError(
            f"The index {place} cannot be read ({error.strerror}). Name one with `census hook install --index PATH`."
        ) from None


def skill_name(path: str) -> str:
    """The name of the skill whose SKILL.md this is, which is its folder's. Empty for any other file."""
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name.lower() == SKILL_FILE else ""


def _listing(folder: str, prefix: str, seen: set[str]) -> list[tuple[str, int, int]]:
    """A skill is one note: the other files in its folder are its own references."""
    if (real := os.path.realpath(folder)) in seen:
        return []
    seen.add(real)
    with os.scandir(folder) as scan:
        entries = list(scan)
    files = []
    for entry in [entry for entry in entries if entry.name.lower() == SKILL_FILE] or entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            files += _listing(entry.path, f"{prefix}{entry.name}/", seen)
        elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
            status = entry.stat()
            files.append((prefix + entry.name, status.st_size, status.st_mtime_ns))
    return files


TYPE_CHECKING = False

NAME_WEIGHT = 2
PROMPT_ENDS = 10_000
"""How many characters are matched at each end of a long prompt. The request is rarely in the middle of a paste."""


class WordIndex:
    """`postings` is sorted lines, each a word and its notes: twice the note's number, plus 1 if it is in its name.

    One string loads at once, and a dictionary of thousands of lists does not.
    """

    def __init__(self, notes: list[str], postings: str) -> None:
        self.notes = notes
        self._lines = postings.split("\n")
        self._weights: dict[str, list[tuple[int, float]]] = {}

    def match(self, prompt: str, most: int, min_score: float) -> dict[str, float]:
        """The best notes with their scores, the highest first."""
        scores: dict[int, float] = {}
        # Sorted, so that rounding cannot break a tie differently from one run to the next.
        for word in sorted(words(matched_part(prompt))):
            for note, weight in self.weights(word):
                scores[note] = scores.get(note, 0) + weight
        best = sorted((-score, self.notes[note]) for note, score in scores.items() if score >= min_score)
        return {note: -score for score, note in best[:most]}

    def weights(self, word: str) -> list[tuple[int, float]]:
        """What a word adds to each note that has it: 1 if only one does, less the more do, and double in a name."""
        if word in self._weights:
            return self._weights[word]
        at = bisect_left(self._lines, f"{word} ")
        if at == len(self._lines) or not self._lines[at].startswith(f"{word} "):
            return []
        holders = [int(holder) for holder in self._lines[at].split()[1:]]
        rarity = log(1 + len(self.notes) / len(holders)) / log(1 + len(self.notes))
        self._weights[word] = [(holder // 2, rarity * (NAME_WEIGHT if holder % 2 else 1)) for holder in holders]
        return self._weights[word]


def matched_part(prompt: str) -> str:
    return f"{prompt[:PROMPT_ENDS]} {prompt[-PROMPT_ENDS:]}" if len(prompt) > 2 * PROMPT_ENDS else prompt


def load_index(hook_data: HookData, sources: Sequence[str]) -> WordIndex:
    """The index of these sources. It is kept in the hooks' folder, and built again only when a source has changed."""
    contents = _read(hook_data.project, sources)
    return WordIndex(*hook_data.cached("index", contents, lambda: _build(contents)))


def read_index(project: str, sources: Sequence[str]) -> WordIndex:
    """The index of these sources, built afresh. Nothing is written."""
    return WordIndex(*_build(_read(project, sources)))


def _read(project: str, sources: Sequence[str]) -> list[NoteSource]:
    return [read_source(locate(project, source)) for source in sources]


HEAD_BYTES = 8192
"""How much of each note in a folder is read for its description."""


_Entry = tuple[str, str, str]
"""A note's path, its name and its summary."""


def _build(sources: list[NoteSource]) -> tuple[list[str], str]:
    """The arguments of `WordIndex`. A note that several lines or sources name has the words of them all."""
    notes: dict[str, dict[str, bool]] = {}
    for place, content in sources:
        for path, name, summary in (
            _listed(place, content) if isinstance(content, bytes) else _in_folder(place, content)
        ):
            in_name = notes.setdefault(path, {})
            in_name |= {word: in_name.get(word, False) for word in words(summary)}
            in_name |= dict.fromkeys(words(name), True)
    if not notes:
        raise InputError(
            f"The index {', '.join(place for place, _ in sources)} names no note. Give each note a line such as "
            "`- [Title](note.md): what it says`, or name a folder of Markdown files or of skills. Files must be UTF-8."
        )
    postings: dict[str, list[str]] = {}
    for number, in_name in enumerate(notes.values()):
        for word, named in in_name.items():
            postings.setdefault(word, []).append(str(2 * number + named))
    return list(notes), "\n".join(sorted(" ".join([word, *holders]) for word, holders in postings.items()))


def _listed(index_file: str, data: bytes) -> Iterator[_Entry]:
    from frozen.note_index import listed_notes

    folder, name = os.path.split(index_file)
    if skill_name(index_file):
        return _in_folder(folder, [(name, 0, 0)])
    return (_entry(folder, note.target, note.title, note.summary) for note in listed_notes(as_the_agent_reads(data)))


def _in_folder(folder: str, files: list[tuple[str, int, int]]) -> Iterator[_Entry]:
    from frozen.note_index import describe_note

    for name, _, _ in sorted(files):
        if os.path.basename(name).lower() == "memory.md":
            continue
        with open(os.path.join(folder, name), "rb") as file:
            note = describe_note(as_the_agent_reads(file.read(HEAD_BYTES)))
        if note.listed:
            yield _entry(folder, name, note.title, f"{note.summary} {note.keywords}")


def _entry(folder: str, target: str, title: str, summary: str) -> _Entry:
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(target.replace("\\", "/"))))
    stem = skill_name(path) or os.path.splitext(os.path.basename(path))[0]
    return path.replace(os.sep, "/"), f"{stem} {title}", summary
