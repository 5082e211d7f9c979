"""Whether a tool call may change something. The gate nudges with this; it is no sandbox."""

import re

from joins.tools import EDITORS, SHELLS

_CHANGING_VERB = re.compile(
    r"(?:^|[_-])(?:add|append|create|delete|edit|insert|merge|move|push|remove|rename|send|set|update|upload|write)"
    r"(?![a-z])"
)


def changes_things(tool: str, command: str) -> bool:
    if tool in SHELLS:
        from census.hooks.live.reading_commands import only_reads

        return not only_reads(command, powershell=tool == "PowerShell")
    if tool.startswith("mcp__"):
        return bool(_CHANGING_VERB.search(tool.rpartition("__")[2]))
    return tool in EDITORS
