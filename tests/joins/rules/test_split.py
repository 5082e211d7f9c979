import pytest
from hypothesis import given
from hypothesis import strategies as st

from joins.rules.split import passages

FILE = """\
---
paths: ["api/**"]
---
# Office

Answer in the language
of the question.

<!-- - Never use this rule.
     It was withdrawn. -->
## Git

**Do NOT:**
- push by force
- commit secrets
  - not even in tests

Before a commit, run:
```sh
make test
<!-- kept -->
```

@docs/naming.md

## Never deploy on a Friday
"""


def told(text):
    return [(passage.line, passage.context, passage.text) for passage in passages(text)]


def test_each_item_and_paragraph_is_a_rule_with_its_line_its_headings_and_what_introduces_it():
    assert told(FILE) == [
        (6, ("Office",), "Answer in the language of the question."),
        (14, ("Office", "Git", "**Do NOT:**"), "push by force"),
        (15, ("Office", "Git", "**Do NOT:**"), "commit secrets"),
        (16, ("Office", "Git", "**Do NOT:**", "commit secrets"), "not even in tests"),
        (18, ("Office", "Git"), "Before a commit, run:\n```\nmake test\n<!-- kept -->\n```"),
        (26, ("Office",), "Never deploy on a Friday"),
    ]


@pytest.mark.parametrize(
    "saved", [FILE.replace("\n", "\r\n"), FILE.replace("\n", "\r"), "\ufeff" + FILE, FILE.rstrip()]
)
def test_the_way_a_file_was_saved_changes_no_rule(saved):
    assert told(saved) == told(FILE)


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("```md\n# Not a heading\n- not an item\n```", ["```\n# Not a heading\n- not an item\n```"]),
        ("<rules>\n- Be brief.\n- Be kind.\n</rules>", ["Be brief.", "Be kind."]),
        ("1. First.\n\n   More of it.\n2. Second.", ["First.\nMore of it.", "Second."]),
        ("> **Important:** ask first.", ["**Important:** ask first."]),
        ("Use these:\n\n| a | b |\n|---|---|\n| 1 | 2 |", ["a: 1; b: 2"]),
        (
            "Be brief.\n\n| Never | |\n|---|---|\n| push | x |\n| | |\n| shout | |",
            ["Be brief.", "Never: push; x", "Never: shout"],
        ),
        ("Never use tabs.\n**Always** sign commits.", ["Never use tabs.", "**Always** sign commits."]),
        ("Never use tabs\nAlways sign commits", ["Never use tabs", "Always sign commits"]),
        (
            "Never use tabs.\nThey break YAML.\nRun:\n```\nmake\n```",
            ["Never use tabs. They break YAML.", "Run:\n```\nmake\n```"],
        ),
        ("Ask first.\nWait for the\nanswer.", ["Ask first. Wait for the answer."]),
        (f"{'Write ' * 12}in\nEnglish.", [f"{'Write ' * 12}in English."]),
        ("- Tests:\n  - run them\n- @other.md\n-", ["run them"]),
        ("**Never push.**\n- Ask first.", ["**Never push.**", "Ask first."]),
        ("**Never push to main**\n- Ask first.", ["**Never push to main**", "Ask first."]),
        ("**Avoid**\n- shouting", ["shouting"]),
        ("Title\n=====\n\n---\n\n## Notes", []),
        ("---\nBe brief.\n\n---\nBe kind.", ["Be brief.", "Be kind."]),
        ("", []),
    ],
)
def test_markdown_is_read_as_markdown(text, rules):
    assert [passage.text for passage in passages(text)] == rules


def test_a_lead_in_covers_only_the_list_that_follows_it():
    assert told("Never:\n- shout\n\nFine.\n\n- smile") == [
        (2, ("Never:",), "shout"),
        (4, (), "Fine."),
        (6, (), "smile"),
    ]


def test_a_table_s_rows_have_their_own_lines_and_what_introduces_the_table():
    assert told("# Git\nNever run:\n\n| Command |\n|---|\n| `reset` |\n| `clean` |") == [
        (6, ("Git", "Never run:"), "Command: `reset`"),
        (7, ("Git", "Never run:"), "Command: `clean`"),
    ]


@given(
    st.lists(st.sampled_from(["# ", "- ", "  ", "> ", "```", "**", "a:", "b", "\n", "<!--", "-->", "<x>", "|", "#"]))
)
def test_any_text_splits_into_rules_that_stand_on_its_lines(parts):
    text = "".join(parts)
    assert all(passage.text and 1 <= passage.line <= text.count("\n") + 1 for passage in passages(text))
