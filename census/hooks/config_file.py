"""Checking and writing `hooks.toml`."""

import json
import re
import tomllib
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

from census.hooks.payload import AFTER_TOOL, BEFORE_TOOL, PROMPT
from frozen.arms import ARMS
from frozen.decoding import decode
from frozen.errors import InputError
from frozen.hook_data import CONFIG
from frozen.patterns import check_pattern
from frozen.private_paths import check_path_pattern
from frozen.version import VERSION

FORMAT = 1
RULE_EVENTS = (PROMPT, BEFORE_TOOL, AFTER_TOOL)
LONGEST_MESSAGE = 1000

TEMPLATE = r"""# Settings of the census hooks. A change applies from the next prompt; `census hook status` checks it.
format = 1

# A MEMORY.md with a line for each note, a folder of Markdown notes or of skills, or a list of these.
# A relative path starts at the project.
index = ""
# max_notes = 3
# min_score = 1.2

# With several of names, content, gate and holdout, each session is given one by a seeded hash.
# arms = ["names"]
# seed = 7
# gate_refusals = 3

# Paths, wildcards or regular expressions. A note that matches is not copied, and a session that touches a match
# keeps no samples.
# [privacy]
# paths = ['/payroll/', '\.env$']

# Hook rules. `census hook replay` shows how often each would have fired.
# [rules.no-force-push]
# event = "PreToolUse"
# tool = "Bash|PowerShell"
# pattern = 'git push.*--force'
# message = "Ask before you rewrite a shared branch."
# action = "warn"
"""

# A list may run over several lines, with comments among its items.
_INDEX_VALUE = re.compile(
    r"""^[ \t]*["']?index["']?[ \t]*=[ \t]*(?:\[(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|#.*+|[^]"'#])*+\])?.*$""", re.MULTILINE
)

ValueKind = tuple[str, Callable[[Any], bool]]


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_path(value: object) -> bool:
    return _is_text(value) and not re.search(r"[\x00-\x1f]", str(value))


def _one_of(choices: tuple[str, ...]) -> ValueKind:
    return "one of " + ", ".join(f'"{choice}"' for choice in choices), lambda value: value in choices


_TEXT: ValueKind = "text in quotes, and not empty", _is_text
_TEXTS: ValueKind = "a list of texts, none empty", lambda value: isinstance(value, list) and all(map(_is_text, value))
_COUNT: ValueKind = "a whole number from 1", lambda value: type(value) is int and value >= 1
_TABLE: ValueKind = "a table", lambda value: isinstance(value, dict)
_TOP: dict[str, ValueKind] = {
    "format": _COUNT,
    "index": (
        "a path in quotes, or a list of paths",
        lambda value: value == "" or all(map(_is_path, value if isinstance(value, list) else [value])),
    ),
    "max_notes": ("a whole number from 1 to 20", lambda value: type(value) is int and 1 <= value <= 20),
    "min_score": ("a number above 0", lambda value: type(value) in (int, float) and value > 0),
    "machine_markers": _TEXTS,
    "arms": (
        f"a list of one or more of {', '.join(ARMS)}, each once",
        lambda value: isinstance(value, list) and 0 < len(value) == sum(arm in value for arm in ARMS),
    ),
    "seed": ("a whole number", lambda value: type(value) is int and abs(value) < 2**63),
    "gate_refusals": _COUNT,
    "corrections": _TEXTS,
    "privacy": _TABLE,
    "rules": ("tables written as [rules.NAME]", lambda value: isinstance(value, dict)),
}
_RULE: dict[str, ValueKind] = {
    "event": _one_of(RULE_EVENTS),
    "tool": _TEXT,
    "field": _TEXT,
    "pattern": _TEXT,
    "message": (
        f"text of 1 to {LONGEST_MESSAGE} characters",
        lambda value: _is_text(value) and len(value) <= LONGEST_MESSAGE,
    ),
    "action": _one_of(("warn", "deny")),
}


def parse(data: bytes, name: str) -> dict[str, Any]:
    text = decode(data, name)
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name} is not valid TOML: {error}. {_remedy(text, str(error))}") from None
    if type(stated := table.get("format")) is int and stated > FORMAT:
        raise InputError(f"{name} is in format {stated}, which version {VERSION} cannot read. Upgrade blind-census.")
    _check(table, _TOP, name)
    _check(table.get("privacy", {}), {"paths": _TEXTS}, f"{name}, [privacy]")
    for pattern in table.get("privacy", {}).get("paths", ()):
        check_path_pattern(pattern, name)
    for pattern in table.get("corrections", ()):
        check_pattern(pattern, name)
    for rule, fields in table.get("rules", {}).items():
        if not isinstance(fields, dict):
            raise InputError(f"{name}: give each hook rule a name, by writing its heading as [rules.NAME].")
        _check_rule(fields, f"{name}, [rules.{rule}]")
    return table


def index_line(sources: Sequence[str]) -> str:
    return f"index = {json.dumps(list(sources) if sources[1:] else ''.join(sources), ensure_ascii=False)}"


def with_index(data: bytes, sources: Sequence[str]) -> bytes:
    """The same file, comments and all, with other sources for its index."""
    text, replaced = _INDEX_VALUE.subn(lambda _: index_line(sources), decode(data, CONFIG), count=1)
    return (text if replaced else f"{index_line(sources)}\n{text}").encode()


def check_options(options: dict[str, Any]) -> None:
    """Check values from the command line that stand in for keys of the file."""
    for key, value in options.items():
        wanted, fits = _TOP[key]
        if not fits(value):
            raise InputError(f"--{key.replace('_', '-')} must be {wanted}; it is {value!r:.80}.")


def _remedy(text: str, error: str) -> str:
    """Text that was pasted from a web page holds characters that look right and are not."""
    place = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if "\xa0" in line:
        return "That line has a no-break space. Type its spaces again."
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return "That line has curly quotes. Text goes in straight ones."
    if line.startswith("```"):
        return "Remove the lines of backticks."
    return "Correct it; patterns and Windows paths need 'single quotes'."


def _check(table: dict[str, Any], kinds: dict[str, ValueKind], where: str) -> None:
    for key, value in table.items():
        if key not in kinds:
            if key in _TOP:
                raise InputError(f"{where}: `{key}` does not belong in this table. Move it above the first heading.")
            near = get_close_matches(key.lower(), kinds, 1)
            remedy = f"Did you mean `{near[0]}`?" if near else f"The keys are {', '.join(kinds)}."
            raise InputError(f"{where}: unknown key `{key}`. {remedy}")
        wanted, fits = kinds[key]
        if not fits(value):
            raise InputError(f"{where}: `{key}` must be {wanted}; it is {value!r:.80}.")


def _check_rule(rule: dict[str, Any], where: str) -> None:
    _check(rule, _RULE, where)
    if missing := [key for key in ("event", "pattern", "message") if key not in rule]:
        raise InputError(f"{where}: add {' and '.join(f'`{key}`' for key in missing)}.")
    if rule["event"] == PROMPT and ("tool" in rule or "field" in rule):
        raise InputError(f"{where}: a prompt has no tool or field. Remove the key, or use the event {BEFORE_TOOL}.")
    if rule["event"] == AFTER_TOOL and rule.get("action") == "deny":
        raise InputError(f"{where}: a tool that has run cannot be denied. Use the event {BEFORE_TOOL}.")
    if rule["event"] == BEFORE_TOOL and rule.get("field") == "output":
        raise InputError(f"{where}: a tool has no output before it runs. Use the event {AFTER_TOOL}.")
    check_pattern(rule["pattern"], where)
    check_pattern(rule.get("tool", ""), where)
