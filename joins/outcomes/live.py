"""Whether a tool call that a hook has just been told of opened a note, by the same test as the census uses."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from frozen.events import Call
from joins.outcomes.opens import shown_in
from joins.outcomes.targets import NoteIndex, SkillNames, Target, is_file
from joins.tools import BUILT_IN, SHELLS, SKILL_LOADERS, possible_paths
from joins.transcripts.claude.calls import shows_no_text, skill_called
from joins.transcripts.fields import string
from joins.transcripts.output import summarise


def opens_a_note(
    tool: str,
    given: Mapping[str, object],
    response: object,
    cwd: str | None,
    notes: Sequence[str],
    *,
    same_file: Callable[[str, str], bool] = lambda note, path: False,
) -> bool:
    """From a hook's `tool_name`, `tool_input` and `tool_response`, for a call that succeeded.

    Whatever the census could count is accepted: also a stub, and a file of which the output does not tell.
    """
    shown = shown_in(_call(tool, given, response if isinstance(response, dict) else {}, cwd))
    paths, skills = [*shown.paths, *shown.perhaps], SkillNames({})
    targets = [Target((path,), skills.of_file(path)) for path in paths]
    targets += [Target((), skills.of_call(shown.skill))] if shown.skill else []
    index = NoteIndex(notes)
    return any(map(index.notes_of, targets)) or any(
        is_file(note, path) or same_file(note, path) for path in paths for note in notes
    )


def _call(tool: str, given: Mapping[str, object], response: Mapping[str, object], cwd: str | None) -> Call:
    path = string(given.get("file_path") or given.get("notebook_path"))
    call = Call("", "", 0, 0, tool, True, path, cwd=cwd or None)
    if tool in SKILL_LOADERS:
        return replace(
            call,
            subject=string(response.get("commandName")) or skill_called(given.get("skill") or given.get("command")),
        )
    if tool not in BUILT_IN:
        return replace(call, paths=possible_paths(given))
    if tool not in SHELLS or (command := string(given.get("command"))) is None:
        return replace(call, ok=False) if shows_no_text(response) else call
    printed = f"{response.get('stdout')}\n{response.get('stderr', '')}"
    output = summarise(command, printed) if "stdout" in response else None
    return replace(call, command=command, background=given.get("run_in_background") is True, output=output)
