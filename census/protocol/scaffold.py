"""The files that a study's folder has besides those in its ledger, and what must not be there."""

from pathlib import Path

from census.protocol.keys import PROTOCOL
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.ledger import LEDGER
from frozen.snapshots import SUMS
from frozen.store import Store

_TEMPLATES = Path(__file__).with_name("templates")
_EVERYTHING_ELSE = b"/*\n"
_FIRST_RULES = b"# Prompts, reasons, note names, paths and session ids."
"""How the .gitignore of version 1.0.0 starts."""


def default_folder() -> Path:
    """The working folder, where that holds study.toml, and otherwise ./census-study."""
    return Path("." if Path(PROTOCOL).exists() else "census-study")


def scaffold(root: Path) -> None:
    """Write whichever of a study's own files are missing."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file, and a study is a folder. Name another with --study.")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    keep_text_out_of_git(root)
    for name in (".gitattributes", PROTOCOL):
        if not (root / name).exists():
            write_atomic(root / name, (_TEMPLATES / name.lstrip(".")).read_bytes())


def keep_text_out_of_git(root: Path) -> None:
    """Add today's rules to a .gitignore that lacks them. What it holds already stays.

    Where the file is a project's own, the rules leave that project's other files alone.
    """
    path, rules = root / ".gitignore", (_TEMPLATES / "gitignore").read_bytes()
    held = path.read_bytes() if path.is_file() else b""
    if rules.splitlines()[0] in held:
        return
    if held and not held.startswith(_FIRST_RULES):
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
