"""GitHub Copilot CLI, which keeps each session as a log of events."""

import re

from joins.clients.interface import Client


class Copilot(Client):
    id, title, word = "copilot-cli", "Copilot CLI", "copilot"
    home_variable, home, folders = "COPILOT_HOME", ".copilot", ("session-state",)
    signature = re.compile(rb'"type"\s*:\s*"session\.start".{0,400}"copilotVersion"\s*:')
    other_homes = (".github",)
    follows_imports = True


CLIENT = Copilot()
