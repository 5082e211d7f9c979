"""Tool calls, each paired with its result."""

import re
from collections import Counter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import force_setattr

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Attached, Call, Event, Output
from frozen.hook_data import TRIGGER_OPENING
from frozen.note_index import may_be_note
from joins.clients.claude.rows import Block, ClaudeRow, place_of
from joins.clients.claude.text import hook_objection, skill_text
from joins.clients.lines import amend, string, text_of, value_of
from joins.clients.texts import diff
from joins.fingerprints import line_hashes
from joins.shell.output import summarise
from joins.shell.reads import may_read
from joins.shell.searches import files_found, finds_files, searched_by_command, searched_by_tool
from joins.tools import BUILT_IN, EDITORS, FILE_READERS, SHELLS, SKILL_LOADERS, possible_paths, without_failed

_LINE_NUMBER = re.compile(r"^ *\d+[\t→]", re.MULTILINE)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code:? -?\d+\n?")
_REFUSAL = re.compile(r"<tool_use_error>|user doesn't want|[Pp]ermissions? (?:to|for)|approval|blocked|interrupted")
_LONGEST_NOTICE = 1000
"""In bytes. A longer answer to a Read is the file's text, and is not decoded."""
_NOTICE = re.compile(rb'\[|"(?:File unchanged|(?: |\\[nrt])*(?:<|\\u003c)system-reminder)')
"""How the JSON of an answer starts if it may be a notice."""
_UNCHANGED, _DETAILS_START = re.compile(rb'"file_unchanged"'), 200
_NOT_THERE = re.compile(rb"File does not exist|ENOENT")
_TRIGGER = re.compile(re.escape(TRIGGER_OPENING[:40].encode()))
_FROM_A_HOOK = re.compile(rb" hook (?:error|feedback):")
_GIVEN = re.compile(rf"{re.escape(TRIGGER_OPENING)}\nName: (.+)\nFile: (.+)")
_NO_TEXT = re.compile(r"\s*<system-reminder>\s*Warning: the file exists but")


class _Input(Struct, gc=False):
    # Any tool may use these names for values of any type.
    file_path: Any = None
    notebook_path: Any = None
    path: Any = None
    command: Any = None
    run_in_background: Any = None
    offset: Any = None
    limit: Any = None
    skill: Any = None
    subagent_type: Any = None
    output_mode: Any = None
    context: Any = None
    after: Any = msgspec.field(default=None, name="-A")
    around: Any = msgspec.field(default=None, name="-C")


_decode_input = msgspec.json.Decoder(_Input).decode


