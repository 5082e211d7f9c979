"""Gemini CLI. A session is a log of changes to a list of messages, and in older versions one JSON object."""

import os
import re
from pathlib import Path

from joins.clients.interface import Client


class Gemini(Client):
    id, title, word = "gemini-cli", "Gemini CLI", "gemini"
    home_variable, home, folders = "GEMINI_CLI_HOME", ".gemini", ("tmp",)
    signature = re.compile(rb'\A\W{0,9}sessionId"\s*:\s*"[^"]*",\s*"projectHash"')
    other_files = re.compile(r"session-\d{4}-.*\.json")
    follows_imports = True

    def home_folder(self) -> Path:
        """The variable stands for the user's home folder, and not for the client's own."""
        return Path(os.environ.get(self.home_variable) or Path.home(), self.home)


CLIENT = Gemini()
