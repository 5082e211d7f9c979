"""What the rest of the program may know of a client.

A client is one folder here. Its `__init__.py` has `CLIENT`, an instance of a subclass of `Client`, and its `reader.py`
has `read`. Its `notes.py` has `RULES`, which say where it finds skills and instructions.
A reader gives every tool call a name from `joins.tools`, so nothing else knows the client's own names.
"""

import os
import re
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from frozen.catalogue import CataloguePart
    from frozen.events import Prompt, Transcript
    from joins.clients.lines import Lines
    from joins.clients.note_rules import NoteRules
    from joins.clients.reruns import PastPrompt


class DatabaseReader(Protocol):
    """Each function raises OSError where the database cannot be read."""

    def sessions_in(self, database: str) -> list[str]: ...
    def size_and_time(self, database: str, session: str) -> tuple[int, int]: ...
    def read_session(self, database: str, name: str, detail: bool) -> "Transcript": ...


class Client:
    id: str
    """What `Transcript.client` holds."""
    title: str
    word: str
    """Given as a place, it stands for the client's usual folders."""
    home_variable: str
    home: str
    """Below the user's home folder, unless `home_variable` names another."""
    folders: tuple[str, ...]
    """Where the transcripts are, below `home`."""
    signature: re.Pattern[bytes] | None = None
    """Found near the start of this client's files, and of no other's."""
    other_files: re.Pattern[str] | None = None
    """The names of its transcripts that do not end in .jsonl."""
    database: re.Pattern[str] | None = None
    """The name of a file that holds many sessions. Its reader then has the functions of `DatabaseReader`."""
    other_homes: tuple[str, ...] = ()
    """Folders besides `home` in which it has a folder of skills, below a project or the user's home."""

    judges: tuple[str, ...] = ()
    """The kinds of judge that send text to the company which has had this client's sessions already."""
    worktrees: str | None = None
    """The folder in which it keeps worktrees of every project, each as `ID/PROJECT_NAME`."""
    follows_imports = False
    """An `@path` in an instruction file loads that file. Otherwise it is a link like any other."""
    joins_instruction_files = False
    """It stores the instruction files from the project's root down to the session's folder as one text."""
    ids_are_lines = False
    """Its events are known only by their lines, which can shift, so a file's later state replaces an earlier one."""
    replays_under_new_ids = False
    """A resume can write old rows again under new ids."""

    def home_folder(self) -> Path:
        return Path(os.environ.get(self.home_variable) or Path.home() / self.home)

    def notes_folder(self) -> Path:
        """Where the user keeps skills and instructions for every project."""
        return self.home_folder()

    def places(self) -> list[Path]:
        """Those of its usual folders that exist, or else the first, so that an error can name it."""
        folders = [self.home_folder() / name for name in self.folders]
        return [folder for folder in folders if folder.exists()] or folders[:1]

    def recognises(self, start: bytes) -> bool:
        return self.signature is not None and self.signature.search(start) is not None

    @cached_property
    def read(self) -> Callable[["Lines", str, bool], "Transcript"]:
        """From a file's lines, its name, and whether the scan is a detailed one. Imported late, to keep help quick."""
        reader = import_module(f"{type(self).__module__}.reader")
        return cast(Callable[["Lines", str, bool], "Transcript"], reader.read)

    @cached_property
    def database_reader(self) -> DatabaseReader:
        return cast(DatabaseReader, import_module(f"{type(self).__module__}.reader"))

    @cached_property
    def notes(self) -> "NoteRules":
        return cast("NoteRules", import_module(f"{type(self).__module__}.notes").RULES)

    @cached_property
    def past_prompt(self) -> type["PastPrompt"] | None:
        """How to run one of its prompts again, from its `rerun.py`. None for a client that has no safe way."""
        module = f"{type(self).__module__}.rerun"
        return cast(type["PastPrompt"], import_module(module).PAST_PROMPT) if find_spec(module) else None

    def version(self, number: str) -> str:
        """What a prompt and a span store as their version. It also tells whose they are."""
        return f"{self.title} {number}"

    def stored(self, version: str) -> tuple["CataloguePart", ...]:
        """What this version writes in a transcript whenever there is any. The rest comes from the project's files."""
        return ()

    def stores_hook_text(self, version: str) -> bool:
        return False

    def mentioned_in(self, prompt: "Prompt") -> list[str]:
        """The files that it put before the model for this prompt, where only the prompt's text says so."""
        return []
