"""What a shell command does besides looking: the programs that it runs, and the files that it writes.

A judge is shown these, and must not learn from them what was read. So a step that may only look is left out, and of
any other step only the program and its subcommand are kept.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from joins.paths import normalise
from joins.shell import marks
from joins.shell.launchers import LAUNCHERS, POSIX_SHELLS, program_name
from joins.shell.programs import CONVERTERS, INTERPRETER, READERS, sort_arguments
from joins.shell.reads import steps_of
from joins.shell.state import REDIRECTED, ShellStep


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LOOKING_PROGRAMS = _words(
    """
    ack ag ast-grep egrep fd fdfind fgrep findstr fzf grep locate look mdfind rg sg sls ugrep zgrep
    basename df dir dirname du eza exa file ls lsd pwd readlink realpath stat tree type where whereis which
    awk base64 cmp col comm csvlook delta diff hexdump join jq md5 md5sum od paste pr rev sed sha1sum sha256sum shasum
    sort tr uniq wc xmllint xxd yq zcat zless
    code emacs lynx man mdless most nano nvim open pygmentize rich vi view vim w3m xdg-open
    ? clear date echo hostname id lsof measure netstat pgrep printenv printf ps seq sleep ss true uname wait whoami
    alias disown eval hash mktemp shift shopt source sysctl trap
    """
) | {*READERS, *CONVERTERS}
"""Programs that read, search, list or filter, and those that change nothing."""

_LOOKING_CMDLET = re.compile(
    r"(?:compare|convertfrom|convertto|format|get|group|import|join|measure|out|read|resolve|select|sort|split|test"
    r"|where|write)-[a-z]+|start-sleep"
)
LOOKING_WORDS = _words(
    """
    blame browse capture cat checks describe diff display doc docs env explain fetch find get grep head help history
    info inspect list load log logs lookup ls ps query read recall retrieve search show status tail tree version view
    watch which why
    """
)
"""A subcommand, or a word in a tool's name, that says that it only looks."""
_NOT_LOOKING = {("go", "get"), ("docker", "load")}
CHANGING_WORDS = _words(
    """
    add append apply approve archive assign build cancel click close comment commit create delete deploy edit execute
    fill generate insert install merge move patch post publish push put remove rename replace reply run save send set
    start stop submit transition trigger update upload write
    """
)
"""Likewise, one that says that it changes something. Of a program that is not known, only these are shown: any other
word may be an argument."""

_CHANGING_IN_GIT = _words(
    """
    add am apply bisect branch checkout cherry-pick clean clone commit filter-repo gc init lfs merge mv pull push
    rebase reset restore revert rm stash submodule switch tag worktree
    """
)
_LISTING_IN_GIT = "l list a all r remotes contains merged no-merged points-at sort format show-current v verbose"
_SENDING = "X request method d data data-raw data-binary json F form field f raw-field T upload-file input"
"""The options by which `curl` or `gh api` does more than fetch."""

_WITH_A_SUBCOMMAND = _words(
    """
    alembic apt apt-get bazel brew bun bundle cargo composer conda dbt deno docker docker-compose dotnet flutter fly
    gem git go golangci-lint goreleaser gradle gradlew helm just kubectl make mise mix mvn npm pip pip3 pipx pnpm
    podman poetry pre-commit prisma pulumi rails rake ruff rustup swift systemctl task terraform tofu uv vercel
    wrangler yarn
    """
)
_WITH_NO_SUBCOMMAND = _words("chmod cp jest ln mkdir mv pytest rm rmdir rsync scp ssh touch")
"""Their first operand is a file or a host, even where it is a word such as `build` or `docs`."""
_WITH_TWO_SUBCOMMANDS = _words("aws az gcloud gh glab")
_GROUPS = {
    *((program, "run") for program in ("npm", "pnpm", "yarn", "bun", "mise")),
    *(("git", group) for group in ("stash", "worktree", "submodule", "lfs")),
    *(("docker", "compose"), ("go", "mod"), ("go", "tool"), ("uv", "pip")),
}
"""Subcommands that have subcommands of their own."""
_VALUED_FIRST = "C c R n f git-dir work-tree repo namespace context file filter prefix cwd dir directory project with"
_FLAGS_FIRST = _words("no-pager no-optional-locks q quiet s silent y yes r recursive frozen no-sync")
"""Options that may precede a subcommand. After any other, the next word may be that option's value."""

_RUNNERS = (
    *((program,) for program in ("npx", "bunx", "pnpx", "uvx", "rtk", "xcrun")),
    *((program, "run") for program in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx")),
    *((program, "exec") for program in ("npm", "pnpm", "yarn", "bundle", "mise")),
)
"""They run the command that follows them."""
_ELSEWHERE = _words("ssh docker podman kubectl")
"""They can run a reader on another machine."""
A_SCRIPT = "a script"
"""What a skill's own script is called. Its name would show that the skill had been loaded."""
_INLINE_CODE = "c e p E n eval print"
_NAME = re.compile(r"\w[\w.+-]{0,39}")
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]{0,29}")


class Action(NamedTuple):
    """Either a program that was run or a file that was written."""

    command: str = ""
    """The program and its subcommand, as in `git commit`."""
    path: str = ""
    """Normalised."""


