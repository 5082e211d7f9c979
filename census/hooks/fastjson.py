"""JSON through the interpreter's C scanner: importing `json` brings in `re`, which nearly doubles a hook's time."""

from _json import encode_basestring_ascii, make_scanner


class _Dialect:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(text: str) -> object:
    text = text.strip(" \t\r\n")
    try:
        value, end = make_scanner(_Dialect())(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (StopIteration, ValueError, SystemError, AttributeError, TypeError):
        # The scanner cannot word its own errors until `json` is loaded, and a later Python may want other settings.
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """One line of ASCII, so that no console encoding or line splitter can change it."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dumps, value)) + "]"
    if isinstance(value, int | float):
        return str(value).lower()
    raise TypeError(f"a {type(value).__name__} has no place in a hook's JSON")
