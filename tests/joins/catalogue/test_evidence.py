import pytest

from frozen.events import Call, Prompt, Reply, Tokens
from frozen.firings import Firing
from joins.outcomes.evidence import gather_turns, without_reading
from joins.sessions.timelines import Timeline


def evidence_of(*calls):
    made = [Call(f"c{line}", "s", line, line, cwd="/w", **call) for line, call in enumerate(calls, 2)]
    events = [Prompt("p", "s", 1, 1, "Go"), *made, Reply("r", "s", 9, 9, "m", Tokens(), text="Done.")]
    (evidence,) = gather_turns([Firing("s", 1, "Go", (), prompt_event="p")], Timeline(events))
    return evidence


@pytest.mark.parametrize(
    ("load", "name"),
    [
        ({"tool": "Skill", "subject": "totals"}, "skill:totals"),
        ({"tool": "SlashCommand", "subject": "totals"}, "skill:totals"),
        ({"tool": "Read", "path": "docs/totals.md"}, "/w/docs/totals.md"),
    ],
)
def test_a_load_gives_the_notes_text_and_leaves_no_trace_in_the_work_that_is_judged(load, name):
    evidence = evidence_of(
        {**load, "text": "Round once."}, {"tool": "Edit", "path": "a.py", "text": "+x", "is_diff": True}
    )
    assert evidence.loaded == {name: "Round once."}
    assert without_reading(evidence) == "[edited a.py]\n+x\n\nDone."


def test_any_other_tool_is_named_in_the_work_and_counts_as_reading():
    evidence = evidence_of({"tool": "Agent", "subject": "Explore", "ok": False})
    assert evidence.work == "[used Agent Explore, which failed or was refused]\n\nDone."
    assert without_reading(evidence) == "Done."


def test_what_a_subagent_says_is_no_part_of_the_work():
    replies = [
        Reply(text, "s", at, at, "m", Tokens(), text, at == 2) for at, text in enumerate(["Found it.", "Done."], 2)
    ]
    timeline = Timeline([Prompt("p", "s", 1, 1, "Go"), *replies])
    (evidence,) = gather_turns([Firing("s", 1, "Go", (), prompt_event="p")], timeline)
    assert evidence.work == "Done."