class ClaudeCalls:
    """Appends each call to `events` as it is made, and completes it when its result comes."""

    def __init__(self, events: list[Event], damage: Counter[str], detail: bool) -> None:
        self._events, self._damage, self._detail = events, damage, detail
        self.by_tool_id: dict[str, Call] = {}
        self.briefed: dict[str, int] = {}
        """When each subagent was last given a task."""
        self._partial_reads: set[str] = set()
        self._early: dict[str, tuple[ClaudeRow, Block, int]] = {}
        self._loading: dict[bool, Call] = {}
        """The Skill call whose text is still to come, in the main thread and among subagents."""
        self._contexts: dict[str, int] = {}
        """For each Grep call that prints lines, how many it asked for after a match."""

    def made(self, row: ClaudeRow, block: Block, line: int, position: int, reply_id: str | None) -> None:
        try:
            given = _decode_input(block.input)
        except msgspec.DecodeError:
            given = _Input()
        name, session, time, _ = place_of(row, line)
        tool, path = block.name, given.file_path or given.notebook_path or given.path
        call = Call(
            f"{name}/{position}",
            session,
            time,
            line,
            tool,
            None,
            path if isinstance(path, str) else None,
            cwd=row.cwd,
            subagent=row.is_sidechain is True,
            api_id=f"{reply_id}/{block.id}" if reply_id and block.id else "",
        )
        if call.subagent:
            amend(call, agent=row.agent, briefed=self.briefed.get(row.agent, 0))
        if tool != "Read" or call.path is None:
            self._describe(call, given, block)
        elif given.offset or given.limit:
            self._partial_reads.add(block.id)
        self.by_tool_id[block.id] = call
        self._events.append(call)
        if self._early and (early := self._early.pop(block.id, None)):
            self.answered(*early)

    def _describe(self, call: Call, given: _Input, block: Block) -> None:
        tool = call.tool
        if tool in SHELLS:
            amend(call, command=string(given.command), background=given.run_in_background is True)
        elif tool in SKILL_LOADERS:
            amend(call, subject=skill_called(given.skill or given.command))
        elif tool not in BUILT_IN:
            amend(call, paths=possible_paths(value_of(block.input)))
        elif tool == "Grep" and given.output_mode == "content":
            self._contexts[block.id] = max(n for n in (0, given.after, given.around, given.context) if type(n) is int)
        elif given.subagent_type:
            amend(call, subject=string(given.subagent_type))
        if self._detail and (tool in EDITORS or tool not in BUILT_IN):
            fields = value_of(block.input)
            is_diff = isinstance(fields, dict) and not fields.keys().isdisjoint(("old_string", "edits"))
            amend(call, text=_written(fields), is_diff=is_diff)
        needed = call.path if tool in FILE_READERS else call.command if tool in SHELLS else tool
        if needed is None or not tool or (tool in SKILL_LOADERS and call.subject is None):
            self._damage["call without its input"] += 1
            amend(call, unreadable=True)

    def answered(self, row: ClaudeRow, block: Block, line: int) -> None:
        if (call := self.by_tool_id.get(block.tool_use_id)) is None:
            self._early[block.tool_use_id] = row, block, line
            return
        if call.ok is not None:
            return
        force_setattr(call, "ok", not block.is_error)
        if block.is_error and _TRIGGER.search(block.content, 0, _LONGEST_NOTICE):
            self._given_by_a_trigger(call, text_of(block.content), line)
        elif block.is_error and _FROM_A_HOOK.search(block.content, 0, _DETAILS_START):
            self._given(call, line, lines=line_hashes(hook_objection(text_of(block.content))))
        if call.tool in ("Grep", "Glob") or (call.command and finds_files(call.command)):
            self._searched(call, text_of(block.content), block)
        if call.command is not None:
            if not call.background and may_read(call.command, powershell=call.tool == "PowerShell"):
                amend(
                    call, output=_command_output(call.command, text_of(block.content), row.version, failed=not call.ok)
                )
        elif block.is_error:
            amend(call, not_there=call.tool == "Read" and _NOT_THERE.search(block.content, 0, 300) is not None)
        elif call.tool == "Read":
            if self._detail or len(block.content) < _LONGEST_NOTICE:
                self._read(call, row, block)
        elif call.tool in SKILL_LOADERS:
            self._launched(call, row)
        elif call.paths and b"Error" in bytes(block.content):
            amend(call, paths=without_failed(call.paths, text_of(block.content)), path=None)

    def _given_by_a_trigger(self, call: Call, reason: str, line: int) -> None:
        """The hook that `census fix` installs refuses a call, with a note's text as the reason."""
        if given := _GIVEN.search(reason):
            skill = given[1].removeprefix(SKILL_PREFIX) if given[1].startswith(SKILL_PREFIX) else None
            self._given(call, line, given[2], skill)

    def _given(
        self, call: Call, line: int, path: str | None = None, skill: str | None = None, lines: tuple[int, ...] = ()
    ) -> None:
        place = f"{call.id}/given", call.session, call.time, line
        given = Attached(*place, path, skill, lines=lines, by_hook=True)
        amend(given, subagent=call.subagent, briefed=call.briefed, agent=call.agent)
        self._events.append(given)

    def _searched(self, call: Call, output: str, block: Block) -> None:
        lines: dict[str, int] = {}
        if call.command:
            lines = searched_by_command(call.command, output, call.cwd)
        elif call.ok and (context := self._contexts.pop(block.tool_use_id, None)) is not None:
            lines = searched_by_tool(call.path, context, output, call.cwd)
        amend(call, found=files_found(output), searched=tuple(lines.items()))

    def _read(self, call: Call, row: ClaudeRow, block: Block) -> None:
        if len(block.content) < _LONGEST_NOTICE:
            said = text_of(block.content) if _NOTICE.match(block.content) else ""
            if said.startswith("File unchanged since") or _UNCHANGED.search(row.tool_use_result, 0, _DETAILS_START):
                amend(call, unchanged=True)
                return
            if said and _NO_TEXT.match(said):
                amend(call, output=Output())
                return
        whole = block.tool_use_id not in self._partial_reads
        if self._detail and whole and may_be_note(call.path or ""):
            amend(call, text=_file_text(row, block))

    def _launched(self, call: Call, row: ClaudeRow) -> None:
        result = value_of(row.tool_use_result)
        result = result if isinstance(result, dict) else {}
        amend(call, subject=string(result.get("commandName")) or call.subject)
        if result.get("status") == "forked":  # The skill's text went to a subagent of its own.
            amend(call, subagent=True, agent="")
        else:
            self._loading[call.subagent] = call

    def take_skill_text(self, row: ClaudeRow, text: str) -> bool:
        """Give a Skill call the text that follows it. False where this row follows no such call."""
        call = self._loading.pop(row.is_sidechain is True, None)
        call = self.by_tool_id.get(string(row.source_tool_use_id) or "", call)
        if call is None or call.tool not in SKILL_LOADERS:
            return False
        path, body = skill_text(text)
        if call.path is None and call.text is None:
            amend(call, path=path, text=body if self._detail else None, lines=line_hashes(body))
        return True

    def new_turn(self) -> None:
        self._loading.pop(False, None)

    def unreadable(self, row: ClaudeRow, line: int, suffix: str) -> Call:
        name, session, time, _ = place_of(row, line)
        return Call(f"{name}/{suffix}", session, time, line, "", subagent=row.is_sidechain is True, unreadable=True)

    def without_their_calls(self) -> list[Call]:
        """What can be said of each result whose call never came. Most say which tool they are from."""
        calls = []
        for row, block, line in self._early.values():
            self._damage["result without its call"] += 1
            call = self.unreadable(row, line, f"result/{block.tool_use_id}")
            match value_of(row.tool_use_result):
                case {"file": {"filePath": str(path)}}:
                    amend(call, tool="Read", path=path, cwd=row.cwd, unreadable=False)
                    self._read(call, row, block)
                case {"structuredPatch": _} | {"filenames": _} | {"newTodos": _} | {"agentId": _}:
                    continue
            if not block.is_error:
                calls.append(call)
        return calls


