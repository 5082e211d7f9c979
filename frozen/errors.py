"""The errors that a user is meant to see. Each message names the cause and the remedy."""


class CensusError(Exception):
    """A failure that is explained by its message, so no traceback is shown."""

    exit_code = 1


class InputError(CensusError):
    """Bad input or usage. Nothing that was already stored is changed."""

    exit_code = 2


class Stopped(CensusError):
    """A step could not go on, or a check failed. What was done is kept, and work is left."""


class NewerFormat(InputError):
    """A later version wrote the file. It is refused, and never called damaged."""
