"""Measure whether the reminders you give a coding agent do anything. Start with `census.Study`."""

# The prompt hook imports this package on every prompt, so it loads nothing, not even `typing`, until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from census.listener import Listener
    from census.options import JudgeOptions
    from census.study import Study
    from frozen.errors import CensusError, InputError, Stopped

__all__ = ["CensusError", "InputError", "JudgeOptions", "Listener", "Stopped", "Study"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'census' has no attribute {name!r}")
    from importlib import import_module

    return getattr(
        import_module("census.study" if name in ("JudgeOptions", "Listener", "Study") else "frozen.errors"), name
    )
