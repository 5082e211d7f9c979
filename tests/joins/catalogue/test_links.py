import pytest

from frozen.events import InstructionFile
from joins.reminders.entries import LONGEST_DESCRIPTION, linked_notes, memory_notes


def linked(text, path="/w/CLAUDE.md", kind="project", beside=()):
    return list(linked_notes([InstructionFile(path, kind, text), *beside]))


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Before a deploy, read docs/deploy.md.", ["/w/docs/deploy.md"]),
        ("See [the guide](docs/my%20guide.md#setup), or <b>docs/b.md</b>!", ["/w/docs/my guide.md", "/w/docs/b.md"]),
        ("See [it][a].\n\n[a]: ./docs/a.md", ["/w/docs/a.md"]),
        ("[docs/old.md](docs/new.md)", ["/w/docs/new.md"]),
        ("Run `cat docs/a.md docs/b.md | less`", ["/w/docs/a.md", "/w/docs/b.md"]),
        (
            "Read `docs/release notes.md` and **docs/my_own_file.md**",
            ["/w/docs/release notes.md", "/w/docs/my_own_file.md"],
        ),
        ("(docs/a.md:12), docs/b.md#part", ["/w/docs/a.md", "/w/docs/b.md"]),
        (r"Lee docs\guía.md", ["/w/docs/guía.md"]),
        ("部署前请阅读：docs/deploy.md。", ["/w/docs/deploy.md"]),
        ("部署前请阅读docs/deploy.md再继续", ["/w/docs/deploy.md"]),
        ("| When | Read |\n|---|---|\n| a deploy | docs/a.md |", ["/w/docs/a.md"]),
        ("<important>\nRead docs/a.md first.\n</important>", ["/w/docs/a.md"]),
        ("Read ../shared/a.md and ~/notes/b.md", ["/shared/a.md", "~/notes/b.md"]),
        ("\ufeff---\r\npaths: docs/x.md\r\n---\r\nRead docs/a.md\r\n", ["/w/docs/a.md"]),
        ("An @ in code imports nothing: `@docs/a.md`", ["/w/docs/a.md"]),
        ("@docs/a.md\n\nAs docs/a.md says", []),
        ("```\ncat docs/a.md\n```\n\n    docs/b.md", []),
        ("<!-- docs/a.md -->\n\nText <!-- docs/b.md -->", []),
        ("https://example.com/a.md and [b](https://example.com/b.md)", []),
        ("docs/*.md, specs/<id>/plan.md, `{name}.md`, the .md files, a.md.bak", []),
        ("Keep CLAUDE.md short, and give each skill a SKILL.md", []),
    ],
)
def test_an_instruction_file_points_to_the_markdown_files_that_it_names(text, paths):
    assert [note.label for note in linked(text)] == paths


def test_a_file_that_the_client_loaded_is_no_pointer():
    assert linked("See docs/a.md", beside=[InstructionFile("/w/docs/a.md", "project", "Text.")]) == []


def test_a_rule_file_speaks_from_the_project_and_links_from_its_own_folder():
    notes = linked("Read docs/a.md and [b](b.md)", "/w/.claude/rules/api.md")
    assert [note.name for note in notes] == ["/w/docs/a.md", "/w/.claude/rules/b.md"]


def test_a_bare_name_may_lie_in_any_folder_but_a_readme_lies_beside_the_file():
    assert [note.name for note in linked("In docs/, see deploy.md. Also README.md")] == ["deploy.md", "/w/README.md"]


def test_a_link_is_described_by_its_heading_and_line_and_shares_the_cost_of_that_line():
    first, second = linked("## Deploys\n\n- Read a/b.md\n  and a/c.md now")
    assert (first.about, first.characters + second.characters) == ("Deploys: Read a/b.md and a/c.md now", 26)


def test_a_long_paragraph_is_cut_around_its_pointer():
    (note,) = linked(f"{'word ' * 900}read docs/a.md {'word ' * 900}")
    assert (len(note.about), "read docs/a.md" in note.about) == (LONGEST_DESCRIPTION, True)


def test_a_memory_entry_lies_beside_its_index_on_whichever_system_wrote_it():
    (note,) = memory_notes(
        InstructionFile("C:\\Users\\x\\memory\\MEMORY.md", "memory", "# Index\n- [Port](staging.md) — not 443\n")
    )
    assert (note.name, note.about, note.characters) == ("C:/Users/x/memory/staging.md", "Port: not 443", 30)


def test_a_no_break_space_after_a_bullet_still_starts_an_entry_of_its_own():
    index = InstructionFile("/m/MEMORY.md", "memory", "-\xa0[A](a.md) — one\n-\xa0b.md: two\n")
    assert [(note.name, note.about) for note in memory_notes(index)] == [("/m/a.md", "A: one"), ("/m/b.md", "two")]
    assert [note.about for note in linked("-\xa0See x/a.md\n-\xa0See x/b.md")] == ["See x/a.md", "See x/b.md"]


def test_codex_imports_nothing_so_a_path_after_an_at_sign_is_a_link():
    notes = linked_notes(
        [InstructionFile("/w/AGENTS.md", "project", "@CLAUDE.md\n\n@docs/a.md")], follows_imports=False
    )
    assert [(note.name, note.origin) for note in notes] == [
        ("/w/CLAUDE.md", "/w/AGENTS.md"),
        ("/w/docs/a.md", "/w/AGENTS.md"),
    ]


def test_a_path_in_the_users_own_file_is_matched_anywhere_and_shown_as_beside_that_file():
    (note,) = linked("Read docs/a.md", "/home/u/.claude/CLAUDE.md", "user")
    assert (note.name, note.label) == ("docs/a.md", "/home/u/.claude/docs/a.md")


@pytest.mark.parametrize(
    "text",
    [
        "Before a deploy, read docs/a.md.",
        "Before you write or create tests, see `a.md`.",
        "Name plans well, e.g. by date. The steps are listed in a.md",
        "For example, [the guide](a.md).",
        "- `a.md`: how to deploy",
        "| Saving a file | `a.md` |\n|---|---|",
        "In this repository, the conventions live at docs/a.md.",
        "Write tests as described in docs/a.md.",
        "Guide to writing tests: docs/a.md",
        "- Creating a release: `docs/a.md`",
        "Repository layout: docs/a.md",
        "Output format is specified by docs/a.md",
        "Antes de desplegar, lee docs/a.md.",
    ],
)
def test_a_sentence_that_sends_the_reader_to_a_file(text):
    assert [note.in_passing for note in linked(text)] == [False]


@pytest.mark.parametrize(
    "text",
    [
        "Use one file for each plan (e.g. docs/a.md).",
        "Details move to topic files such as `notes/a.md`.",
        "Read the issue, and write the plan to docs/a.md.",
        "Read docs/a.md first, if it exists.",
        "If present, follow docs/a.md.",
        "The method is in the benchmarks repo, `runs/a.md`.",
        "Then comes ~/.claude/CLAUDE.md.",
        "Create `.claude/commands/a.md`:",
        "**Flat file**: `posts/my-post.mdx`",
        "Series live in `series/[slug]/index.mdx`.",
        "Each interview ends as a.md",
    ],
)
def test_a_sentence_that_mentions_a_file_in_passing(text):
    assert [note.in_passing for note in linked(text)] == [True]


def test_a_name_inside_a_longer_one_is_not_taken_for_it():
    assert [note.in_passing for note in linked("Skip old-plan.md. Read plan.md first.")] == [True, False]
