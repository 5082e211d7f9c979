"""OpenCode, which keeps every session in one SQLite database."""

import os
import re
from pathlib import Path

from joins.clients.interface import Client


class OpenCode(Client):
    id, title, word = "opencode", "OpenCode", "opencode"
    home_variable, home, folders = "XDG_DATA_HOME", ".local/share/opencode", ("opencode.db",)
    database = re.compile(r"opencode[\w.-]*\.db")
    other_homes = (".opencode", ".config/opencode")
    replays_under_new_ids = True

    def home_folder(self) -> Path:
        data = os.environ.get(self.home_variable)
        return Path(data, "opencode") if data else Path.home() / self.home

    def notes_folder(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")


CLIENT = OpenCode()
