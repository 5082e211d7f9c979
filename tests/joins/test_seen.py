"""Seen: the note's text was in front of the model, whether or not the agent opened it after the firing."""

import pytest
from msgspec.structs import replace

from frozen.firings import Assignment
from frozen.outcomes import Sighting
from joins.clients.scan import read_transcript
from joins.outcomes.firings import Rules, outcomes
from joins.sessions.kept import keep
from joins.sessions.timelines import timelines
from tests.support.claude import Chat
from tests.support.codex import Rollout

NOTE = "/work/notes/a.md"
SKILL_TEXT = [{"type": "text", "text": "Base directory for this skill: /work/.claude/skills/deploy\n\nSteps."}]


def after_a_read():
    return Chat().prompt("hello").say().prompt("read it").read(NOTE).say()


def compacted(chat, **fields):
    chat.add("system", subtype="compact_boundary", parentUuid=None, **fields)
    return chat.prompt("A summary.", isCompactSummary=True)


def rewound(chat, to):
    chat.fire("go", NOTE).rows[-2]["parentUuid"] = chat.rows[to]["uuid"]
    return chat


def stub(chat):
    return chat.read(NOTE, output="File unchanged since last read.")


def ways(outcome):
    return bool(outcome.opened), [sighting.route for sighting in outcome.sightings]


@pytest.mark.parametrize(
    ("chat", "opened", "routes"),
    [
        (after_a_read().fire("go", NOTE), False, ["read"]),
        (stub(after_a_read().fire("go", NOTE)), True, ["read"]),
        (stub(Chat().fire("go", NOTE)), False, []),
        (compacted(after_a_read()).fire("go", NOTE), False, []),
        (stub(compacted(after_a_read()).fire("go", NOTE)), False, []),
        (compacted(after_a_read().fire("go", NOTE)), False, []),
        (compacted(after_a_read().fire("go", NOTE).say()), False, ["read"]),
        (compacted(after_a_read()).attach("file", filename=NOTE).fire("go", NOTE), False, ["attached"]),
        (
            compacted(
                after_a_read(), compactMetadata={"preservedSegment": {"headUuid": "s-3", "tailUuid": "s-5"}}
            ).fire("go", NOTE),
            False,
            ["read"],
        ),
        (
            after_a_read()
            .add("system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["toolu-s-3"]})
            .fire("go", NOTE),
            False,
            [],
        ),
        (rewound(after_a_read(), to=1), False, []),
        (stub(rewound(after_a_read(), to=1)), False, []),
        (rewound(after_a_read().prompt("more").say(), to=5), False, ["read"]),
        (rewound(compacted(after_a_read().prompt("more").say()), to=5), False, ["read"]),
        (Chat().prompt("hello").read(NOTE, isSidechain=True).say().fire("go", NOTE), False, []),
        (Chat().fire("go", NOTE).read(NOTE, isSidechain=True), True, ["read"]),
        (Chat().prompt("go").attach("file", filename=NOTE).logged("go", NOTE), False, ["mention"]),
        (Chat(version="2.0.77").prompt("see @notes/a.md").logged("see @notes/a.md", NOTE), False, ["mention"]),
        (Chat().prompt("see @notes/a.md").logged("see @notes/a.md", NOTE), False, []),
        (Chat().fire("go", NOTE).attach("nested_memory", path=NOTE, content={"content": "x"}), False, ["attached"]),
        (Chat().fire("go", NOTE).attach("instructions", files=[{"path": NOTE, "content": "x"}]), False, ["attached"]),
        (
            Chat()
            .prompt("<command-name>/deploy</command-name>")
            .logged("/deploy", "skill:deploy")
            .prompt(SKILL_TEXT, isMeta=True),
            False,
            ["typed"],
        ),
        (
            compacted(Chat().prompt("hello").say())
            .attach("invoked_skills", skills=[{"name": "deploy", "content": "Steps."}])
            .fire("go", "deploy"),
            False,
            ["attached"],
        ),
        (Rollout().prompt("one").shell(f"cat {NOTE}").fire("go", NOTE), False, ["shell"]),
        (Rollout().prompt("one").shell(f"cat {NOTE}").add("compacted").fire("go", NOTE), False, []),
        (
            Rollout()
            .prompt("one")
            .shell(f"cat {NOTE}")
            .add("event_msg", type="thread_rolled_back", num_turns=1)
            .fire("go", NOTE),
            False,
            [],
        ),
    ],
)
def test_opened_and_seen_are_told_apart_and_the_kept_opens_agree(join, firings, tmp_path, chat, opened, routes):
    (outcome,) = join(chat.say())
    assert (ways(outcome), outcome.seen) == ((opened, routes), (0,) if routes else ())
    (tmp_path / "kept.jsonl").write_bytes(keep([read_transcript(chat.save(tmp_path))]))
    (later,) = outcomes(firings(chat), timelines([read_transcript(tmp_path / "kept.jsonl")]), Rules(), {})
    assert ways(later) == (opened, routes)


def test_a_sighting_says_how_long_before_or_after_the_firing_the_text_came(join):
    chat = Chat().prompt("one").read("/work/a.md").wait(minutes=1).fire("go", "a.md", "b.md", "c.md").wait(seconds=30)
    (outcome,) = join(chat.shell("cat b.md", isSidechain=True).say().prompt("next").read("/work/c.md"))
    assert outcome.sightings == (Sighting(0, "read", -62), Sighting(1, "shell", 31, True), Sighting(2, "read", 35))
    assert (outcome.opened, outcome.seen, outcome.seen_late) == ((1, 2), (0, 1, 2), (2,))


def test_the_content_arm_is_seen_and_not_opened_and_stays_for_later_prompts(read, firings):
    chat = Chat(version="2.1.86").prompt("one").logged("one", "a.md", "gone.md").say().prompt("two")
    first, second = firings(chat.logged("two", "a.md").say())
    first = replace(first, note_hashes=("abc", ""), assignment=Assignment("content", ("pointer", "content"), 1))
    joined = outcomes([first, second], read(chat), Rules(), {})
    assert [(outcome.opened, outcome.seen) for outcome in joined] == [((), (0,)), ((), (0,))]


def test_a_fork_has_seen_what_its_original_read(join):
    chat = after_a_read()
    fork = Chat("fork", chat.now)
    fork.rows = [row | {"sessionId": "fork"} for row in chat.rows]
    assert ways(join(chat, fork.fire("go", NOTE).say())[0]) == (False, ["read"])
