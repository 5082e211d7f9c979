"""The hook that `census fix` installs for a trigger: it puts a note's text in front of the model before an act.

Claude Code shows a hook's extra context only after the call has run, and a rule with `paths` only after a Read. So the
first matching call is refused, with the note's text as the reason, and the agent makes it again. That happens once for
each session and subagent, and once more after each compaction. If anything fails, the call goes ahead.

Its arguments are the project's folder, the note's name, the note's file, and conditions such as `edited *.go`.
"""

import os
import sys
import time

from census.hooks.fastjson import loads
from census.hooks.folder import file_name
from census.hooks.payload import BEFORE_TOOL, HookOutput, Payload
from frozen.hook_data import TRIGGER_OPENING

MOST_CHARACTERS = 30_000
"""Of a note's text. Claude Code passes on a reason of this length whole."""
_SAME_REPLY_SECONDS = 60
_KEEP_SECONDS = 60 * 86_400
_TAIL_BYTES = 1_000_000


def meets(act: str, condition: str) -> bool:
    """A condition is an act, such as `ran git commit`, in which one `*` may stand for any text.

    A program alone stands for all of its subcommands.
    """
    start, star, end = condition.partition("*")
    if star:
        return act.startswith(start) and act.endswith(end)
    return act == condition or (act.startswith("ran ") and act.split()[:2] == condition.split())


def main() -> None:
    project, name, file, *conditions = sys.argv[1:]
    output = HookOutput()
    try:
        output.refusals += respond(Payload.parse(sys.stdin.buffer.read()), project, name, file, conditions)
    except (OSError, ValueError, LookupError) as error:
        output.for_user.append(f"blind-census could not give the agent {name}: {error}")
    sys.stdout.buffer.write(output.render(BEFORE_TOOL).encode())


def respond(payload: Payload, project: str, name: str, file: str, conditions: list[str]) -> list[str]:
    """The reason for which to refuse the call, if there is one."""
    folder = os.path.join(os.path.expanduser("~"), ".cache", "blind-census", "triggers")
    mark = os.path.join(folder, f"{file_name(payload.session)}.{file_name(name)}.{file_name(payload.agent or 'main')}")
    if payload.event != BEFORE_TOOL:
        _forget(folder, os.path.basename(mark))
        return []
    given = os.path.exists(mark)
    if given and time.time() - os.path.getmtime(mark) > _SAME_REPLY_SECONDS:
        return []
    if not any(meets(act, condition) for act in _acts(payload, project, conditions) for condition in conditions):
        return []
    if given:
        with open(mark, encoding="utf-8") as refused:
            too_early = _in_one_reply(payload.transcript, refused.read(), payload.call)
        return [f"First read the text of {name} above. Then make the same call again."] if too_early else []
    with open(file, encoding="utf-8-sig", errors="replace") as note:
        text = note.read(MOST_CHARACTERS + 1)
    has_it = not payload.agent and _is_loaded(payload.transcript, file)
    # The mark comes first: a refusal that nothing remembers would be repeated for ever.
    os.makedirs(folder, 0o700, exist_ok=True)
    with open(mark, "w", encoding="utf-8") as refused:
        refused.write("" if has_it else payload.call)
    rest = f"\n[Read the rest in {file}]" if len(text) > MOST_CHARACTERS else ""
    return [] if has_it else [f"{TRIGGER_OPENING}\nName: {name}\nFile: {file}\n\n{text[:MOST_CHARACTERS]}{rest}"]


def _forget(folder: str, mark: str) -> None:
    """After a compaction, remove this session's mark. Those of sessions that ended long ago go too."""
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        if entry.name == mark or time.time() - entry.stat().st_mtime > _KEEP_SECONDS:
            os.remove(entry.path)


def _acts(payload: Payload, project: str, conditions: list[str]) -> list[str]:
    """As the census tells them from a transcript. Its parsers are loaded only if the call has a condition's word."""
    command, path = payload.argument("command"), payload.argument("file_path") or payload.argument("notebook_path")
    words = (condition.split()[-1].rstrip("/*").rpartition("*")[2].rpartition("/")[2] for condition in conditions)
    if not any(word in command or word in path for word in words):
        return []
    from frozen.events import Call
    from joins.acts import acts_of
    from joins.paths import normalise

    call = Call("", "", 0, 0, payload.tool, path=path or None, command=command or None, cwd=payload.cwd or None)
    return [str(act) for act in acts_of(call, [normalise(project)])]


def _transcript(path: str, last_bytes: int | None = None) -> bytes:
    """A session that is not saved has none."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - last_bytes) if last_bytes else 0)
        return file.read()


def _is_loaded(transcript: str, file: str) -> bool:
    """Whether the agent has read the file, or loaded its skill, since the last compaction.

    Each sign starts with a bare quote, which cannot stand inside a JSON string. So a mere mention is none.
    """
    held = _transcript(transcript).rpartition(b'"subtype":"compact_boundary"')[2]
    signs = (f'"filePath":"{file}"', f'"Base directory for this skill: {os.path.dirname(file)}\n')
    return any(sign.replace("\\", "\\\\").replace("\n", "\\n").encode() in held for sign in signs)


def _in_one_reply(transcript: str, first_call: str, second_call: str) -> bool:
    """Whether the model made both calls at once, and so made the second without the note."""
    if not first_call or not second_call:
        return False
    replies = {}
    for line in _transcript(transcript, _TAIL_BYTES).split(b"\n")[1:-1]:
        for call in (first_call, second_call):
            if f'"id":"{call}"'.encode() in line:
                match loads(line.decode(errors="replace")):
                    case {"type": "assistant", "message": {"id": str(reply)}}:
                        replies[call] = reply
    return len(replies) == 2 and replies[first_call] == replies[second_call]