def _command_output(command: str, text: str, version: str, *, failed: bool) -> Output | None:
    """None for a command that was refused, and so never ran."""
    if not failed:
        return summarise(command, text)
    if status := _EXIT_CODE.match(text):
        return summarise(command, text[status.end() :])
    # Version 1 gives a failed command's output with no line about its status.
    return summarise(command, text) if version.startswith("1.") and not _REFUSAL.search(text, 0, 300) else None


def skill_called(given: object) -> str | None:
    """The name in a Skill call's input, which may hold a slash and arguments too."""
    words = (string(given) or "").split()
    return words[0].removeprefix("/") if words else None


def shows_no_text(result: object) -> bool:
    """Whether the details of a Read's result say that it started past the end of the file."""
    match result:
        case {"file": {"startLine": int(start), "totalLines": int(total)}}:
            return start > total
    return False


def _written(given: object) -> str | None:
    match given:
        case {"old_string": str(old), "new_string": str(new)} | {"oldText": str(old), "newText": str(new)}:
            return diff(old, new) or None
        case {"edits": list(edits)}:
            return "\n".join(filter(None, map(_written, edits))) or None
        case {"content": str(text)} | {"new_source": str(text)} | {"new_string": str(text)}:
            return text or None
    return None


def _file_text(row: ClaudeRow, block: Block) -> str | None:
    match value_of(row.tool_use_result):
        case {"file": {"content": str(text)}}:
            return text
        case None:  # A subagent's rows hold only the numbered lines that the model saw.
            return _LINE_NUMBER.sub("", text_of(block.content))
    return None
