"""What docs/reference/api.md promises is exported and documented, and importing the package is quick."""

import ast
import inspect
import re
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import get_type_hints

import census
from tests.support import offered

HERE = Path(__file__).parent
OPTIONS = HERE.parent / "census/commands/arguments.py"
"""Each option's alias is named after its flag, and is always written with its module, as `arg.Judge`."""


def test_every_record_that_the_api_takes_or_returns_is_exported_and_its_hints_resolve():
    assert [kind for kind in offered.records() if getattr(census, kind.__name__, None) is not kind] == []


def test_the_page_on_the_api_names_every_method_and_what_it_returns():
    named = set(
        re.findall(r"`(?:census\.)?(\w+)[`(]", (HERE.parent / "docs/reference/api.md").read_text(encoding="utf-8"))
    )
    methods = offered.methods_of_study()
    returns = [get_type_hints(method).get("return") for method in methods.values()]
    returned = {kind.__name__ for kind in offered.records() if kind in returns}
    assert {*methods, *returned} - named == {"__init__"}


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
