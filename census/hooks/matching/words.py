"""The words of a text in any script, in the form in which prompts and notes are compared."""

from unicodedata import category, normalize

STEM = 6

# Accents, and the optional vowel points of Hebrew and Arabic. Other marks, as in Devanagari, are letters.
_ACCENTS = ((0x0300, 0x036F), (0x0591, 0x05C7), (0x064B, 0x065F), (0xFE00, 0xFE0F))
# Scripts that put no spaces between words, and Hangul, which joins particles to them.
_UNSPACED = ((0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0xD7A3), (0x20000, 0x323AF))
_HIRAGANA = ("\u3040", "\u309f")
_WITHOUT_STROKES = {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "\xad": "", "\u0640": ""}

# A small index cannot show that these are common. English, Spanish, Portuguese, French, German and Italian.
_FUNCTION_WORDS = """
about after again all also always and any are because been before being both but can could did does don each for from
get had has have her here him his how into its just let like may more most must need never not now off one only other
our out over please same shall she should some such than thank thanks that the their them then there these they this
those too under use very want was were what when where which while who why will with without would yes you your
ahora algo antes aqui cada como con cual cuando del desde despues donde ella ellos entre esa ese eso esta estas este
esto estos favor gracias hace hacer hasta hay las los mas mis muy nos nunca otra otro para pero por porque puede puedes
que quiero ser siempre sin sobre solo son sus tambien tiene todas todo todos una uno unos usar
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
