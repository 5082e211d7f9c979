"""Which sessions edited a written rule. A rule is often written in the session that broke it, so those are unfair."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from frozen.events import Call, Event
from joins.rules.rulebook import WrittenRule, words_of

_WRITING_TOOLS = re.compile(r"edit|write|patch", re.IGNORECASE)
_WRITING_COMMAND = re.compile(r"\b(?:tee|apply_patch|mv|cp|rm)\b|\b(?:sed|perl)\b[^|;&\n]*\s-\w*i")
_FILE_NAME = re.compile(r"[^\s/\\'\"<>|;&()=]+")
_REDIRECTED = re.compile(r">[ \t]*([^\s<>|;&()]+)")
_QUOTED_LENGTH = 60
"""How much of a rule's beginning must stand in a session's work to show that the session wrote or removed it."""


class RuledTurn(NamedTuple):
    session: str
    time: int
    in_force: frozenset[int]
    work: str


def edited_rules(
    rules: Sequence[WrittenRule], turns: Sequence[RuledTurn], events: Mapping[str, Iterable[Event]]
) -> dict[str, set[int]]:
    """By session, the positions of the rules that it edited. `turns` are one project's, in the order of time.

    A session edited a rule if it wrote to the rule's file, and either the next session to start found the rule added
    or gone, or its own work shows the rule's words. A rule that was in force in every turn was not edited.
    """
    by_file: dict[str, set[int]] = {}
    always = frozenset.intersection(*{turn.in_force for turn in turns}) if turns else frozenset[int]()
    for at, rule in enumerate(rules):
        if at not in always:
            by_file.setdefault(_file_name(rule.file), set()).add(at)
    by_session: dict[str, list[RuledTurn]] = {}
    for turn in turns:
        by_session.setdefault(turn.session, []).append(turn)
    first_turns = [own[0] for own in by_session.values()]

    edited: dict[str, set[int]] = {}
    for session, own in by_session.items() if by_file else ():
        writes = [(time, name) for time, name in _writes(events.get(session, ())) if name in by_file]
        work = words_of(" ".join(turn.work for turn in own)) if writes else ""
        for time, name in writes:
            following = bisect_right(first_turns, time, key=lambda turn: turn.time)
            changed = own[0].in_force ^ (first_turns[following] if following < len(first_turns) else own[-1]).in_force
            edited.setdefault(session, set()).update(
                at for at in by_file[name] if (at in changed and not rules[at].scope) or _beginning(rules[at]) in work
            )
    return edited


def _beginning(rule: WrittenRule) -> str:
    return words_of(rule.text.removeprefix("```\n").partition("\n")[0])[:_QUOTED_LENGTH]


def _file_name(path: str) -> str:
    """Files are compared by name: a worktree's copy, or a file that --notes supplied, lies in another folder."""
    name = re.split(r"[/\\]", path.strip("'\""))[-1].casefold()
    return "claude.md" if name == "agents.md" else name  # One is often a link to the other.


def _writes(events: Iterable[Event]) -> Iterator[tuple[int, str]]:
    """The time and the file's name of each call that may have changed a file."""
    for call in (event for event in events if isinstance(event, Call) and event.ok is not False):
        if call.command is None:
            paths = list(filter(None, (call.path, *call.paths))) if _WRITING_TOOLS.search(call.tool) else []
        else:
            paths = (_FILE_NAME if _WRITING_COMMAND.search(call.command) else _REDIRECTED).findall(call.command)
        yield from ((call.time, _file_name(path)) for path in paths)
