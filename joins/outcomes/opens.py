"""Which files and skills a tool call showed to the agent, and which notes those are."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Call
from frozen.outcomes import Route
from joins.clients.claude.calls import shows_no_text, skill_called
from joins.clients.lines import string
from joins.clients.registry import CLIENTS_WORKTREE, SKILL_FOLDERS
from joins.paths import IN_A_WORKTREE, Glob, file_key, matches, normalise
from joins.shell.actions import actions
from joins.shell.output import summarise
from joins.shell.reads import command_reads
from joins.tools import BUILT_IN, EDITORS, FILE_READERS, SHELLS, SKILL_LOADERS, possible_paths, shows_files


class Shown(NamedTuple):
    """What one call showed. Paths are normalised, and a pattern is a `joins.paths.Glob`."""

    route: Route = "read"
    paths: Sequence[str] = ()
    skill: str | None = None
    perhaps: Sequence[str] = ()
    """Files of which the call does not tell whether it showed them."""
    cut: Sequence[str] = ()
    """Files that a command printed, in a part of its output that the client left out."""
    anything: bool = False
    """The call could not be interpreted, so it may have shown any file."""


_NOTHING = Shown()
_MARKDOWN = re.compile(r"\.m(?:d[cx]?|arkdown)\b", re.IGNORECASE)
_MAY_WRITE = re.compile(r">(?!&[12]| ?/dev/null)|\btee\b|\bsed\b.* -(?:-in-place|\w*[iI])", re.DOTALL)


def shown_in(call: Call) -> Shown:
    """A Read that was answered with a stub counts here, although only the conversation can say if text is behind it."""
    if call.shown or call.globs or call.perhaps:  # A kept call, whose command was followed when its session ended.
        return Shown("shell", [*call.shown, *map(Glob, call.globs)], perhaps=call.perhaps, anything=call.unreadable)
    if call.unreadable:
        return _NOTHING if call.ok is False else Shown(anything=True)
    if call.ok is None or call.background:
        return _NOTHING
    if call.command is not None:
        return _by_command(call, call.command)
    if not call.ok:
        return _NOTHING
    paths = [normalise(call.path, call.cwd)] if call.path else []
    if call.tool in FILE_READERS:
        return Shown("read", paths) if call.output is None else _NOTHING
    if call.tool in SKILL_LOADERS:
        return Shown("skill", paths, call.subject)
    if call.tool in BUILT_IN or (answer := shows_files(call.tool)) == "no":
        return _NOTHING
    paths = [normalise(path, call.cwd) for path in call.paths] or paths
    return Shown("mcp", paths) if answer == "yes" else Shown("mcp", perhaps=paths)


def shown_by(call: Call) -> Sequence[str]:
    """The paths alone."""
    return shown_in(call).paths


def written_by(call: Call) -> Sequence[str]:
    """The files that a call wrote or changed. A command is followed only if it may write Markdown."""
    if not call.ok:
        return ()
    if call.command is not None and _MARKDOWN.search(call.command) and _MAY_WRITE.search(call.command):
        return [action.path for action in actions(call.command, call.cwd) if not action.command]
    paths = ([call.path] if call.path else call.paths) if call.tool in EDITORS else ()
    return [normalise(path, call.cwd) for path in paths]


def _by_command(call: Call, command: str) -> Shown:
    powershell = call.tool == "PowerShell"
    reads = command_reads(
        command, call.cwd, call.output, failed=not call.ok, powershell=powershell, errors=call.complaints
    )
    return Shown("shell", reads.shown, None, reads.perhaps, reads.cut, anything=not reads.followed)


_SKILL_FILE = re.compile(r"(?:^|/)([^/]+)/skill\.md$", re.IGNORECASE)
_COMMAND_FILE = re.compile(r"(?:^|/)\.claude/commands/(.+)\.md$")
_WILDCARD = re.compile(r"[*?[]")


class Target(NamedTuple):
    """A file or a skill, under each name that it has."""

    paths: tuple[str, ...]
    """Normalised. The first is the one that was read, and any others are the main checkout's."""
    skills: tuple[str, ...] = ()
    below: str | None = None
    """For a pattern such as `src/**/*.md`, that folder. A note's name must lead through it, as `docs/a.md` does not."""
    room: int | None = None
    """For a pattern, how many files its output can have held. If more notes fit it, it is taken to show none."""
    skills_known: bool = False
    """For a pattern: the session lists its skills, and `skills` has all of them that the pattern can reach."""


