"""Paths as transcripts spell them, and whether a note's name means one of them.

Nothing here touches a disk: the paths belong to the machine and the day on which the transcript was written.
"""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote

WORKTREES_FOLDER = r"(?:/\.claude/worktrees|/\.worktrees|(?<=\w)(?:\.|__)worktrees)"
"""A pattern for what follows a project's folder in the path of the folder that holds its worktrees."""
IN_A_WORKTREE = re.compile(rf"{WORKTREES_FOLDER}/[^/]+(?=/)")
"""Without this part, the path of a worktree's file is that of the project's own copy."""
_CACHED = 2**18
_DRIVE = re.compile(r"[A-Za-z]:(?:/|\Z)")
_FILE_URL = re.compile(r"file:(?://([^/]*))?(/.*)?", re.IGNORECASE | re.DOTALL)
_MOUNTED_DRIVE = re.compile(r"(?:/cygdrive|/mnt)?/([A-Za-z])(?:/|\Z)")
_SURELY_A_DRIVE = re.compile(r"/cygdrive/|/[cC](?:/|\Z)|/[A-Za-z]/Users/")
_ON_MACOS = ("/Users/", "/Volumes/", "/private/", "/var/folders/")
"""Its file systems ignore letter case, unless one was formatted otherwise."""
_PRIVATE = re.compile(r"\A/private(?=/(?:tmp|var|etc)/)")
"""On macOS these three folders are links into /private."""
_HOME = re.compile(r"(?:~|/root|/home/[^/]+|(?:[a-z]:|/mnt/[a-z])?/users/[^/]+)/", re.IGNORECASE)


class Glob(str):
    """A pattern and not a path. Its literal `*`, `?` and `[` stand in brackets, as `escape` writes them."""

    __slots__ = ()


def escape(text: str) -> str:
    """Text that means only itself inside a `Glob`."""
    return re.sub(r"([*?[])", r"[\1]", text)


@lru_cache(maxsize=_CACHED, typed=True)
def normalise(path: str, cwd: str | None = None) -> str:
    """One spelling of a path. It stays relative where `cwd` is unknown, and a `Glob` stays a `Glob`."""
    base = normalise(cwd) if cwd else None
    root, rest = _split_root(_plain(path), base)
    if not root and base:
        root, above = _split_root(escape(base) if isinstance(path, Glob) else base, base)
        rest = f"{above}/{rest}"
    segments: list[str] = []
    for segment in rest.split("/"):
        if segment == ".." and segments and segments[-1] != "..":
            segments.pop()
        elif segment not in ("", ".") and (segment != ".." or root in ("", "~/")):
            segments.append(segment)
    normal = root + "/".join(segments)
    normal = "~" if normal == "~/" else normal or "."
    return Glob(normal) if isinstance(path, Glob) else normal


@lru_cache(maxsize=_CACHED)
def file_key(path_or_name: str) -> str:
    """Equal for any name and path that match, so it can index them. A `Glob` has to be tried against every name."""
    return normalise(path_or_name).rpartition("/")[2].casefold()


@lru_cache(maxsize=_CACHED, typed=True)
def matches(name: str, path: str, *, ignore_case: bool = False) -> bool:
    """Whether a note's name means this normalised path: on whole trailing segments, or all of them if absolute."""
    pattern = isinstance(path, Glob)
    backslashed, name = "\\" in name, normalise(name)
    windows = is_windows(name) or is_windows(path)
    if windows:
        name, path = _with_drive(name), _with_drive(path)
    if ignore_case or windows or backslashed or path.startswith(_ON_MACOS) or name.startswith(_ON_MACOS):
        name, path = _PRIVATE.sub("", name).casefold(), _PRIVATE.sub("", path).casefold()
    whole = name.startswith("/") or _DRIVE.match(name) is not None
    if name.startswith("~/") or (whole and path.startswith("~/")):
        name_home, path_home = _HOME.match(name), _HOME.match(path)
        if name_home:
            name = name[name_home.end() :]
        # Below an unusual home folder, where `~` ends cannot be seen, and trailing segments have to do.
        if name_home and path_home:
            path, whole = path[path_home.end() :], True
    wanted = [segment for segment in name.split("/") if segment != ".."]
    if not wanted or name in (".", "~"):
        return False
    segments = path.split("/")
    if pattern:
        return _fits(wanted, segments, whole=whole, hidden_too=windows)
    return wanted == (segments if whole else segments[-len(wanted) :])


def _plain(path: str) -> str:
    path = path.replace("\\", "/")
    if path[:6].lower() == "file:/" and (url := _FILE_URL.fullmatch(path)):
        host, path = url[1] or "", unquote(url[2] or "/")
        if _DRIVE.match(host):
            path = host + path
        elif host not in ("", "localhost"):
            path = f"//{host}{path}"
        elif _DRIVE.match(path, 1):
            path = path[1:]
    if path.startswith("//?/"):
        path = f"//{path[8:]}" if path.startswith("//?/UNC/") else path[4:]
    return path if path.isascii() else unicodedata.normalize("NFC", path)


def _split_root(path: str, base: str | None) -> tuple[str, str]:
    on_windows = base is not None and is_windows(base)
    on_posix = base is not None and base.startswith("/") and not on_windows
    # `/w/notes` is an ordinary folder elsewhere, so a single letter is a drive only with some sign of Windows.
    if on_windows or (not on_posix and _SURELY_A_DRIVE.match(path)):
        path = _with_drive(path)
    if _DRIVE.match(path):
        return f"{path[0].upper()}:/", path[3:]
    if path.startswith("/"):
        shared = path.startswith("//") and path[2:3] not in ("", "/") and not on_posix
        return "//" if shared else "/", path
    return ("~/", path[2:]) if path == "~" or path.startswith("~/") else ("", path)


def is_windows(path: str) -> bool:
    """Whether a normalised path starts at a drive or a network share."""
    return path.startswith("//") or _DRIVE.match(path) is not None


def _with_drive(path: str) -> str:
    mounted = _MOUNTED_DRIVE.match(path)
    return f"{mounted[1].upper()}:/{path[mounted.end() :]}" if mounted else path


def _fits(names: list[str], patterns: list[str], *, whole: bool, hidden_too: bool) -> bool:
    """Walks both from the end. `left` holds each number of names that could still be unmatched."""
    left = {len(names)}
    for pattern in reversed(patterns):
        if not left or (0 in left and not whole):
            break
        if pattern == "**":
            left = set(range(max(left) + 1))
        else:
            left = {count - 1 for count in left if count and _segment_fits(names[count - 1], pattern, hidden_too)}
    return 0 in left


def _segment_fits(name: str, pattern: str, hidden_too: bool) -> bool:
    # A shell passes on a pattern that matches nothing, which is how an unquoted `[id]` folder is read.
    if name == pattern:
        return True
    if not name or (name.startswith(".") and not pattern.startswith(".") and not hidden_too):
        return False
    return fnmatchcase(name, pattern.replace("[^", "[!"))
