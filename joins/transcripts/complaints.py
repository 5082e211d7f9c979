"""A command can succeed although one of its files could not be read. Its output then says so."""

_SIGNS = (
    "No such file or directory",
    "Permission denied",
    "Is a directory",
    "Cannot find path",
    "cannot find the ",
    "No existe el ",
    "No se encuentra la ruta",
)
_MOST, _LONGEST = 50, 1000


def complaints(output: str) -> tuple[str, ...]:
    if not (signs := [sign for sign in _SIGNS if sign in output]):
        return ()
    lines = (line for line in output.split("\n") if len(line) <= _LONGEST)
    return tuple(line for line in lines if any(sign in line for sign in signs))[:_MOST]