@lru_cache(maxsize=2**14)
def actions(command: str, cwd: str | None, *, powershell: bool = False) -> tuple[Action, ...]:
    """In order, each once. No input makes this raise: what precedes a part that cannot be parsed still counts."""
    found: list[Action] = []
    for step in steps_of(command, cwd, powershell=powershell):
        if written := list(_files_written(step)):
            found += (Action(path=path) for path in written)
        elif name := _command_name(step.words):
            found.append(Action(command=name))
    return tuple(dict.fromkeys(found))


def _files_written(step: ShellStep) -> Iterator[str]:
    program, words, files = program_name(step.words[0]), step.words[1:], []
    if program in (REDIRECTED, "tee"):
        files = sort_arguments(words).operands
    elif program == "sed" and (arguments := sort_arguments(words, "e f expression file")).has("i I in-place"):
        # On macOS, `-i` is followed by an empty suffix.
        files = list(filter(None, arguments.operands))[0 if arguments.has("e f expression file") else 1 :]
    for file in map(marks.literal, files):
        if file.isprintable() and not file.startswith("/dev/") and file.lower() not in ("nul", "$null"):
            yield normalise(file, step.cwd)


def _command_name(words: list[str]) -> str | None:
    """The program with its subcommands, or None where it may only have looked at something."""
    program, rest = program_name(words[0]), words[1:]
    if not _NAME.fullmatch(program) or program in _LOOKING_PROGRAMS or _LOOKING_CMDLET.fullmatch(program):
        return None
    if program in LAUNCHERS or not {"--help", "--version"}.isdisjoint(rest):
        return None  # What a launcher runs is a step of its own.
    if "/skills/" in words[0]:
        return A_SCRIPT
    for runner in _RUNNERS:
        if (program, *rest[: len(runner) - 1]) == runner:
            inner = _after_options(rest[len(runner) - 1 :])
            return _command_name(inner) if inner else None
    if program in ("curl", "wget") or (program, *rest[:1]) == ("gh", "api"):
        return _if_sending(program, rest)
    if program in _ELSEWHERE and any(word.partition(" ")[0] in _LOOKING_PROGRAMS for word in rest):
        return None
    if program in (*POSIX_SHELLS, "perl") or (INTERPRETER.fullmatch(program) and program not in _WITH_A_SUBCOMMAND):
        return _interpreted(program, rest)
    return program if program in _WITH_NO_SUBCOMMAND else _with_subcommands(program, rest)


def _after_options(words: list[str]) -> list[str]:
    """From the first operand on. Empty after an option that is not known, since the operand may be its value."""
    arguments = sort_arguments(words, _VALUED_FIRST, options_first=True)
    known = _FLAGS_FIRST.union(_VALUED_FIRST.split())
    return arguments.operands if all(name in known for name, _ in arguments.options) else []


def _if_sending(program: str, words: list[str]) -> str | None:
    options = _SENDING if program == "gh" else _SENDING.replace(" f ", " ")  # To curl, `-f` means "fail".
    arguments = sort_arguments(words, options)
    if program == "wget" or not arguments.has(options) or "GET" in arguments.values("X request method"):
        return None
    return "gh api" if program == "gh" else program


def _interpreted(program: str, words: list[str]) -> str | None:
    """Code that stands in the command can read in too many ways to tell, so only a file or a module counts."""
    arguments = sort_arguments(words, "W X o", options_first=True)
    if arguments.has(_INLINE_CODE if program not in POSIX_SHELLS else "c") or arguments.operands[:1] in ([], ["-"]):
        return None
    if arguments.has("m") and program.startswith("py"):
        return None if arguments.operands[0] in ("json.tool", "pydoc") else _command_name(arguments.operands)
    return program.rstrip("0123456789.")


def _with_subcommands(program: str, words: list[str]) -> str | None:
    operands = _after_options(words)
    leading = list(takewhile(_SUBCOMMAND.fullmatch, operands))
    grouped = program in _WITH_TWO_SUBCOMMANDS or (program, *leading[:1]) in _GROUPS
    named = leading[: 2 if grouped else 1]
    is_known = grouped or program in _WITH_A_SUBCOMMAND
    verbs = [word.partition("-")[0] for word in named] if program == "tmux" else named  # As in `list-windows`.
    if not LOOKING_WORDS.isdisjoint(verbs) and (program, *named) not in _NOT_LOOKING:
        return None
    if program == "git" and not _changes_the_repository(operands):
        return None
    if program in ("bun", "deno") and (not named or named == ["eval"]):
        return _interpreted(program, words) if not named else None
    return " ".join((program, *named)) if is_known or CHANGING_WORDS.issuperset(named) else program


def _changes_the_repository(operands: list[str]) -> bool:
    match operands:
        case ["branch" | "tag" as subcommand, *rest]:
            arguments = sort_arguments(rest)
            annotates = subcommand == "tag" and arguments.has("a")
            return bool(arguments.operands) and (annotates or not arguments.has(_LISTING_IN_GIT))
        case [subcommand, *_]:
            return subcommand in _CHANGING_IN_GIT
    return False
