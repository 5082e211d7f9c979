"""The earlier versions of an instruction file, with their dates, from the git repository that holds it."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from frozen.decoding import as_the_agent_reads
from frozen.errors import InputError
from frozen.times import SECOND

MOST_VERSIONS = 2_000
_NO_FILE = "0" * 40
_LINK_MODE = "120000"


class Version(NamedTuple):
    since: int
    """When it was committed, in milliseconds since the epoch."""
    text: str | None
    """None where the file did not exist."""


def versions(path: Path) -> list[Version]:
    """Each version on the checked-out branch, oldest first. Empty where git does not know the file.

    The first is the file's absence since time zero, unless the clone is shallow and so cannot show when it began.
    Changes that are not committed are the last version, dated by the file's own time.
    """
    path = path.resolve()
    log = ("log", "--first-parent", "--follow", "--diff-merges=first-parent", "--raw", "--no-abbrev", "--format=%ct")
    changes = _changes(_git(path.parent, *log, "--no-show-signature", "--", path.name) or b"")
    if not changes:
        return []
    if len(changes) > MOST_VERSIONS:
        raise InputError(f"{path} has over {MOST_VERSIONS:,} versions in git. Name a copy outside the repository.")
    is_whole = _git(path.parent, "rev-parse", "--is-shallow-repository") == b"false\n"
    history = [Version(0, None)] if is_whole else []
    for since, blob in reversed(changes):
        _append(history, since, None if blob is None else _text(path, blob))
    _append(history, int(path.stat().st_mtime * SECOND), as_the_agent_reads(path.read_bytes()))
    return history


def _append(history: list[Version], since: int, text: str | None) -> None:
    if not history:
        history.append(Version(since, text))
    elif text != history[-1].text:
        # A commit can be dated before its parent, and still came after it.
        history.append(Version(max(since, history[-1].since), text))


def _changes(log: bytes) -> list[tuple[int, str | None]]:
    """From `git log --raw`, newest first: each commit's time, and the id of the file's content if it had any."""
    changes: list[tuple[int, str | None]] = []
    time = 0
    for line in log.decode(errors="replace").split("\n"):
        if line.isdigit():
            time = int(line) * SECOND
        elif line.startswith(":"):
            _, mode, _, blob, *_ = line.split()
            changes.append((time, None if blob.startswith(_NO_FILE) or mode == _LINK_MODE else blob))
    return changes


def _text(path: Path, blob: str) -> str:
    if (data := _git(path.parent, "cat-file", "blob", blob)) is None:
        raise InputError(
            f"git lacks an earlier version of {path}. Fetch the whole history, or name a copy of the file."
        )
    return as_the_agent_reads(data)


def _git(folder: Path, *arguments: str) -> bytes | None:
    """None where git is not installed or fails, as it does outside a repository."""
    # GIT_DIR and its kin, which a git hook inherits, would point at another repository than the file's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=environment, check=False)
    except OSError:
        return None
    return None if done.returncode else done.stdout
