"""Firings that are rebuilt from what a hook printed."""

import pytest

from joins.outcomes.firings import Rules, outcomes
from joins.outcomes.names import suggested_skills
from joins.outcomes.rebuild import rebuild
from tests.support.claude import Chat

LISTED = {"deploy", "review", "api-design", "tools:lint"}


def at_start(chat, text):
    return chat.attach("hook_success", hookEvent="SessionStart", content=text)


@pytest.mark.parametrize(
    ("text", "listed", "skills"),
    [
        ("RECOMMENDED SKILLS:\n  → api-design\n  → deploy\n\nACTION: Use the Skill tool", (), ["api-design", "deploy"]),
        ("Relevant skills: deploy, review", (), ["deploy", "review"]),
        ("Call Skill(deploy) before you answer.", (), ["deploy"]),
        ("Use the `deploy` skill.", (), ["deploy"]),
        ("For each skill, say YES or NO. Then call Skill(skill-name).", (), []),
        ("Skills: use them whenever they help", (), []),
        ("Use the deploy skill, then /review.", LISTED, ["deploy", "review"]),
        ("Consider api-design and tools:lint.", LISTED, ["api-design", "tools:lint"]),
        ("Review your work before you deploy it. Please review.", LISTED, []),
        ("Use the `cooking` skill.", LISTED, []),
        ("See docs/api-design.md", LISTED, []),
    ],
)
def test_a_skill_is_suggested_only_where_the_text_means_the_skill(text, listed, skills):
    assert suggested_skills(text, listed) == skills


def test_a_hook_that_suggests_a_skill_gives_a_firing_that_the_skill_tool_opens(read):
    chat = Chat().prompt("ship it").attach("hook_success", content="Suggested skills:\n- deploy\n- review")
    sessions = read(chat.call("Skill", {"skill": "review"}))
    (firing,) = rebuild(sessions, None).firings
    (outcome,) = outcomes([firing], sessions, Rules(), {})
    assert (firing.notes, outcome.delivered, outcome.opened) == (("skill:deploy", "skill:review"), True, (1,))


def test_names_at_the_start_of_a_session_fire_with_its_first_prompt(read):
    chat = at_start(Chat(), "Read notes/a.md first. CLAUDE.md has the rules.").wait(minutes=20).prompt("go")
    sessions = read(chat.read("/work/notes/a.md").say().prompt("next").say())
    (firing,) = rebuild(sessions, None).firings
    (outcome,) = outcomes([firing], sessions, Rules("turn"), {})
    assert (firing.prompt, firing.notes, outcome.delivered, outcome.opened) == ("go", ("notes/a.md",), True, (0,))


def test_a_document_that_is_pasted_at_the_start_names_only_the_notes_that_it_lists(read):
    pasted = "Long prose that mentions other.md in passing. " * 40 + "\n- notes/a.md: how to deploy"
    assert [firing.notes for firing in rebuild(read(at_start(Chat(), pasted).prompt("go").say()), None).firings] == [
        ("notes/a.md",)
    ]


def test_a_hint_that_only_the_person_saw_is_a_firing_that_was_not_delivered(read):
    sessions = read(Chat().prompt("go").attach("hook_system_message", content="See notes/a.md").say())
    (outcome,) = outcomes(rebuild(sessions, None).firings, sessions, Rules(), {})
    assert outcome.delivered is False