def spellings(note: str) -> tuple[str, ...]:
    """The files that a name can mean. With no extension, as in a wiki link, it is also that Markdown file."""
    if note.startswith(SKILL_PREFIX):
        return ()
    return (note,) if "." in file_key(note) else (note, f"{note}.md")


def skill_in(path: str) -> str | None:
    """The name of the skill whose file this is: that of its folder, or `git:push` for the command `git/push.md`."""
    file = _SKILL_FILE if path[-8:].lower() == "skill.md" else _COMMAND_FILE if "/commands/" in path else None
    match = file.search(path) if file else None
    return match[1].replace("/", ":") if match else None


def skill_named(note: str) -> str | None:
    """The skill that a note's name can mean: `skill:NAME`, `…/NAME/SKILL.md`, `NAME` or `/NAME`."""
    if note.startswith(SKILL_PREFIX):
        return note.removeprefix(SKILL_PREFIX)
    name = note.removeprefix("/")
    return skill_in(normalise(note)) or (name if re.fullmatch(r"[\w:-]+", name) else None)


def is_file(note: str, path: str, *, ignore_case: bool = False) -> bool:
    """Whether a normalised path is the note's file, or a worktree's copy of it."""
    for name in spellings(note):
        if matches(name, path, ignore_case=ignore_case):
            return True
        if "worktrees/" in path or "worktrees" in name:
            in_main = type(path)(IN_A_WORKTREE.sub("", path))
            if matches(IN_A_WORKTREE.sub("", normalise(name)), in_main):
                return True
            if (apart := CLIENTS_WORKTREE.match(path)) and matches(path[apart.start("name") :], normalise(name)):
                return True
    return False


def _leads(note: str, folder: str | None) -> bool:
    """Whether the note's name starts at a root, or in one of the folder's own segments."""
    if folder is None:
        return True
    first = normalise(note).partition("/")[0].casefold()
    return first in ("", "~", "..") or first in folder.casefold().split("/")


def _may_reach(pattern: Glob, skill: str, path: str | None = None) -> bool:
    """Whether the pattern fits the skill's file, or, with no `path`, a place where a client would look for it."""
    if path:
        return matches(path, pattern)
    plugin, _, name = skill.rpartition(":")
    if not pattern.lower().endswith("/skill.md"):
        return False
    if plugin:
        return plugin in pattern.split("/") and matches(f"skills/{name}/SKILL.md", pattern)
    return any(matches(f"{folder}/{name}/SKILL.md", pattern) for folder in SKILL_FOLDERS)


