import pytest

from frozen.errors import InputError
from frozen.events import InstructionFile, Instructions, Span
from joins.reminders.projects import Place, places, sessions_in
from joins.sessions.timelines import Timeline


def session(cwd, branch="main", memory=None, **fields):
    index = InstructionFile(f"/home/u/.claude/projects/{memory}/memory/MEMORY.md", "memory", "")
    events = [Instructions("i", "s", 0, 1, (index,))] if memory else []
    return Timeline(events, spans=[Span("s", 0, 1, cwd=cwd, branch=branch, **fields)])


def placed(*timelines):
    return list(places(dict(enumerate(timelines))).values())


@pytest.mark.parametrize(
    ("other", "place"),
    [
        (session("/code/shop/api/v1"), ("/code/shop", "/code/shop")),
        (session("/code/shop/.claude/worktrees/fix/api"), ("/code/shop", "/code/shop/.claude/worktrees/fix")),
        (session("/code/shop/.worktrees/me/fix", "me/fix"), ("/code/shop", "/code/shop/.worktrees/me/fix")),
        (session("/code/shop.worktrees/fix"), ("/code/shop", "/code/shop.worktrees/fix")),
        (session("/code/shop__worktrees/fix"), ("/code/shop", "/code/shop__worktrees/fix")),
        (session("/home/u/.codex/worktrees/1f/shop"), ("/code/shop", "/home/u/.codex/worktrees/1f/shop")),
        (session("/tmp/fix", worktrees={"/tmp/fix": "/code/shop"}), ("/code/shop", "/tmp/fix")),
        (session("/code/shop-fix", memory="-code-shop"), ("/code/shop", "/code/shop-fix")),
        (session("/code/shop-2"), ("/code/shop-2", "/code/shop-2")),
    ],
)
def test_worktrees_and_subfolders_belong_to_their_project(other, place):
    assert placed(session("/code/shop"), other) == [("/code/shop", "/code/shop"), place]


def test_a_session_in_a_folder_of_projects_does_not_make_them_one():
    folders = [("/home/u", "main"), ("/home/u/code", None), ("/home/u/code/a", "main"), ("/home/u/letters", None)]
    assert [place.project for place in placed(*(session(*folder) for folder in folders))] == [f[0] for f in folders]


def test_the_memory_index_names_the_project_of_a_session_in_a_subfolder():
    assert placed(session("D:\\shop\\api", memory="D--shop"))[0].project == "D:/shop"
    assert placed(session("/code/🛒/api", memory="-code---"))[0].project == "/code/🛒"


def test_a_worktrees_copy_of_a_file_is_the_projects_file():
    place = Place("/code/shop", "/tmp/fix")
    assert [place.in_project(path) for path in ("/tmp/fix/a.md", "/tmp/fixed/a.md")] == [
        "/code/shop/a.md",
        "/tmp/fixed/a.md",
    ]


def test_a_project_is_chosen_with_its_worktrees_and_a_wrong_one_is_answered_with_the_right_ones():
    folders = {"a": "/code/shop", "b": "/code/shop/api", "c": "/code/shop.worktrees/x", "d": "/code/shop-2"}
    spans = {name: session(folder).spans for name, folder in folders.items()}
    assert (sessions_in("/code/shop/", spans), sessions_in("/code/shop/api", spans)) == ({"a", "b", "c"}, {"b"})
    with pytest.raises(InputError, match="/code/shop, /code/shop-2"):
        sessions_in("/code/shp", spans)


def test_a_windows_project_is_found_by_its_memory_whichever_case_its_drive_has():
    assert placed(session(r"c:\shop\api", memory="c--shop"))[0].project == "C:/shop"
