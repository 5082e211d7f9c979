"""Measure whether the reminders you give a coding agent do anything. Start with `census.Study`.

docs/reference/api.md lists everything that this package promises.
"""

# The prompt hook imports this package on every prompt, so it loads nothing, not even `typing`, until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from census.listener import Listener as Listener
    from census.options import JudgeOptions as JudgeOptions
    from census.records import *  # noqa: F403
    from census.steps.pool import pool as pool
    from census.study import Study as Study
    from frozen.errors import CensusError as CensusError
    from frozen.errors import InputError as InputError
    from frozen.errors import Stopped as Stopped

_MODULES = {
    "CensusError": "frozen.errors",
    "InputError": "frozen.errors",
    "JudgeOptions": "census.options",
    "Listener": "census.listener",
    "Stopped": "frozen.errors",
    "Study": "census.study",
    "pool": "census.steps.pool",
}
"""Every other name is a record, which `census.records` holds."""


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    if name == "__all__":
        return [*_MODULES, *import_module("census.records").__all__]
    if name[:1].isupper() and name in (records := import_module("census.records")).__all__:
        return getattr(records, name)
    raise AttributeError(f"module 'census' has no attribute {name!r}")
