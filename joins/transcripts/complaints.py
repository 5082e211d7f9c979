"""A command can succeed although one of its files could not be read. Its output then says so."""

import re

_COMPLAINT = re.compile(
    "No such file or directory|Permission denied|Is a directory|Cannot find path|cannot find the (?:file|path)"
    "|No existe el (?:archivo|fichero)|No se encuentra la ruta"
)
_MOST, _LONGEST = 50, 1000


def complaints(output: str) -> tuple[str, ...]:
    if not _COMPLAINT.search(output):
        return ()
    return tuple(line for line in output.split("\n") if len(line) <= _LONGEST and _COMPLAINT.search(line))[:_MOST]
