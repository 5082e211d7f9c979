"""Regular expressions that users write, in the protocol and in hooks.toml."""

import re

from frozen.errors import InputError


def check_pattern(pattern: str, where: str) -> None:
    if "\b" in pattern:
        raise InputError(f"{where}: in double quotes \\b is a backspace. Put the pattern in 'single quotes'.")
    try:
        re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise InputError(
            f"{where}: {pattern!r} is not a regular expression ({error}). For any text, write .* and not *."
        ) from None
