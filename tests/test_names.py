"""A type's name has one meaning in all of the source."""

import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("census", "frozen", "joins", "judging", "reports")
OPTIONS = ROOT / "census/commands/arguments.py"
"""Each option is named after its flag, and is always written with its module, as `arg.Judge`."""


def public_types(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        match node:
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                continue
            case ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(name)]):
                if name[0].isupper() and not name.isupper():
                    yield name


def test_no_two_types_share_a_name():
    files = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py") if path != OPTIONS]
    names = Counter(name for path in files for name in public_types(path))
    assert names["Study"] == 1
    assert [name for name, times in names.items() if times > 1] == []
