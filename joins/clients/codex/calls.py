"""Codex's tool calls. One call can stand in a file twice: as the model's request, and as a finished item."""

import re
import shlex
from typing import Any, NamedTuple

from msgspec.structs import replace

from frozen.events import Call, Event
from joins.clients.codex.rows import CodexItem, CodexPayload
from joins.clients.codex.scripts import UNKNOWN, calls_in, prints_output, result_in
from joins.clients.lines import ABSENT, EventPlace, amend, string, text_of, texts, value_of
from joins.clients.texts import patched_files, without_folders
from joins.paths import Glob, is_windows, normalise
from joins.shell.output import summarise
from joins.shell.reads import command_reads, may_read
from joins.shell.searches import files_found, finds_files, searched_by_command
from joins.tools import BUILT_IN, possible_paths

_SHELL_TOOLS = frozenset({"shell", "shell_command", "exec_command", "local_shell", "container.exec"})
_PATCH = "apply_patch"
_OWN_TOOLS = BUILT_IN | _SHELL_TOOLS | {"write_stdin"}
_CELL = re.compile(r"Script running with cell ID (\S+)")
_HEADER = re.compile(r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time: ))?((?:[A-Z][^\n]{0,200}\n){1,8}?)Output:\n?")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_IN_A_SHELL = re.compile(r"""[\w/]*sh -l?c (?:'[^']*+'|"'"|[\w./-])++""")
_REFUSED = re.compile(
    r"\w+ (?:command )?(?:failed|rejected)|aborted|failed (?:in|to)|unsupported call|approval policy|execution error"
    r"|apply_patch verification failed|tool call (?:error|failed)|user (?:cancelled|rejected)|command timed out",
    re.IGNORECASE,
)


class _Script(NamedTuple):
    calls: list[Call]
    prints_output: bool
    printed: list[str]


