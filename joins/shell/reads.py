"""The files whose text a shell command showed to the agent."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

from frozen.events import Output
from joins.paths import Glob, matches, normalise
from joins.shell import marks
from joins.shell.bash import run_bash
from joins.shell.cmd import run_cmd
from joins.shell.launchers import ALIASES
from joins.shell.powershell import run_powershell
from joins.shell.programs import CONVERTERS, READERS
from joins.shell.state import Dialect, FileRead, GiveUp, Shell, ShellExit, ShellStep, Stream

Presence = Literal["shown", "absent", "cut", "perhaps"]

_LONG_ENOUGH_FOR_SEVERAL = 4000
"""In characters. Where less than this is left of a cut output, it is taken to be all from the first step."""
_MOST_ITEMS = 5000


class Aligned(NamedTuple):
    mark: str
    presence: Presence
    announced: bool = False
    """An echo that comes straight before the file was printed, so the command got as far as reading it."""
    whole: bool = True
    """The client cut nothing out of its stretch."""


def align(screen: Stream, output: Output) -> Iterator[Aligned]:
    """One answer for each file's text in `screen`."""
    items, parts = _items(screen), output.parts
    if len(items) > _MOST_ITEMS:
        yield from (Aligned(item, "perhaps") for item in items if _is_file(item))
        return
    earliest = _matched(items, parts, range(len(items)), range(len(parts)))
    latest = _matched(items, parts, sorted(earliest, reverse=True), range(len(parts) - 1, -1, -1))
    fallen_back = _fallen_back(items, earliest, latest)
    for before, after in zip([-1, *earliest], [*earliest, len(items)], strict=True):
        stretch = parts[earliest.get(before, -1) + 1 : latest.get(after, len(parts))]
        # Only steps that can print a lot can push a file out of a cut output.
        long = [at for at in range(before + 1, after) if _is_long(items[at])]
        for at in (at for at in long if _is_file(items[at])):
            first = at == long[0] and earliest.get(before) == latest.get(before)
            presence = (
                "absent" if at in fallen_back else _presence_in_stretch(stretch, first=first, last=at == long[-1])
            )
            yield Aligned(items[at], presence, at == long[0] and before >= 0, None not in stretch)


def _items(screen: Stream) -> list[str]:
    """The stream with each file's text as an item of its own, and without blank echoes."""
    pieces = (piece for word in screen for piece in marks.split_contents(word))
    return [piece for piece in pieces if piece.strip()]


def _is_file(item: str) -> bool:
    return marks.CONTENT.fullmatch(item) is not None


def _is_echo(item: str) -> bool:
    return marks.UNKNOWN not in item and not _is_file(item)


def _is_long(item: str) -> bool:
    return item == marks.UNKNOWN or item.startswith(marks.SOME_OF) or _is_file(item)


def _matched(items: Sequence[str], parts: Sequence[object], order: Sequence[int], lines: range) -> dict[int, int]:
    """For each echo that was printed, the first of `lines` that can be it. One echo's words share a line."""
    matched: dict[int, int] = {}
    last = -1
    for at in (at for at in order if _is_echo(items[at])):
        text = marks.literal(items[at]).removeprefix(marks.FALLBACK).replace("\\n", "\n").strip().partition("\n")[0]
        apart = last >= 0 and not all(map(_is_echo, items[min(last, at) : max(last, at)]))
        ahead = lines[1:] if apart else lines
        step = next((step for step, line in enumerate(ahead) if text in _echoed(parts[line])), None)
        if text and step is not None:
            lines, last = ahead[step:], at
            matched[at] = lines[0]
    return matched


def _echoed(part: object) -> str:
    return part if isinstance(part, str) else ""


def _fallen_back(items: Sequence[str], earliest: dict[int, int], latest: dict[int, int]) -> set[int]:
    """The files before `|| echo`, where that echo was printed and can only have come from there."""
    return {
        at - 1
        for at in earliest
        if items[at].startswith(marks.FALLBACK) and earliest[at] == latest.get(at) and items.count(items[at]) == 1
    }


def _presence_in_stretch(stretch: Sequence[str | int | None], *, first: bool, last: bool) -> Presence:
    if None not in stretch:
        return "shown" if _characters(stretch) else "absent"
    head = _characters(stretch[: stretch.index(None)])
    tail = _characters(stretch[::-1][: stretch[::-1].index(None)])
    if (first and head) or (last and tail):
        return "shown"
    return "perhaps" if head + tail >= _LONG_ENOUGH_FOR_SEVERAL else "cut"


def _characters(stretch: Sequence[str | int | None]) -> int:
    return sum(part for part in stretch if isinstance(part, int))


_FILE_NAME = re.compile(r"[\w./~@+-]+\.\w+")


