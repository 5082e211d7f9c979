"""The earlier versions of files, with their dates, from the git repository that holds them."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from frozen.catalogue import FileVersion
from frozen.decoding import as_the_agent_reads
from frozen.errors import InputError
from frozen.times import SECOND

MOST_VERSIONS = 2_000
_LINK_MODE = "120000"
_LOG = ("log", "-z", "--first-parent", "--diff-merges=first-parent", "--raw", "--no-abbrev", "--no-show-signature")


class _Change(NamedTuple):
    time: int
    blob: str | None
    """The id of the file's content. None where the commit deleted it."""


class GitHistory:
    """The checked-out branch of the repository that holds a folder. Outside a repository it knows no file."""

    def __init__(self, folder: Path, since: int = 0) -> None:
        """Versions that had been replaced before `since` are passed over."""
        answer = _git(folder, "rev-parse", "--is-shallow-repository", "--show-toplevel") or b""
        shallow, _, root = os.fsdecode(answer).removesuffix("\n").partition("\n")
        self.root = Path(root).resolve() if root else None
        self._is_shallow, self._since = shallow == "true", since

    def paths_below(self, folders: Iterable[Path]) -> set[Path]:
        """Every file that these folders have ever held."""
        return set(self._changes(folders, "--no-renames"))

    @cached_property
    def files(self) -> list[str]:
        """Today's files, from the root, whether they are committed or not. Ignored files are not among them."""
        listed = self.root and _git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return os.fsdecode(listed or b"").split("\0")

    def versions(
        self, today: Mapping[Path, str | None], *, with_texts: bool = True, follow: bool = False
    ) -> dict[Path, tuple[FileVersion, ...]]:
        """Each version, oldest first, of the files that git knows. `today` has their texts as they are on the disk.

        The first version is the file's absence, unless the clone is shallow and so cannot show when the file began.
        Changes that are not committed are the last, dated by the file's own time. Without `with_texts`, each text is
        empty. `follow` traces a single file through its earlier names.
        """
        real = {path: Path(os.path.realpath(path)) for path in today}
        logged = self._changes(real.values(), "--follow" if follow else "--no-renames")
        changes = {path: self._recent(path, logged[real[path]]) for path in today if real[path] in logged}
        blobs = {change.blob for of_file in changes.values() for change in of_file if change.blob}
        texts = self._texts(sorted(blobs)) if with_texts else dict.fromkeys(blobs, "")
        histories = {}
        for path, of_file in changes.items():
            history = [] if self._is_shallow or of_file[0].time < self._since else [FileVersion(0, None)]
            for time, blob in of_file:
                _append(history, time, texts[blob] if blob else None)
            _append(history, _last_changed(path), today[path] if with_texts or today[path] is None else "")
            histories[path] = tuple(history)
        return histories

    def _recent(self, path: Path, newest_first: list[_Change]) -> list[_Change]:
        older = (at for at, change in enumerate(newest_first) if change.time < self._since)
        recent = newest_first[: next(older, len(newest_first)) + 1]
        if len(recent) > MOST_VERSIONS:
            raise InputError(f"{path} has over {MOST_VERSIONS:,} versions in git. Name a copy outside the repository.")
        return recent[::-1]

    def _changes(self, paths: Iterable[Path], renames: str) -> dict[Path, list[_Change]]:
        """For each file at or below these paths, the commits that changed it, newest first."""
        root = self.root
        inside = [path for path in paths if root and path.is_relative_to(root) and "\n" not in str(path)]
        if root is None or not inside:
            return {}
        names = os.fsencode("\n".join(["--", *(path.relative_to(root).as_posix() for path in inside), ""]))
        fields = iter(
            os.fsdecode(_git(root, *_LOG, renames, "--format=%ct", "--stdin", given=names) or b"").split("\0")
        )
        changes: dict[Path, list[_Change]] = {}
        time = 0
        for field in map(str.strip, fields):
            if field.isdigit():
                time = int(field) * SECOND
            elif field.startswith(":"):
                _, mode, _, blob, status = field.split()
                # A renamed or copied file has its old name and then its new one.
                name = [next(fields) for _ in range(2 if status[0] in "RC" else 1)][-1]
                is_file = status != "D" and mode != _LINK_MODE
                path = inside[0] if renames == "--follow" else root / name
                changes.setdefault(path, []).append(_Change(time, blob if is_file else None))
        return changes

    def _texts(self, blobs: list[str]) -> dict[str, str]:
        if not blobs or self.root is None:
            return {}
        answers, texts = BytesIO(_git(self.root, "cat-file", "--batch", given="\n".join(blobs).encode()) or b""), {}
        for blob in blobs:
            header = answers.readline().split()
            if header[1:2] != [b"blob"]:
                raise InputError(
                    f"git lacks an earlier version of a file in {self.root}. Fetch the whole history, or name a copy."
                )
            texts[blob] = as_the_agent_reads(answers.read(int(header[2]) + 1)[:-1])
        return texts


def written_at(path: Path) -> int:
    """The earliest time at which the file's dates show that it existed. Only some systems record its creation."""
    status = path.stat()
    return int(min(status.st_mtime, getattr(status, "st_birthtime", status.st_mtime)) * SECOND)


def _last_changed(path: Path) -> int:
    """For a file that is gone, when its folder last changed."""
    return int(next(place for place in (path, *path.parents) if os.path.exists(place)).stat().st_mtime * SECOND)


def _append(history: list[FileVersion], since: int, text: str | None) -> None:
    if not history:
        history.append(FileVersion(since, text))
    elif text != history[-1].text:
        # A commit can be dated before its parent, and still came after it.
        history.append(FileVersion(max(since, history[-1].since), text))


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes | None:
    """None where git is not installed or fails, as it does outside a repository."""
    # GIT_DIR and its kin, which a git hook inherits, would point at another repository than the folder's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # A repository's own settings must not start a program or a download.
    environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
    command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, input=given, env=environment, check=False)
    except OSError:
        return None
    return None if done.returncode else done.stdout
