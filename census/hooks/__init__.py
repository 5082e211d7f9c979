"""The recording hooks.

`entry` and all that it imports at the top run on every prompt and tool call. They use the standard library only,
and leave out its slow parts (`re`, `json`, `typing`, `pathlib`, `dataclasses`) until a task needs one.
"""
