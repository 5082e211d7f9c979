"""Builds one session's events for a reader, so that the reader has only to say what its client's rows mean."""

import re
from collections.abc import Mapping
from typing import Any

from frozen.events import READER_RULES, Call, Event, Prompt, Reply, Sender, Span, Tokens, Transcript, Unanswered
from joins.clients.authors import sender_by_text
from joins.clients.interface import Client
from joins.clients.lines import EventPlace, amend, string
from joins.clients.prompts import Conversation, unmarked_machine_prompts
from joins.clients.texts import diff, patched_files, without_folders
from joins.paths import is_windows, normalise
from joins.shell.output import summarise
from joins.shell.reads import may_read
from joins.shell.searches import files_found, finds_files, searched_by_command, searched_by_tool
from joins.tools import BUILT_IN, EDITORS, SHELLS, SUBAGENTS, possible_paths

_NOT_THERE = re.compile(r"not found|does not exist|ENOENT", re.IGNORECASE)
_FILE_HEADING = re.compile(r"File: (.+)|(\S.*) \(\d+ match\(es\)\):|((?:/|[A-Za-z]:\\).*):")
_MATCHED_LINE = re.compile(r"L\d+[:-]| +\S")


def fields_of(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items_of(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count_in(fields: Mapping[str, Any], name: str) -> int:
    return value if type(value := fields.get(name)) is int else 0


def _first_text(given: Mapping[str, Any], *names: str) -> str | None:
    return next((given[name] for name in names if isinstance(given.get(name), str)), None)


class SessionEvents:
    def __init__(self, client: Client, session: str, *, detail: bool) -> None:
        self._client, self.session, self._detail = client, session, detail
        self.events: list[Event] = []
        self.conversation = Conversation(self.events)
        self.version = client.version("")
        self.cwd: str | None = None
        self.branch: str | None = None
        self.waiting: Prompt | None = None
        """The prompt to which the agent has not yet begun to reply."""
        self.has_subagents = False
        self._times: list[int] = []

    def place(self, name: object, time: int, line: int) -> EventPlace:
        """Some clients use one id in many sessions, so the session is a part of each event's."""
        self._times.append(time)
        return f"{self.session}:{name}", self.session, time, line

    def prompt(self, place: EventPlace, text: str, sender: Sender | None = None, *, queued: bool = False) -> Prompt:
        if self.waiting and not queued and not self.conversation.is_stopped:
            self.conversation.stopped("interrupted")
        sender = sender or sender_by_text(text)
        self.waiting = Prompt(*place, text, self.version, queued, sender=sender, branch=self.branch or "")
        self.conversation.add(self.waiting)
        return self.waiting

    def reply(self, place: EventPlace, model: str, text: str, tokens: Tokens, *, subagent: bool = False) -> None:
        if not subagent:
            if self.waiting:
                amend(self.waiting, model=model)
            if self.conversation.is_stopped:
                self.conversation.went_on()
            self.waiting = None
            self.conversation.said.append(text)
        self.has_subagents |= subagent
        if self._detail:
            self.events.append(Reply(*place, model, tokens, text, subagent))

    def stopped(self, reason: Unanswered) -> None:
        self.conversation.stopped(reason)

    def call(self, place: EventPlace, tool: str, given: object, *, subagent: bool = False, briefed: int = 0) -> Call:
        """`tool` is a name from `joins.tools`, or else the client's own. The arguments are under their usual names."""
        fields = fields_of(given)
        path = _first_text(fields, "file_path", "filePath", "absolute_path", "path")
        call = Call(*place, tool, None, path, cwd=self.cwd, subagent=subagent, briefed=briefed)
        if tool in SHELLS:
            folder, command = _first_text(fields, "workdir", "dir_path", "directory"), string(fields.get("command"))
            amend(call, command=command, cwd=normalise(folder, self.cwd) if folder else self.cwd)
            amend(call, tool="PowerShell" if is_windows(normalise(self.cwd or "/")) else tool, unreadable=not command)
        elif tool == "Read":
            amend(call, unreadable=path is None)
        elif tool == "Skill":
            amend(call, subject=(name := _first_text(fields, "skill", "name")), unreadable=name is None)
        elif tool in SUBAGENTS:
            amend(call, subject=_first_text(fields, "subagent_type", "agent_type", "agent_name"))
        elif tool in EDITORS:
            self._edit(call, fields, string(given) or _first_text(fields, "patchText", "input", "patch"))
        elif tool not in BUILT_IN:
            amend(call, paths=possible_paths(given))
        self.events.append(call)
        return call

    def _edit(self, call: Call, fields: Mapping[str, Any], patch: str | None) -> None:
        if patch:
            amend(call, paths=patched_files(patch))
        if not self._detail:
            return
        old, new = (_first_text(fields, f"{side}_string", f"{side}_str", f"{side}String") for side in ("old", "new"))
        if patch or old is not None:
            amend(call, text=without_folders(patch) if patch else diff(old or "", new or ""), is_diff=True)
        else:
            amend(call, text=_first_text(fields, "content", "file_text"))

    def failed(self, call: Call, error: str) -> None:
        """The call was refused, or could not be made."""
        amend(call, ok=False, not_there=call.tool == "Read" and _NOT_THERE.search(error, 0, 300) is not None)

    def answered(self, call: Call, output: str, exit_code: int = 0) -> None:
        amend(call, ok=exit_code == 0)
        if call.tool in ("Grep", "Glob"):
            output = _as_grep_prints(output)
            lines = searched_by_tool(None, 0, output, call.cwd) if call.tool == "Grep" else {}
            amend(call, found=files_found(output), searched=tuple(lines.items()))
        elif call.command:
            if finds_files(call.command):
                lines = searched_by_command(call.command, output, call.cwd)
                amend(call, found=files_found(output), searched=tuple(lines.items()))
            if may_read(call.command, powershell=call.tool == "PowerShell"):
                amend(call, output=summarise(call.command, output))

    def keep_text(self, call: Call, text: str) -> None:
        """The text of a skill that was loaded, against which a judge can hold the work."""
        if self._detail:
            amend(call, text=text.strip())

    def transcript(self, source: str, digest: str, damage: Mapping[str, int], *, main: bool = True) -> Transcript:
        prompts = [event for event in self.events if type(event) is Prompt]
        span = Span(
            self.session,
            min(self._times, default=0),
            max(self._times, default=0),
            main=main,
            subagents=self.has_subagents,
            versions=(self.version,),
            cwd=self.cwd,
            branch=self.branch,
            unmarked_machine_prompts=unmarked_machine_prompts(prompts),
        )
        return Transcript(
            source,
            self._client.id if self._times else "empty" if self.session else "unrecognised",
            spans=(span,) if self._times else (),
            events=tuple(self.events),
            damage=dict(damage),
            reader_rules=READER_RULES,
            blake3=digest,
        )


def _as_grep_prints(output: str) -> str:
    """These clients name a file once, above its matching lines. `grep` names it on each."""
    path, lines = "", []
    for line in output.split("\n"):
        if heading := _FILE_HEADING.fullmatch(line):
            path = next(filter(None, heading.groups()))
        else:
            lines.append(f"{path}:{line}" if path and _MATCHED_LINE.match(line) else line)
    return "\n".join(lines)