class CodexCalls:
    def __init__(self, events: list[Event], *, agent: str, detail: bool) -> None:
        """`agent` is the thread's id if it is a subagent's, and otherwise empty."""
        self._events, self._agent, self._detail = events, agent, detail
        self.briefed = 0
        """In a subagent's rollout: when it was last given a task."""
        self._by_id: dict[str, Call] = {}
        self._without_item: dict[tuple[str, str], list[Call]] = {}
        """This turn's requests that no item has repeated yet, by tool and command."""
        self._running: dict[str, tuple[Call, str]] = {}
        """Commands that outlasted their call, by Codex's number for the process, each with its output so far."""
        self._polls: dict[str, str] = {}
        self._early: dict[str, tuple[CodexPayload, int]] = {}
        """Results whose call has not come yet, each with its line."""
        self._scripts: dict[str, _Script] = {}
        """By the id of the call that will bring its output: its own, or a later `wait`."""
        self._cells: dict[str, _Script] = {}
        """Scripts that outlasted their call, by Codex's number for them."""
        self._unclear: list[Call] = []
        """The latest script's commands that it does not spell out. They stand until an item says what they were."""
        self._explained: set[str] = set()

    def _call(self, place: EventPlace, tool: str, ok: bool | None, cwd: str | None, api_id: str) -> Call:
        agent = self._agent
        return Call(*place, tool, ok, cwd=cwd, subagent=bool(agent), api_id=api_id, briefed=self.briefed, agent=agent)

    def requested(self, payload: CodexPayload, place: EventPlace, cwd: str | None) -> None:
        name = "local_shell" if payload.type == "local_shell_call" else string(payload.name) or ""
        given = _arguments(payload)
        call_id = str(payload.call_id or payload.id)
        call = self._call(place, name, None, cwd, call_id)
        if payload.type == "custom_tool_call" and name == "exec":
            self._scripts[call_id] = self._script(call, string(given) or "")
            self._by_id[call_id] = replace(call, tool="")  # The script itself is no event.
        else:
            if string(payload.namespace) and name not in _OWN_TOOLS:
                amend(call, tool=f"{payload.namespace.removesuffix('__')}__{name}")
            if (
                name == "wait"
                and isinstance(given, dict)
                and (cell := self._cells.pop(str(given.get("cell_id")), None))
            ):
                self._scripts[call_id] = cell
            self._add(call, given)
        if early := self._early.pop(call_id, None):
            self.answered(*early)

    def _add(self, call: Call, given: object) -> None:
        fields = given if isinstance(given, dict) else {}
        if call.tool == "write_stdin":
            self._polls[call.api_id] = str(fields.get("session_id"))
        elif call.tool in _SHELL_TOOLS:
            folder = string(fields.get("workdir") or fields.get("working_directory"))
            cwd = None if UNKNOWN in (folder or "") else normalise(folder, call.cwd) if folder else call.cwd
            _set_command(call, fields.get("cmd", fields.get("command")), cwd)
        elif call.tool == _PATCH:
            patch = string(given) or string(fields.get("input")) or ""
            text = without_folders(patch) if self._detail else None
            amend(call, paths=patched_files(patch), text=text, is_diff=self._detail)
        elif call.tool not in BUILT_IN:
            amend(call, paths=possible_paths(given), unreadable=not call.tool or given is None)
        self._by_id[call.api_id] = call
        self._without_item.setdefault(_likeness(call), []).append(call)
        self._events.append(call)

    def _script(self, outer: Call, program: str) -> _Script:
        calls = []
        for number, (tool, given) in enumerate(calls_in(program)):
            calls.append(replace(outer, id=f"{outer.id}/{number}", api_id=f"{outer.api_id}/{number}", tool=tool))
            self._add(calls[-1], given)
            if (calls[-1].command or "").startswith(UNKNOWN):
                amend(calls[-1], command=None, unreadable=True)
        self._unclear = [call for call in calls if call.unreadable or UNKNOWN in (call.command or "")]
        return _Script(calls, prints_output(program), [])

    def lines_of_lost_calls(self) -> list[int]:
        """The lines of the results whose call never came."""
        return [line for call_id, (_, line) in self._early.items() if call_id not in self._by_id]

    def answered(self, payload: CodexPayload, line: int) -> None:
        call_id = str(payload.call_id)
        if (call := self._by_id.get(call_id)) is None:
            self._early[call_id] = payload, line
        elif script := self._scripts.pop(call_id, None):
            amend(call, ok=True)
            self._script_answered(script, texts(payload.output))
        elif call.tool:
            self._settle(call, *_result(text_of(payload.output)))

    def _script_answered(self, script: _Script, blocks: list[str]) -> None:
        """After a header, there is one block for each time that the script printed."""
        first = blocks[0] if blocks else ""
        header = _HEADER.match(first)
        script.printed.extend([*filter(None, [first[header.end() if header else 0 :]]), *blocks[1:]])
        if cell := _CELL.match(first):
            self._cells[cell[1]] = script
            return
        results = list(map(result_in, script.printed))
        one_each = len(results) == len(script.calls)
        together = "\n".join(text for _, _, text in results)
        failed = first.startswith("Script failed") or _REFUSED.match(first) is not None
        for number, call in enumerate(script.calls):
            if call.ok is not None:  # Its item came first.
                continue
            if failed:  # Which of several calls stopped the script is not known.
                amend(call, ok=len(script.calls) > 1)
            else:
                code, process, text = results[number] if one_each else (None, None, together)
                self._settle(call, code or 0, process, text if script.prints_output else "")
            is_cut = call.output is not None and None in call.output.parts
            if call.command and len(script.calls) > 1 and (failed or (is_cut and not one_each)):
                reads = command_reads(call.command, call.cwd, powershell=call.tool == "PowerShell")
                amend(call, perhaps=tuple(reads.shown), unreadable=any(type(path) is Glob for path in reads.shown))

    def _settle(self, call: Call, code: int | None, process: str | None, text: str) -> None:
        if call.tool == "write_stdin":
            amend(call, ok=True)
            if (running := self._running.pop(self._polls.pop(call.api_id, ""), None)) is None:
                return
            call, text = running[0], running[1] + text
        if process is not None:
            self._running[process] = call, text
            self._finish(call, 0, text)  # What it printed so far was shown, however it ends.
        elif code is not None:
            self._finish(call, code, text)
        elif _REFUSED.match(text):
            amend(call, ok=False)
        elif call.ok is None:
            amend(call, ok=True, unreadable=call.unreadable or (call.command is not None and may_read(call.command)))

    def mcp_ended(self, payload: CodexPayload) -> None:
        if call := self._by_id.get(str(payload.call_id)):
            match value_of(payload.result):
                case {"Err": _} | {"Ok": {"isError": True}}:
                    amend(call, ok=False)

    def completed(self, item: CodexItem, place: EventPlace, cwd: str | None) -> None:
        ok = item.status != "failed"
        call = self._call(place, _PATCH, ok, cwd, item.id)
        if item.type == "CommandExecution":
            _set_command(call, item.command, item.cwd or cwd)
            amend(call, ok=None)
            self._explained.update(call.id for call in self._unclear)
        elif item.type == "FileChange":
            changes = value_of(item.changes)
            changes = changes if isinstance(changes, dict) else {}
            amend(call, ok=item.status in (None, "completed"), paths=tuple(changes))
            amend(call, text=_changes_as_patch(changes) if self._detail else None, is_diff=self._detail)
        else:
            amend(call, tool=f"mcp__{item.server}__{item.tool}", paths=possible_paths(value_of(item.arguments)))
        if (request := self._request_of(item, call)) is None:
            self._events.append(request := call)
        if item.type != "CommandExecution":
            amend(request, ok=call.ok)
        elif request.ok is None and item.exit_code is not None:
            stored = item.aggregated_output is not ABSENT
            self._finish(request, item.exit_code, text_of(item.aggregated_output) if stored else None)

    def _request_of(self, item: CodexItem, call: Call) -> Call | None:
        if request := self._by_id.get(item.id):
            return request if request.tool else None
        alike = self._without_item.get(_likeness(call))
        return alike.pop() if alike else None

    def new_turn(self) -> None:
        self._without_item.clear()
        self._unclear = []

    def is_redundant(self, event: Event) -> bool:
        """Whether the event stands for commands of a script that have since become events of their own."""
        return event.id in self._explained

    def _finish(self, call: Call, exit_code: int, text: str | None) -> None:
        amend(call, ok=exit_code == 0)
        if call.command and text and finds_files(call.command):
            lines = searched_by_command(_without_shell(call.command), text, call.cwd)
            amend(call, found=files_found(text), searched=tuple(lines.items()))
        if call.command and text is not None and may_read(call.command, powershell=call.tool == "PowerShell"):
            amend(call, output=summarise(_without_shell(call.command), text))


