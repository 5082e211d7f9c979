"""Copilot CLI, Gemini CLI and OpenCode give the same outcomes for the same steps."""

import json
import sqlite3
from contextlib import closing

import pytest

from frozen.events import Prompt
from joins.clients.scan import read_transcript
from joins.sessions.records import RecordSettings, session_records
from tests.support.catalogues import Told
from tests.support.git import Repository, write_files
from tests.support.other_clients import CopilotSession, GeminiSession, OpenCodeSession
from tests.support.studies import census, contents, frozen_from, remote

every_client = pytest.mark.parametrize("client", [CopilotSession, GeminiSession, OpenCodeSession])


def skill(name):
    return {f".agents/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: About {name}\n---\nIts text.\n"}


@pytest.fixture
def shop(tmp_path):
    link = "Before a deploy, read docs/deploy.md."
    files = {"AGENTS.md": link, "GEMINI.md": link, "docs/deploy.md": "Deploy slowly.\n" * 12}
    return write_files(tmp_path / "shop", files | skill("totals")).as_posix()


def study_of(tmp_path, *sessions, **options):
    return frozen_from(tmp_path, *sessions, log=False, catalogue=True, **options)


def seen(tmp_path, *sessions):
    study = study_of(tmp_path, *sessions)
    study.join()
    return {row.prompt: sorted(name.rpartition("/")[2] for name in row.seen_notes) for row in study.export()}


@every_client
def test_a_load_is_seen_until_a_compaction_and_a_failed_one_never(tmp_path, shop, client):
    chat = client(cwd=shop).prompt("a").read(f"{shop}/docs/deploy.md", error="File not found").say()
    chat.prompt("b").shell("cat docs/deploy.md", "cat: docs/deploy.md: Permission denied", 1).loads("totals").say()
    chat.prompt("c").shell("cat docs/deploy.md", "Deploy slowly.").say().compact().prompt("d").say()
    assert seen(tmp_path, chat.prompt("e").read("docs/deploy.md").say()) == {
        "a": [],
        "b": ["skill:totals"],
        "c": ["deploy.md", "skill:totals"],
        "d": [],
        "e": ["deploy.md"],
    }


@every_client
def test_the_judge_gets_what_came_before_and_the_acts_and_no_unanswered_prompt(tmp_path, shop, server, client):
    chat = client(cwd=shop).prompt("first").say("Shall I?").prompt("yes").loads("totals").write(f"{shop}/a.go")
    chat.shell("git commit -m x").say().prompt("stopped").interrupt().prompt("refused").limit()
    study = study_of(tmp_path, chat)
    study.run(options=remote(server))
    assert {row["prompt"]: (row["before"], row["acts"]) for row in server.rows} == {
        "first": ([], []),
        "yes": (["person: first", "agent: Shall I?"], ["edited a.go", "ran git commit"]),
    }
    assert [row.unanswered for row in study.export()] == [None, None, "interrupted", "usage_limit"]


@every_client
def test_the_listing_is_that_of_the_projects_files_on_the_day(tmp_path, server, client):
    project, first = Repository(tmp_path / "shop"), client()
    project.commit(86_400, skill("totals"))
    project.commit(first.now.timestamp() + 86_400, skill("slides"))
    chats = (client(f"s{day}", project.folder.as_posix(), day).prompt(f"slides {day}").say() for day in (0, 2))
    study = study_of(tmp_path, *chats)
    study.run(options=remote(server))
    assert [row.missed_notes for row in study.export()] == [[], ["skill:slides"]]


@every_client
def test_a_session_has_its_record(tmp_path, client):
    chat = client().prompt("go").loads("totals").write("/work/a.md").say()
    (record,) = session_records([read_transcript(chat.save(tmp_path), detail=True)], RecordSettings(()), {})
    assert (record.skills, record.files_touched, record.tokens.output) == (("totals",), ("a.md",), 10)
    assert (record.cwd, record.tools, record.damaged) == ("/work", {"Skill": 1, "Write": 1}, False)


