import pytest
from hypothesis import given
from hypothesis import strategies as st

from joins.paths import Glob, file_key, matches, normalise


@pytest.mark.parametrize(
    ("path", "cwd", "expected"),
    [
        ("notes/./x/../a.md", "/work/", "/work/notes/a.md"),
        ("../../../a.md", "/work", "/a.md"),
        ("../a.md", None, "../a.md"),
        ("/etc//a/", "/work", "/etc/a"),
        ("~/a.md", "/work", "~/a.md"),
        ("an\u0303o.md", None, "año.md"),
        ("a.md", "file:///work/my%20notes", "/work/my notes/a.md"),
        ("file:///c%3A/x/a.md", None, "C:/x/a.md"),
        ("file://server/share/a.md", None, "//server/share/a.md"),
        ("100%25.md", None, "100%25.md"),
        ("notes\\a.md", "d:\\Office", "D:/Office/notes/a.md"),
        ("..\\..\\a.md", "D:\\Office", "D:/a.md"),
        ("\\\\?\\C:\\x\\a.md", None, "C:/x/a.md"),
        ("\\\\server\\share\\a.md", "C:\\x", "//server/share/a.md"),
        ("/c/Users/x/a.md", None, "C:/Users/x/a.md"),
        ("/d/office/a.md", "C:\\x", "D:/office/a.md"),
        ("/w/notes/a.md", None, "/w/notes/a.md"),
        ("/c/a.md", "/home/me", "/c/a.md"),
    ],
)
def test_a_path_has_one_spelling(path, cwd, expected):
    assert normalise(path, cwd) == expected


@pytest.mark.parametrize(
    ("name", "path", "expected"),
    [
        ("a.md", "/work/notes/a.md", True),
        ("notes/a.md", "/work/notes/a.md", True),
        ("./notes/a.md", "/work/notes/a.md", True),
        ("../notes/a.md", "/work/notes/a.md", True),
        ("a.md", "/work/old_a.md", False),
        ("a.md", "/work/a.md.bak", False),
        ("notes/a.md", "/work/old_notes/a.md", False),
        ("notes/a.md", "a.md", False),
        ("A.md", "/work/a.md", False),
        ("/work/a.md", "/work/a.md", True),
        ("/work/a.md", "/copy/work/a.md", False),
        ("Notes/A.md", "C:/work/notes/a.md", True),
        ("c:\\Work\\A.md", "C:/work/a.md", True),
        ("C:/work/a.md", "D:/work/a.md", False),
        ("D:/work/a.md", "/mnt/d/work/a.md", True),
        ("~/.claude/a.md", "/home/me/.claude/a.md", True),
        ("~/.claude/a.md", "C:/Users/me/.claude/a.md", True),
        ("~/.claude/a.md", "/srv/ci/.claude/a.md", True),
        ("~/.claude/a.md", "/home/me/project/.claude/a.md", False),
        ("/Users/me/notes/a.md", "~/notes/a.md", True),
        ("/srv/notes/a.md", "~/notes/a.md", False),
        ("*.md", "/work/a.md", False),
        ("", "/work", False),
        ("a.md", "/work/*.md", False),
        ("a.md", Glob("/work/*.md"), True),
        ("notes/a.md", Glob("/work/notes/[ab].m?"), True),
        ("notes/a.md", Glob("/work/notes/[^a].md"), False),
        ("notes/a.md", Glob("/work/docs/*.md"), False),
        ("/work/notes/a.md", Glob("/work/*.md"), False),
        ("/work/notes/x/a.md", Glob("/work/**/*.md"), True),
        ("/other/a.md", Glob("/work/**/*.md"), False),
        (".hidden.md", Glob("/work/*.md"), False),
        ("[id]/a.md", Glob("/app/[[]id]/*.md"), True),
        ("[id]/a.md", Glob("/app/[id]/a.md"), True),
        ("A.MD", Glob("C:/work/*.md"), True),
    ],
)
def test_a_name_matches_on_whole_trailing_segments(name, path, expected):
    assert matches(name, path) is expected


def test_letter_case_can_be_ignored_for_a_log_that_lost_it():
    assert matches("Notes/A.md", "/work/notes/a.md", ignore_case=True)


def test_the_file_key_is_the_folded_last_segment():
    assert {file_key(path) for path in ("C:\\x\\AN\u0303O.md", "año.md", "/x/Año.md/")} == {"año.md"}


@given(st.lists(st.sampled_from(["/", "\\", ".", "..", "a", "B", "ñ", " "])).map("".join))
def test_normalising_twice_changes_nothing(path):
    once = normalise(path, "/work")
    assert normalise(once, "/elsewhere") == once