def _arguments(payload: CodexPayload) -> Any:
    if payload.type == "local_shell_call":
        return value_of(payload.action)
    if payload.type == "custom_tool_call":
        return value_of(payload.input)
    given = value_of(payload.arguments)
    return value_of(given) if isinstance(given, str) else given


def _set_command(call: Call, command: object, cwd: str | None) -> None:
    amend(call, tool="Bash", cwd=cwd)
    match command:
        case str():  # A bare command goes to the user's own shell.
            amend(call, command=command, tool="PowerShell" if cwd and is_windows(normalise(cwd)) else "Bash")
        case [*words] if words:
            amend(call, command=shlex.join(map(str, words)))
        case _:
            amend(call, unreadable=True)


def _without_shell(command: str) -> str:
    """The command without the shell that Codex put around it."""
    return shlex.split(command)[2] if _IN_A_SHELL.fullmatch(command) else command


def _likeness(call: Call) -> tuple[str, str]:
    return ("", _without_shell(call.command)) if call.command is not None else (call.tool, "")


def _result(output: str) -> tuple[int | None, str | None, str]:
    """The exit code, the number of a process that is still running, and the text."""
    match value_of(output) if output.startswith("{") else None:
        case {"output": str(text), "metadata": {"exit_code": int(code)}}:
            return code, None, text
    if not (header := _HEADER.match(output)):
        return None, None, output
    exited, running = _EXIT_CODE.search(header[1]), _RUNNING.search(header[1])
    return int(exited[1]) if exited else None, running[1] if running else None, output[header.end() :]


def _changes_as_patch(changes: dict[str, Any]) -> str:
    sections = []
    for path, change in changes.items():
        match change:
            case {"unified_diff": str(text)}:
                sections.append(f"*** Update File: {path}\n{text}")
            case {"type": "add", "content": str(text)}:
                sections.append("\n+".join([f"*** Add File: {path}", *text.splitlines()]))
            case {"type": "delete"}:
                sections.append(f"*** Delete File: {path}")
    return without_folders("\n".join(sections))
