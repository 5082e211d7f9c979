"""Codex joins each AGENTS.md from the project's root down to the session's folder, and names only that folder.

A link starts from its own file's folder, so the root's part has to be given back to the root.
"""

from collections.abc import Iterator, Mapping

from frozen.events import InstructionFile, Instructions
from joins.catalogue.entries import folder_of
from joins.catalogue.projects import Place, is_within
from joins.paths import file_key
from joins.sessions.timelines import Timeline


class RootInstructions:
    """The texts that each project's own AGENTS.md had, by the sessions that started in its root."""

    def __init__(self, sessions: Mapping[str, Timeline], places: Mapping[str, Place]) -> None:
        self._texts: dict[str, set[str]] = {}
        for session, timeline in sessions.items():
            place = places[session]
            for file in (file for event in timeline.events if type(event) is Instructions for file in event.files):
                if file_key(file.path) == "agents.md" and folder_of(file.path) == place.checkout:
                    self._texts.setdefault(place.project, set()).add(file.text)

    def split(self, files: tuple[InstructionFile, ...], place: Place) -> Iterator[InstructionFile]:
        """Where no text of the root's starts a subfolder's, all of it is taken to be the root's."""
        for file in files:
            folder = folder_of(file.path)
            if file.kind != "project" or folder == place.checkout or not is_within(folder, place.checkout):
                yield file
                continue
            known = (text for text in self._texts.get(place.project, ()) if file.text.startswith(f"{text}\n\n"))
            root = max(known, key=len, default=file.text)
            yield InstructionFile(f"{place.checkout}/AGENTS.md", "project", root)
            if rest := file.text[len(root) :].strip():
                yield InstructionFile(file.path, "project", rest)
