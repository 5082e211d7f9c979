"""What docs/api.md promises is exported and documented, and what any release offered is still there."""

import ast
import inspect
import json
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name

import pytest

import census
from tests.support import offered

HERE = Path(__file__).parent
OPTIONS = HERE.parent / "census/commands/arguments.py"
"""Each option's alias is named after its flag, and is always written with its module, as `arg.Judge`."""
RELEASES = {path.stem: json.loads(path.read_bytes()) for path in sorted(HERE.glob("released/*.json"))}


def test_every_record_that_the_api_takes_or_returns_is_exported_and_its_hints_resolve():
    assert [kind for kind in offered.records() if getattr(census, kind.__name__, None) is not kind] == []


def test_the_page_on_the_api_names_every_export_and_method():
    named = set(re.findall(r"`(?:census\.)?(\w+)[`(]", (HERE.parent / "docs/api.md").read_text(encoding="utf-8")))
    assert {*census.__all__, *offered.methods_of_study()} - named == {"__init__"}


def undocumented_fields(kind):
    body = ast.parse(inspect.getsource(kind)).body[0].body
    return [
        f"{kind.__name__}.{field.target.id}"
        for field, after in pairwise([*body, None])
        if isinstance(field, ast.AnnAssign) and field.target.id != "_" and not isinstance(after, ast.Expr)
    ]


def test_every_field_of_those_records_and_every_method_is_documented():
    assert [field for kind in offered.records() for field in undocumented_fields(kind)] == []
    assert [name for name, method in offered.methods_of_study().items() if not method.__doc__] == []


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import census; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "{'census'}"


def still_takes(then, now):
    """Every call that was right then is right now. Parameters are as `offered.parameters` gives them."""
    names, optional = [name.strip("*=") for name in now], {name.strip("*=") for name in now if name.endswith("=")}
    positional = [name.strip("=") for name in then if not name.startswith("*")]
    required_then = {name.strip("*") for name in then if not name.endswith("=")}
    return (
        [name.strip("=") for name in now[: len(positional)]] == positional
        and {name.strip("*=") for name in then} <= set(names)
        and set(names) - optional <= required_then
    )


@pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)
def test_what_a_release_offered_is_still_offered(release):
    commands = dict(offered.commands())
    changed = [
        name
        for name, then in release["parameters"].items()
        if not still_takes(then, offered.parameters(resolve_name(name)))
    ]
    lost = {name: set(then) - set(offered.members(resolve_name(name))) for name, then in release["members"].items()}
    lost |= {name: set(then) - set(offered.flags(commands[name])) for name, then in release["flags"].items()}
    assert (changed, {name: gone for name, gone in lost.items() if gone}) == ([], {})


def test_a_lost_renamed_or_newly_required_parameter_is_noticed():
    then = ["a", "b=", "*c="]
    assert still_takes(then, ["a", "b=", "d=", "*c="])
    for now in (["a", "b="], ["b=", "a", "*c="], ["a", "b", "*c="], ["a", "b=", "*c=", "*d"], ["a", "*b=", "*c="]):
        assert not still_takes(then, now)


def public_types(path):
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        match node:
            case ast.ClassDef(name=name) if name[0].isupper():
                yield name
            case ast.Assign(value=ast.Call(func=ast.Name("TypeVar"))):
                continue
            case ast.Assign(targets=[ast.Name(name)]) if path != OPTIONS and name[0].isupper() and not name.isupper():
                yield name


def test_no_two_types_share_a_name():
    sources = (path for package in offered.PACKAGES for path in (HERE.parent / package).rglob("*.py"))
    names = Counter(name for path in sources for name in public_types(path))
    assert names["Study"] == 1
    assert [name for name, count in names.items() if count > 1] == []
