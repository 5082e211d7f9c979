"""What each of an agent's tools can do with a file."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

SHELLS = frozenset({"Bash", "PowerShell"})
SUBAGENTS = frozenset({"Task", "Agent", "spawn_agent"})
RESUMERS = frozenset({"SendMessage", "send_input", "followup_task"})
"""They give another task to a subagent that was started earlier."""
EDITORS = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch"})
FILE_READERS = frozenset({"Read", "NotebookRead"})
SKILL_LOADERS = frozenset({"Skill", "SlashCommand"})
_OTHER_BUILT_IN = """AskUserQuestion BashOutput EnterPlanMode ExitPlanMode Glob Grep KillShell LS LSP SendMessage
TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch WebSearch
request_user_input update_plan view_image"""
BUILT_IN = SHELLS | SUBAGENTS | EDITORS | FILE_READERS | SKILL_LOADERS | frozenset(_OTHER_BUILT_IN.split())
"""Any other tool, such as an MCP server's, is known only by its name."""

_READS = frozenset({"read", "view", "cat"})
_FETCHES, _TEXTS = frozenset({"get", "fetch", "load", "show"}), frozenset({"content", "contents", "text", "note"})
_OTHER_VERBS = """add append copy create delete edit exists find grep info insert list metadata move patch put remove
rename replace save search send set stat tree update upload write"""
_DOES_NOT_READ = frozenset(_OTHER_VERBS.split())
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+")
_FILE_NAME = re.compile(r"[^\n]{1,1000}\.[A-Za-z]\w{0,9}")
_ERROR = re.compile(r"Error(?::| executing tool| reading)")
_PATH_KEYS = ("path", "file", "uri")
_MOST_PATHS = 200


def words_in_name(tool: str) -> set[str]:
    """The words of a tool's own name, without its server's, in small letters."""
    return {word.lower() for word in _NAME_WORD.findall(tool.rpartition("__")[2])}


@lru_cache(maxsize=1024)
def shows_files(tool: str) -> Literal["yes", "no", "perhaps"]:
    """Whether a tool that is not built in shows the files that it is given, going by the words of its name."""
    words = words_in_name(tool)
    if words & _DOES_NOT_READ:
        return "no"
    return "yes" if words & _READS or (words & _FETCHES and words & (_TEXTS | {"file"})) else "perhaps"


def possible_paths(given: object) -> tuple[str, ...]:
    """The values in a tool's input that could name a file."""
    return tuple(dict.fromkeys(_possible_paths(given, "", 3)))[:_MOST_PATHS]


def without_failed(paths: tuple[str, ...], result: str) -> tuple[str, ...]:
    """A server may report a file that it could not read in the text of a result that is marked as a success."""
    if len(paths) == 1 and _ERROR.match(result):
        return ()
    return tuple(path for path in paths if f"{path}: Error" not in result)


def _possible_paths(value: object, key: str, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        named_so = any(word in key.lower() for word in _PATH_KEYS) and 0 < len(value) <= 1000 and "\n" not in value
        if named_so or (" " not in value and _FILE_NAME.fullmatch(value)):
            yield value
    elif isinstance(value, list) and depth:
        for item in value:
            yield from _possible_paths(item, key, depth - 1)
    elif isinstance(value, dict) and depth:
        for name, item in value.items():
            yield from _possible_paths(item, str(name), depth - 1)
