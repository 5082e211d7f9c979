"""The text that each arm adds to a prompt."""

from frozen.decoding import decode

LIMIT = 9000
"""In UTF-16 units, as the client counts. Past 10,000 it shows the model only the beginning of a hook's text."""

_NAMES = "These notes may apply to this request. Read any that do before you act:"
_CONTENT = "These notes may apply to this request. Their text follows the list:"
_GATE = "Tools that change things are refused until you have opened one of them."
_CUT = "\n[Cut for length. The file has the rest.]"


def size(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def listing(notes: list[str]) -> str:
    return "\n".join(f"- {note}" for note in notes)


def compose(arm: str, notes: dict[str, bytes | None], room: int) -> str:
    """`notes` has each note's bytes, or None where it is missing. The names are never cut."""
    if arm == "holdout":
        return ""
    names = listing(list(notes))
    texts = {note: decode(data).strip() for note, data in notes.items() if data is not None}
    if arm == "content" and texts:
        opening = f"{_CONTENT}\n{names}"
        return opening + "".join(_sections(texts, room - size(opening)))
    return f"{_NAMES}\n{names}" + (f"\n{_GATE}" if arm == "gate" and texts else "")


def names_only(text: str) -> str:
    """The content arm's text without the notes' own words. Any other text is left as it is."""
    return text.partition("\n\n--- ")[0] if _CONTENT in text else text


def _sections(texts: dict[str, str], room: int) -> list[str]:
    """Short notes go whole, and the long ones share what room is left equally."""
    sections = {note: f"\n\n--- {note} ---\n{text}" for note, text in texts.items()}
    for done, note in enumerate(sorted(sections, key=lambda note: size(sections[note]))):
        share = room // (len(sections) - done)
        if size(sections[note]) > share:
            start = sections[note].encode("utf-16-le", "replace")[: 2 * max(share - len(_CUT), 0)]
            sections[note] = start.decode("utf-16-le", "ignore") + _CUT if start else ""
        room -= size(sections[note])
    return list(sections.values())
