"""What a judge of `applied` is shown."""

import pytest

from joins.outcomes.evidence import gather
from tests.support.claude import Chat
from tests.support.codex import Rollout

PATCH = "*** Begin Patch\n*** Update File: /work/src/a.py\n@@\n-old\n+new\n*** End Patch"


@pytest.fixture
def evidence(read, firings):
    return lambda chat: list(gather(firings(chat), read(chat, detail=True)[chat.session], lambda _: None))


def edit(old, new):
    return {"file_path": "/work/src/a.py", "old_string": old, "new_string": new}


@pytest.mark.parametrize(
    ("tool", "given", "work"),
    [
        ("Edit", edit("keep\nprint(secret)", "keep"), "[edited a.py]\n@@\n keep\n-print(secret)"),
        ("Edit", edit("print(secret)\n", ""), "[edited a.py]\n@@\n-print(secret)"),
        ("Edit", edit("a\nb\nc\nd\nold", "a\nb\nc\nd\nnew"), "[edited a.py]\n@@\n c\n d\n-old\n+new"),
        (
            "MultiEdit",
            {"file_path": "/work/src/a.py", "edits": [edit("a", "b"), edit("c", "d")]},
            "[edited a.py]\n@@\n-a\n+b\n@@\n-c\n+d",
        ),
        ("Write", {"file_path": "/work/src/a.py", "content": "whole"}, "[wrote a.py]\nwhole"),
    ],
)
def test_an_edit_is_a_diff_and_a_new_file_is_whole(evidence, tool, given, work):
    assert evidence(Chat().fire("go", "a.md").call(tool, given))[0].work == work


def test_a_patch_of_codex_is_shown_without_its_folders(evidence):
    rollout = (
        Rollout()
        .fire("go", "a.md")
        .add("response_item", type="custom_tool_call", name="apply_patch", call_id="p", input=PATCH)
    )
    rollout.add("response_item", type="custom_tool_call_output", call_id="p", output="Success.").say()
    assert evidence(rollout)[0].work == "[applied a patch]\n*** Update File: a.py\n@@\n-old\n+new\n\nDone."


def test_the_work_does_not_give_away_an_open_or_a_refusal(evidence):
    chat = Chat().fire("go", "a.md").shell("cat a.md").read("/work/a.md").call("Edit", edit("a", "b"), error=True)
    assert evidence(chat.shell("make").say().prompt("next").say("Later."))[0].work == "[ran]\nmake\n\nDone."


def test_a_notes_text_is_the_one_that_it_had_at_the_firing(evidence):
    chat = Chat().prompt("one").read("/work/a.md", output="1\tfirst").fire("two", "a.md").say()
    chat.call("Write", {"file_path": "/work/a.md", "content": "second"}).fire("three", "a.md").say()
    assert [row.note_texts for row in evidence(chat)] == [("first",), (None,)]


@pytest.mark.parametrize("note", ["a.md", "GUIDE.MD", "guide.mdx"])
def test_the_text_of_a_note_that_was_read_is_kept_whatever_its_ending(evidence, note):
    assert evidence(Chat().fire("go", note).read(f"/work/{note}").say())[0].note_texts != (None,)
