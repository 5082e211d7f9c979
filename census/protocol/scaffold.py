"""The files that a new study starts with."""

from pathlib import Path

from census.protocol.keys import PROTOCOL
from frozen.errors import InputError
from frozen.files import write_atomic

_TEMPLATES = Path(__file__).with_name("templates")


def scaffold(root: Path) -> None:
    """Write whichever of a study's own files are missing."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file, and a study is a folder. Name another with --study.")
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in (".gitattributes", ".gitignore", PROTOCOL):
        if not (root / name).exists():
            write_atomic(root / name, (_TEMPLATES / name.lstrip(".")).read_bytes())
