"""The files that a study's folder has besides those in its ledger, and what must not be there. Who may read them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from census.inputs.choices import CHOICES
from census.inputs.sources import moved, sources_of
from census.protocol.keys import PROTOCOL
from frozen.dataset import OPERATOR, SKELETON
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.fixes import FIXES
from frozen.ledger import LEDGER
from frozen.snapshots import SUMS, Snapshot
from frozen.store import Store

_TEMPLATES = Path(__file__).with_name("templates")
_EVERYTHING_ELSE = b"/*\n"
_FIRST_RULES = b"# Prompts, reasons, note names, paths and session ids."
"""How the .gitignore of version 1.0.0 starts."""
DEFAULT_NAME = "census-study"
_NOTHING_IN_GIT = b"# blind-census: to commit the text-free files, delete this file and run: census report\n*\n"
_FOLDERS = ("frozen", "judging", "joins", "reports")
_WORKING_FOLDERS = (".staging", ".labelling", FIXES)
_PRIVATE_FILES = (PROTOCOL, CHOICES, ".protocol.json", ".last-freeze.json")


def default_folder() -> Path:
    """The working folder, where that holds study.toml, and otherwise ./census-study."""
    return Path("." if Path(PROTOCOL).exists() else DEFAULT_NAME)


def scaffold(root: Path) -> None:
    """Write whichever of a study's own files are missing."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file, and a study is a folder. Name another with --study.")
    taken = [] if (root / LEDGER).exists() else [name for name in _FOLDERS if any((root / name).glob("[!.]*"))]
    if taken and "frozen" not in taken:  # Snapshots without their ledger get a message of their own.
        raise InputError(
            f"{root / taken[-1]} holds other files, and a study writes there. Give the study a folder of its own: "
            f"--study {root / 'census-study'}"
        )
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if root.name == DEFAULT_NAME and not (root / ".gitignore").exists() and not (root / LEDGER).exists():
        write_atomic(root / ".gitignore", _NOTHING_IN_GIT)
    keep_text_out_of_git(root)
    for name in (".gitattributes", PROTOCOL):
        if not (root / name).exists():
            write_atomic(root / name, (_TEMPLATES / name.lstrip(".")).read_bytes())


@contextmanager
def kept_private(root: Path) -> Iterator[None]:
    """Only the owner may read what a study holds. Its own folder keeps its mode, since it may be a project's."""
    for name in _FOLDERS:
        (root / name).mkdir(mode=0o700, exist_ok=True)
    _shut(root)
    try:
        yield
    finally:
        _shut(root)


def _shut(root: Path) -> None:
    for path in (root / name for name in (*_FOLDERS, *_WORKING_FOLDERS, *_PRIVATE_FILES)):
        with suppress(OSError):  # It is not there, or the file system has no modes.
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & ~0o077)


def refuse_overwriting(out: Path, root: Path, frozen: Sequence[Snapshot]) -> None:
    """A file that the user names for output must be no study's own file, and none that this study reads."""
    target = out.resolve()
    for study in (folder for folder in target.parents if (folder / LEDGER).is_file()):
        first, *below = target.relative_to(study).parts
        is_own = first in (LEDGER, ".gitignore", ".gitattributes", *_PRIVATE_FILES, *_FOLDERS, *_WORKING_FOLDERS)
        if is_own and not (first == "reports" and below and not _is_written_by_report(study, target)):
            raise InputError(f"{out} is one of the study's own files. Name another file.")
    for sources in map(sources_of, frozen if target.is_file() else ()):
        paths = (moved(path, sources.study, root) for path in (*sources.logs, *sources.sizes, *sources.notes))
        if any(path.name == target.name and path.resolve() == target for path in paths):
            raise InputError(f"{out} is a file that this study reads. Name another file.")


def _is_written_by_report(study: Path, path: Path) -> bool:
    (store := Store(study)).load()
    name = path.relative_to(study).as_posix()
    return name in store.recorded or name.startswith((OPERATOR, SKELETON))


def keep_text_out_of_git(root: Path) -> None:
    """Add today's rules to a .gitignore that lacks them. What it holds already stays.

    Where the file is a project's own, the rules leave that project's other files alone.
    """
    path, rules = root / ".gitignore", (_TEMPLATES / "gitignore").read_bytes()
    held = path.read_bytes() if path.is_file() else b""
    if held.splitlines() == _NOTHING_IN_GIT.splitlines():
        return
    if rules.splitlines()[0] in held:
        if f"/{CHOICES}".encode() in held or _EVERYTHING_ELSE in held.splitlines(keepends=True):
            return
        rules = f"/{CHOICES}\n".encode()
    elif held and not held.startswith(_FIRST_RULES):
        rules = rules.replace(b"\n" + _EVERYTHING_ELSE, b"\n")
    write_atomic(path, (held.rstrip(b"\n") + b"\n\n" if held else b"") + rules)


def refuse_stray_snapshots(store: Store) -> None:
    """A snapshot that the ledger does not record would count nowhere, though whoever copied it in expects it to."""
    present = {path.parent.name for path in (store.root / "frozen").glob(f"*/{SUMS}")}
    store.load()  # After the look, since a freeze adds its entry before it moves its folder into place.
    if present and not store.entries:
        raise InputError(
            f"{store.root / LEDGER} is missing, and the study has snapshots. Restore it. If they were copied from "
            "another study, move them away and run: census freeze OTHER_STUDY"
        )
    if strays := present - {entry.subject for entry in store.entries if entry.step == "freeze"}:
        raise InputError(
            f"{store.root / 'frozen' / min(strays)} is not in this study's ledger, so it cannot count. If it was "
            "copied from another study, move it away and name that study's whole folder: census freeze OTHER_STUDY"
        )
