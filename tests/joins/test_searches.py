import pytest

from joins.shell.searches import searched_by_command, searched_by_tool

THREE = "one\ntwo\nthree\n"


@pytest.mark.parametrize(
    ("command", "output", "wanted"),
    [
        ("grep -n 'a\\|b' docs/a.md", THREE, {"/w/docs/a.md": 3}),
        ("cd docs && rg x a.md 2>/dev/null | head -20", THREE, {"/w/docs/a.md": 3}),
        ("grep -A50 '^# Release' a.md", "# Release\nTag it.", {"/w/a.md": 50}),
        ("grep -rn -C1 x .", "./a.md-1-up\n./a.md:2:x\n./b.md:9:x\n./c.go:1:x\n./c.go:2:x", {"/w/a.md": 2}),
        ("grep -A50 x a.md", "", {}),
        ("grep -A50 x a.md", "grep: a.md: No such file or directory", {}),
        ("grep -rl x .", "./a.md\n./b.md\n", {}),
        ("grep -c x a.md", "12", {}),
        ("grep x a.md; ls", THREE, {}),
        ("grep a.md build.log", THREE, {}),
        ("markdownlint .", "a.md:1 long line\na.md:2 long line", {}),
    ],
)
def test_the_lines_that_a_command_printed_of_each_file(command, output, wanted):
    assert searched_by_command(command, output, "/w") == wanted


def test_a_search_tool_names_no_file_when_it_is_given_one():
    assert searched_by_tool("/w/a.md", 0, THREE, "/w") == {"/w/a.md": 3}
    assert searched_by_tool("/w/a.md", 30, "No matches found", "/w") == {}
    assert searched_by_tool("/w", 0, "docs/a.md:1:x\ndocs/a.md:4:x", "/w") == {"/w/docs/a.md": 2}