@pytest.mark.parametrize(
    ("client", "tool", "heading", "line"),
    [
        (CopilotSession, "grep", "docs/deploy.md (12 match(es)):", "   Deploy slowly."),
        (GeminiSession, "grep_search", "File: docs/deploy.md", "L1: Deploy slowly."),
        (OpenCodeSession, "grep", "{shop}/docs/deploy.md:", "  Line 1: Deploy slowly."),
    ],
)
def test_a_search_that_printed_the_file_is_no_miss(tmp_path, shop, server, client, tool, heading, line):
    output = "\n".join([heading.format(shop=shop), *[line] * 12])
    study = study_of(tmp_path, client(cwd=shop).prompt("deploy").call(tool, {"pattern": "D"}, output).say())
    study.run(options=remote(server))
    assert [(row.missed_notes, len(row.set_aside)) for row in study.export()] == [([], 1)]


def test_one_study_holds_several_clients_with_a_rate_for_each(tmp_path, shop, server):
    chats = [
        Told("a", cwd=shop).ask("totals a").loads("totals").say(),
        GeminiSession("b", shop).prompt("totals b").say(),
    ]
    study = study_of(tmp_path, *chats, OpenCodeSession("c", shop).prompt("totals c").loads("totals").say())
    study.run(options=remote(server))
    said = " ".join(census("report", "--study", study.path).stdout.split())
    assert "By client: Claude Code 1 of 1, Gemini CLI 0 of 1, OpenCode 1 of 1." in said
    assert study.verify().ok


def test_copilots_own_listing_wins_and_names_its_built_in_skills(tmp_path, shop):
    entry = "<skill><name>{}</name><description>A &amp; B</description><location>{}</location></skill>"
    listing = (
        f"<available_skills>{entry.format('mine', 'project')}{entry.format('theirs', 'builtin')}</available_skills>"
    )
    chat = CopilotSession(cwd=shop).prompt("go").add("system.message", content=listing).say()
    notes = study_of(tmp_path, chat).state().population.catalogues.latest.values()
    skills = {note.name: (note.about, note.owner) for note in notes if note.kind == "skill"}
    assert skills == {"skill:mine": ("A & B", None), "skill:theirs": ("A & B", "client")}


def test_copilots_subagents_and_autopilot_type_no_prompts_and_a_subagents_read_lasts_for_its_turn(tmp_path, shop):
    chat = CopilotSession(cwd=shop).prompt("a").add("user.message", "child", content="job", source="agent-1")
    chat.read("docs/deploy.md", agent="child").say().prompt("on", isAutopilotContinuation=True).say()
    assert seen(tmp_path, chat.prompt("b").say()) == {"a": ["deploy.md"], "b": []}


def test_what_copilot_rewound_is_gone_though_an_earlier_snapshot_holds_it(tmp_path, shop):
    chat = CopilotSession(cwd=shop).prompt("a").say()
    kept = len(chat.rows)
    study = study_of(tmp_path, chat.prompt("b").loads("totals").say())
    later = len(chat.rows)
    chat.add("session.info", infoType="rewind").prompt("c").say()
    del chat.rows[kept:later]
    chat.save(tmp_path / "transcripts")
    study.run()
    assert [row.seen_notes for row in study.export()] == [[], ["skill:totals"], []]


def test_what_geminis_compaction_copies_stays_seen_and_is_no_new_prompt(tmp_path, shop):
    chat = GeminiSession(cwd=shop).prompt("a").loads("totals").say().prompt("b").read("docs/deploy.md")
    chat.say().compact(kept=([{"text": "b"}], chat.rows[-4]["content"])).prompt("c").say()
    study = study_of(tmp_path, chat)
    study.join()
    assert [(row.prompt, len(row.seen_notes)) for row in study.export()] == [("a", 1), ("b", 2), ("c", 1)]


def test_geminis_rewind_and_its_masking_take_a_text_away(tmp_path, shop):
    chat = GeminiSession(cwd=shop).prompt("a").read("docs/deploy.md")
    result = chat.rows[-2]
    first_removed = chat.say().prompt("b").rows[-2]["id"]
    chat.loads("totals").say().rows.append({"$rewindTo": first_removed})
    masked = json.loads(json.dumps(result).replace('"ok"', '"<tool_output_masked>"'))
    chat.prompt("c").say().rows.append({"$patch": {"updates": [masked]}})
    got = seen(tmp_path, chat.prompt("d").say())
    assert (got["c"], got["d"]) == (["deploy.md"], [])


