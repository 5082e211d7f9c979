"""Which of a study's sessions are those of the hook's project."""

from collections.abc import Collection
from typing import NamedTuple

from census.hooks.data.activity import read_log
from census.hooks.data.folder import ACTIVITY, HookData
from frozen.hook_data import FIRINGS
from joins.paths import normalise


class HookProject(NamedTuple):
    folder: str
    """Normalised, as the folders of transcripts are."""
    sessions: Collection[str]
    """Those in which the hook has run. They are the project's even if it was in another folder then."""


def hook_project(hook_data: HookData) -> HookProject:
    sessions = {row.session for name in (FIRINGS, ACTIVITY) for row in read_log(hook_data, name).rows}
    return HookProject(normalise(hook_data.project), sessions)
