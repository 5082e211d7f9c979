"""Bytes to text. Files are UTF-8, with or without a byte-order mark, and no other encoding is guessed."""

from frozen.errors import InputError


def decode(data: bytes, name: str) -> str:
    """The text of a file that the user wrote, such as settings. `name` is for the error if it is not UTF-8."""
    try:
        return unix_lines(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: some bytes are not valid UTF-8. Save the file as UTF-8.") from None


def as_the_agent_reads(data: bytes) -> str:
    """The text of a note as its agent gets it, in which U+FFFD stands for bytes that are not UTF-8."""
    return unix_lines(data.decode("utf-8", "replace").removeprefix("\ufeff"))


def unix_lines(text: str) -> str:
    """The same text with every line ended by a line feed alone."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