def test_geminis_older_single_object_is_read_with_the_folder_named_beside_it(tmp_path, shop):
    chat = GeminiSession().prompt("a").loads("totals").say()
    whole = chat.rows[0] | {"messages": [row for row in chat.rows[3:] if "id" in row]}
    files = {"shop/.project_root": shop, "shop/chats/session-2026-03-02-s.json": json.dumps(whole, indent=2)}
    write_files(tmp_path / "transcripts", files)
    assert seen(tmp_path) == {"a": ["skill:totals"]}


def test_opencodes_typed_skill_is_no_row_and_its_subagents_and_cleared_results_are_followed(tmp_path, shop):
    typed = f"Its text.\n\nBase directory for this skill: {shop}/.agents/skills/totals\nRelative paths in this skill.\n"
    chat, child = OpenCodeSession(cwd=shop).prompt(typed).say().prompt("a"), OpenCodeSession("child", shop)
    child.parent, child.now = "s", chat.now
    chat.now = child.prompt("job").read("docs/deploy.md").now
    chat.say().prompt("b").say().prompt("c").read("docs/deploy.md", time={"compacted": chat.rows[-1][0] + 2_500}).say()
    got = seen(tmp_path, chat.prompt("d").say(), child)
    assert {prompt: len(notes) for prompt, notes in got.items()} == {"a": 2, "b": 1, "c": 2, "d": 1}


def test_opencodes_resumed_subagent_still_has_what_it_read(tmp_path, shop):
    chat, child = OpenCodeSession(cwd=shop).prompt("a"), OpenCodeSession("child", shop)
    child.parent, child.now = "s", chat.now
    chat.now = child.prompt("job").read("docs/deploy.md").now
    child.now = chat.say().prompt("b").now
    chat.now = child.prompt("go on").shell("make").now
    got = seen(tmp_path, chat.say().prompt("c").say(), child)
    assert {prompt: len(notes) for prompt, notes in got.items()} == {"a": 1, "b": 1, "c": 0}


def test_opencodes_database_is_left_as_it_was_and_another_projects_sessions_are_not_frozen(tmp_path, shop):
    for chat in (OpenCodeSession("a", shop).prompt("mine").say(), OpenCodeSession("b").prompt("zanzibar").say()):
        chat.save(tmp_path / "transcripts")
    before = contents(tmp_path / "transcripts")
    study = study_of(tmp_path, project=shop)
    assert ([row.prompt for row in study.export()], contents(tmp_path / "transcripts")) == (["mine"], before)
    assert list(study.state().population.sessions) == ["a"]


def test_opencodes_database_is_read_while_it_is_written_and_a_new_turn_is_noticed(tmp_path, shop):
    chat = OpenCodeSession(cwd=shop).prompt("a").say()
    study = study_of(tmp_path, chat)
    assert not study.awaits_freeze()
    with closing(sqlite3.connect(tmp_path / "transcripts/opencode.db")) as running:
        chat.prompt("b").say().write_to(running)
        running.execute("DELETE FROM part")  # Not committed.
        study.run()
    assert [row.prompt for row in study.export()] == ["a", "b"]


def test_a_database_that_cannot_be_read_is_named_and_stops_nothing_else(tmp_path, shop):
    GeminiSession(cwd=shop).prompt("a").say().save(tmp_path / "t")
    (tmp_path / "t/opencode.db").write_text("not a database" * 99)
    done = census("run", "--transcripts", "t", cwd=tmp_path)
    assert (done.returncode, "opencode.db" in done.stderr, "Froze 1 prompt" in done.stdout) == (1, True, True)


@pytest.mark.parametrize("client", [CopilotSession, GeminiSession])
def test_a_torn_last_line_loses_nothing_before_it(tmp_path, client):
    path = client().prompt("a").say().save(tmp_path)
    path.write_bytes(path.read_bytes() + b'{"type": "user')
    transcript = read_transcript(path)
    assert ([e.text for e in transcript.events if type(e) is Prompt], transcript.damage) == (["a"], {"torn line": 1})