class SkillNames:
    """What a session's listings say about the names of skills."""

    def __init__(self, listed: Mapping[str, str | None], aliases: Mapping[str, str] = {}) -> None:
        """`listed` has each skill's name, and its path where the listing gives one. `aliases` lead to such names."""
        self._listed, self._aliases = listed, aliases
        self._by_path = {normalise(path): name for name, path in listed.items() if path}
        self._of_plugins: dict[str, list[str]] = {}
        for name in (name for name in listed if ":" in name):
            self._of_plugins.setdefault(name.rpartition(":")[2], []).append(name)

    def of_call(self, name: str) -> tuple[str, ...]:
        """A plugin's `plugin:name` also goes by `name`, unless that is another skill's."""
        name = name if name in self._listed else self._aliases.get(name, name)
        plugin, _, short = name.rpartition(":")
        if plugin:
            return (name,) if short in self._listed else (name, short)
        namesakes = self._of_plugins.get(name, [])
        return (name, *namesakes) if name not in self._listed and len(namesakes) == 1 else (name,)

    def reached_by(self, pattern: Glob) -> tuple[str, ...] | None:
        """None where nothing is listed."""
        if not self._listed:
            return None
        return tuple(name for name, path in self._listed.items() if _may_reach(pattern, name, path))

    def of_file(self, path: str) -> tuple[str, ...]:
        """A plugin's skill or command is known by a folder above it that has the plugin's name."""
        own = skill_in(path)
        if isinstance(path, Glob) or not (own or "/commands/" in path):
            return ()
        *folders, file = path.split("/")
        namesakes = self._of_plugins.get(own or file.removesuffix(".md"), ())
        in_plugin = (name for name in namesakes if name.partition(":")[0] in folders)
        name = self._by_path.get(path) or next(in_plugin, own)
        return self.of_call(name) if name else ()


class NoteIndex:
    """Finds the notes that a target is, without trying each note."""

    def __init__(self, notes: Iterable[str]) -> None:
        self._by_file: dict[str, list[str]] = {}
        self._by_folder: dict[str, list[str]] = {}
        self._by_skill: dict[str, list[str]] = {}
        for note in notes:
            for name in spellings(note):
                self._by_file.setdefault(file_key(name), []).append(note)
            if spellings(note):
                self._by_folder.setdefault(file_key(normalise(note).rpartition("/")[0] or "/"), []).append(note)
            if skill := skill_named(note):
                self._by_skill.setdefault(skill, []).append(note)
        self._file_names = sorted(self._by_file)
        self._answers: dict[tuple[Target, bool], list[str]] = {}

    def notes_of(self, target: Target) -> Sequence[str]:
        """A pattern with a folder gives no note that has none, or `docs/*.md` would fit `a.md` wherever it lives."""
        key = target, bool(target.paths) and isinstance(target.paths[0], Glob)
        if (notes := self._answers.get(key)) is None:
            by_skill = (note for skill in target.skills for note in self._by_skill.get(skill, ()))
            by_path = (note for path in target.paths for note in self._by_path(path, target.skills_known))
            notes = list(dict.fromkeys([*by_skill, *(note for note in by_path if _leads(note, target.below))]))
            notes = self._answers[key] = notes if target.room is None or len(notes) <= target.room else []
        return notes

    def _by_path(self, path: str, skills_known: bool) -> Iterator[str]:
        if not isinstance(path, Glob):
            yield from (note for note in self._by_file.get(file_key(path), ()) if is_file(note, path))
            return
        anywhere = path.startswith("**/")
        placed = (note for note in self._candidates(path) if anywhere or "/" in normalise(note))
        yield from (note for note in placed if is_file(note, path))
        if path.lower().endswith("/skill.md") and not skills_known:
            skills = (skill for skill in self._by_skill if _may_reach(path, skill))
            yield from (note for skill in skills for note in self._by_skill[skill] if "/" not in note)

    def _candidates(self, pattern: Glob) -> Sequence[str]:
        """The notes in the pattern's folder, or those whose names start as it does, whichever are fewer."""
        folder, _, name = pattern.casefold().rpartition("/")
        folder, start = folder.rpartition("/")[2], _WILDCARD.split(name, maxsplit=1)[0]
        in_folder = self._by_folder.get(folder, []) if folder and not _WILDCARD.search(folder) else None
        later = (self._file_names[at] for at in range(bisect_left(self._file_names, start), len(self._file_names)))
        alike = (note for key in takewhile(lambda key: key.startswith(start), later) for note in self._by_file[key])
        starting = list(islice(alike, None if in_folder is None else len(in_folder) + 1))
        return starting if in_folder is None or len(starting) <= len(in_folder) else in_folder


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