def announced_files(reading: FileRead, output: Output, command: str, *, whole: bool) -> list[str]:
    """The files of a pattern that the output names: by headings such as `==> a.md <==`, or else by skills' names.

    In an output that is not `whole`, a heading counts only with text after it.
    """
    if not isinstance(reading.path, Glob):
        return []
    folder, _, file_name = reading.path.rpartition("/")
    files = []
    for heading, following in pairwise([*output.parts, None]):
        if isinstance(heading, str) and (whole or isinstance(following, int)):
            # A name that the command spells out is not one that the pattern gave.
            for name in (name for name in _FILE_NAME.findall(heading) if name not in command):
                # A heading may give only the last part of the path.
                places = [normalise(name, reading.cwd), *([] if "*" in folder else [normalise(name, folder)])]
                files += [path for path in places if matches(path, reading.path)][:1]
    if not files and file_name.lower() == "skill.md" and all(output.skills):
        above = "/".join(takewhile(lambda segment: "*" not in segment, folder.split("/")))
        return [f"{above}/{name}/{file_name}" for name in output.skills]
    return files


_INTERPRETERS = {"bash": run_bash, "powershell": run_powershell, "cmd": run_cmd}

# Most commands read nothing, and are let go without being parsed. `| tail -n 20` names no file.
_WORDS = frozenset(
    {*READERS, *CONVERTERS, *ALIASES, "sed", "awk", "open", "read", "readfile", "readfilesync"}
    | {"powershell", "pwsh", "content", "gc", "readalltext", "readalllines", "readlines"}
)
_WORD = re.compile(r"[a-z]+")
_TRIMMING = re.compile(r"\| ?(?:head|tail)(?: -n)?(?: -?[0-9]+)? ?(?=$|[;&|)\n])")
_OTHER_READ = re.compile(
    r"""<(?!<)|\bgit\b.{0,200}?\bshow\b|(?:grep|rg)\b.{0,80}?[ e](?:""|''|["']?[.^$][.*$]*["']?(?!\S))"""
    r"""|\b[jy]q (?:-\w+ )*["']?\.["']? +[^\s|;&]|json\.tool +[^\s|;&]|\bcmd\b(?![/\\]\w\w)"""
)


class CommandReads(NamedTuple):
    """Normalised paths, each once. A pattern is a `joins.paths.Glob`."""

    shown: Sequence[str] = ()
    perhaps: Sequence[str] = ()
    """Neither the command nor its output tells whether these were shown."""
    cut: Sequence[str] = ()
    """These were printed, but the client left them out of what the model got."""
    followed: bool = True
    """False where the command could not be followed to its end."""


@lru_cache(maxsize=2**12)
def command_reads(
    command: str,
    cwd: str | None,
    output: Output | None = None,
    *,
    failed: bool = False,
    powershell: bool = False,
    errors: tuple[str, ...] = (),
) -> CommandReads:
    """Where `output` is not known, the command and its `errors` decide alone. No input makes this raise."""
    if not may_read(command, powershell=powershell) or (failed and output is None):
        return CommandReads()
    shell = Shell(cwd, output.errors if output else errors, _interpret, output.lines if output else 0)
    followed = _follow(command, shell, powershell=powershell)
    unchecked = (Aligned(mark, "shown") for mark in marks.contents(shell.screen))
    paths: dict[Presence, dict[tuple[type, str], str]] = {"shown": {}, "perhaps": {}, "cut": {}, "absent": {}}
    for aligned in align(shell.screen, output) if output else unchecked:
        reading, presence = shell.reading(aligned.mark), _presence(aligned, shell, failed=failed)
        printed = presence in ("shown", "perhaps")
        if output and printed and (named := announced_files(reading, output, command, whole=presence == "shown")):
            paths["shown"] |= {(str, path): path for path in named}
        else:
            paths[presence][type(reading.path), reading.path] = reading.path
    shown, perhaps, cut, _ = (list(distinct.values()) for distinct in paths.values())
    return CommandReads(shown, perhaps, cut, followed)


def steps_of(command: str, cwd: str | None, *, powershell: bool = False) -> list[ShellStep]:
    """What the command runs, as far as it can be followed, through wrappers, loops and other shells."""
    shell = Shell(cwd, (), _interpret)
    _follow(command, shell, powershell=powershell)
    return shell.ran


def _follow(command: str, shell: Shell, *, powershell: bool) -> bool:
    """False where the command could not be followed to its end."""
    try:
        with suppress(ShellExit):
            _interpret("powershell" if powershell else "bash", marks.unmarked(command), shell, shell.screen)
    except (GiveUp, RecursionError):
        return False
    return True


def _presence(aligned: Aligned, shell: Shell, *, failed: bool) -> Presence:
    """In a command that failed, a file counts if it was read and a later step can have been the one to fail."""
    reading = shell.reading(aligned.mark)
    if aligned.presence != "shown":
        return aligned.presence
    if failed and shell.fallible_steps == reading.fallible_before:
        return "perhaps" if shell.muted_commands and len(shell.readings) > 1 else "absent"
    reached = not reading.conditional or aligned.announced or shell.fallible_at_last_error > reading.fallible_before
    partly = isinstance(reading.path, Glob) and not aligned.whole
    return "perhaps" if reading.doubtful or partly or (failed and not reached) else "shown"


def may_read(command: str, *, powershell: bool = False) -> bool:
    """A quick test that is false for most commands, and never for one that shows a file."""
    text = _TRIMMING.sub("", command).lower()
    return (
        not _WORDS.isdisjoint(_WORD.findall(text))
        or _OTHER_READ.search(text) is not None
        or (powershell and "type" in text)
    )


def _interpret(dialect: Dialect, script: str, shell: Shell, out: Stream) -> None:
    _INTERPRETERS[dialect](script, shell, out)
