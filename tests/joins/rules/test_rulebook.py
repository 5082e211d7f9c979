import pytest

from frozen.events import Call
from joins.rules.edits import RuledTurn, edited_rules
from joins.rules.rulebook import Rulebook, RuleFile

OLD = RuleFile("/w/CLAUDE.md", "# Office\n- Use metric units.\n- Run the tests before each commit.\n")
NEW = RuleFile("/w/CLAUDE.md", "# House\n\nBe brief.\n\n1. Never push by force.\n2. Use **metric**\n   units.\n")


def book(*files, is_excluded=lambda rule: False):
    return Rulebook(files, is_excluded)


def texts(rulebook, positions):
    return sorted(rulebook.rules[at].text for at in positions)


def test_a_rule_keeps_its_identity_when_it_is_moved_rewrapped_or_its_heading_changes():
    rulebook = book(OLD, NEW)
    assert texts(rulebook, rulebook.in_force([OLD]) & rulebook.in_force([NEW])) == ["Use **metric** units."]
    assert {(rule.about, rule.place, rule.current) for rule in rulebook.rules} == {
        ("[House] Use **metric** units.", "/w/CLAUDE.md:6", True),
        ("[House] Never push by force.", "/w/CLAUDE.md:5", True),
        ("[House] Be brief.", "/w/CLAUDE.md:3", True),
        ("[Office] Run the tests before each commit.", "/w/CLAUDE.md:3", False),
    }


def test_names_and_order_do_not_show_which_rule_came_first():
    first, second = RuleFile("a", "- One.\n- Two."), RuleFile("a", "- Three.\n- One.")
    assert [rule.name for rule in book(first, second).rules] == [rule.name for rule in book(second, first).rules]


def test_a_version_that_comes_back_is_the_latest():
    assert {rule.text for rule in book(OLD, NEW, OLD).rules if rule.current} == {
        "Use metric units.",
        "Run the tests before each commit.",
    }


def test_the_same_words_under_two_headings_are_two_rules():
    rulebook = book(RuleFile("a", "# In tests\n- Use mocks.\n# Never\n- Use mocks.\n"))
    assert sorted(rule.about for rule in rulebook.rules) == ["[In tests] Use mocks.", "[Never] Use mocks."]


def test_a_rewording_is_another_rule_and_is_marked():
    rulebook = book(OLD, OLD._replace(text=OLD.text.replace("each", "every") + "- Be brief.\n"))
    assert sorted(rule.text for rule in rulebook.rules if rule.reworded) == [
        "Run the tests before each commit.",
        "Run the tests before every commit.",
    ]


def test_an_excluded_rule_is_counted_and_never_in_force():
    rulebook = book(OLD, is_excluded=lambda rule: "metric" in rule.text)
    assert (rulebook.excluded, texts(rulebook, rulebook.in_force([OLD]))) == (1, ["Run the tests before each commit."])


def test_a_judge_is_told_where_a_scoped_rule_comes_from():
    assert book(RuleFile("/w/api/CLAUDE.md", "Validate.", "api/CLAUDE.md")).rules[0].about == (
        "[From api/CLAUDE.md] Validate."
    )


def test_a_person_is_shown_a_rule_under_its_heading_and_without_markdown():
    text = "# Git\n**Do not:**\n- edit `*_gen.go` or **[locks](docs/locks.md)**\n## Tests\nRun:\n```sh\nmake  test\n```"
    assert [rule.shown for rule in book(RuleFile("a", text)).rules] == [
        "Do not: edit *_gen.go or locks",
        "Tests: Run: make test",
    ]


def edits(call, work="", *, lag=0):
    """Session b makes the call. The rule is in force from the next session on, or `lag` sessions later."""
    after = OLD._replace(text=OLD.text + "- Never push by force.\n")
    rulebook = book(OLD, after)
    turns = [
        RuledTurn(session, 100 * at, rulebook.in_force([after if at > 1 + lag else OLD]), work * (session == "b"))
        for at, session in enumerate("abcde")
    ]
    found = edited_rules(rulebook.rules, turns, {"b": [Call("c", "b", 150, 1, **call)]})
    return {session: texts(rulebook, positions) for session, positions in found.items() if positions}


@pytest.mark.parametrize(
    "call",
    [
        {"tool": "Edit", "path": "/w/CLAUDE.md"},
        {"tool": "Write", "path": "C:\\w\\.claude\\worktrees\\x\\CLAUDE.md"},
        {"tool": "Bash", "command": "echo x >> './CLAUDE.md'"},
        {"tool": "Bash", "command": "sed -i '3a x' AGENTS.md"},
        {"tool": "apply_patch", "paths": ("src/a.py", "AGENTS.md")},
        {"tool": "mcp__files__write_file", "paths": ("/w/CLAUDE.md",)},
    ],
)
def test_the_session_that_wrote_the_file_before_a_rule_appeared_edited_that_rule_alone(call):
    assert edits(call, "Use metric units.") == {"b": ["Never push by force."]}


@pytest.mark.parametrize(
    "call",
    [
        {"tool": "Read", "path": "/w/CLAUDE.md"},
        {"tool": "Edit", "path": "/w/CLAUDE.md", "ok": False},
        {"tool": "Edit", "path": "/w/README.md"},
        {"tool": "Bash", "command": "cat CLAUDE.md 2>/dev/null"},
    ],
)
def test_reading_the_file_or_failing_to_write_it_is_no_edit(call):
    assert edits(call, "Never push by force.") == {}


def test_an_edit_that_was_committed_days_later_is_known_by_its_words():
    call = {"tool": "Edit", "path": "/w/CLAUDE.md"}
    assert edits(call, "+- Never push by force.", lag=2) == {"b": ["Never push by force."]}
    assert edits(call, "+- Something else.", lag=2) == {}
