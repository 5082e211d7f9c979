"""What cannot be the agent's miss is counted beside the rate."""

from datetime import timedelta

import pytest

from tests.support.catalogues import CLAUDE_MD, MEMORY, Told, old_client
from tests.support.claude import START, Chat
from tests.support.codex import Rollout
from tests.support.git import Repository, write_files
from tests.support.reports import first_screen
from tests.support.studies import counts, reasons


def test_a_prompt_that_got_no_answer_is_neither_sent_nor_missed(judged, server):
    chat = Told().ask("totals one").prompt("[Request interrupted by user]").ask("totals two")
    chat.reply({"type": "text", "text": "You've hit your limit"}, isApiErrorMessage=True).ask("totals three").say()
    study, results = judged(chat)
    assert ({row["prompt"] for row in server.rows}, counts(results, "needed_seen")) == ({"totals three"}, (0, 1))
    assert "2 prompts that got no answer" in first_screen(study)


def test_a_skill_is_not_missed_before_git_has_it(judged, tmp_path):
    project = Repository(tmp_path / "shop")
    project.commit(1, {"CLAUDE.md": "Hello"})
    project.commit((START + timedelta(days=1)).timestamp(), {".claude/skills/totals/SKILL.md": "Add up."})
    study, results = judged(*(old_client(f"s{n}", n, cwd=str(project.folder)).ask("totals").say() for n in (0, 2)))
    assert ([len(row.missed_notes) for row in study.export()], counts(results, "needed_seen")) == ([0, 1], (0, 1))


def test_a_dead_link_is_a_finding_of_its_own(judged, tmp_path):
    project = write_files(tmp_path / "shop", {"CLAUDE.md": "Before a deploy, read docs/deploy.md.", "docs/a.md": "A"})
    study, results = judged(Told(cwd=str(project)).ask("deploy").say())
    assert (reasons(study), counts(results, "needed_seen")) == ([["dead_link"]], (0, 0))
    assert "a dead link, which 1 turn needed" in first_screen(study)


def test_an_example_of_a_path_is_no_dead_link_and_no_miss(judged, tmp_path):
    text = "Name a plan for its task, such as docs/deploy.md."
    project = write_files(tmp_path / "shop", {"CLAUDE.md": text})
    study, results = judged(Told(cwd=str(project), text=text).ask("deploy").say())
    assert (counts(results, "needed_seen"), [use for use in results.catalogue.uses if use.flaws]) == ((0, 0), [])
    assert "deploy.md" not in first_screen(study)


def test_a_file_that_is_mentioned_in_passing_and_was_deleted_is_a_dead_link(judged, tmp_path):
    project, text = Repository(tmp_path / "shop"), "Keep deploy.md current."
    project.commit(1, {"CLAUDE.md": text, "deploy.md": "Steps"})
    project.commit(2, {"deploy.md": None})
    _, results = judged(Told(cwd=str(project.folder), text=text).ask("go").say())
    assert [use.flaws for use in results.catalogue.uses if use.flaws] == [("dead_link",)]


def test_what_the_agent_has_just_written_is_no_miss_until_a_compaction(judged):
    chat = Told().ask("port").call("Write", {"file_path": f"{MEMORY}/port.md", "content": "8443"}).say().ask("port too")
    chat.say().add("system", subtype="compact_boundary").ask("port again").say()
    assert [len(row.missed_notes) for row in judged(chat)[0].export()] == [0, 0, 1]


def test_a_linked_rule_that_the_client_loads_by_itself_is_in_no_rate(judged):
    path, text = "/work/.claude/rules/deploy.md", "For a deploy, see .claude/rules/deploy.md."
    attached = Told("a", text=text).ask("deploy one").attach("nested_memory", path=path, content={"content": "Tag"})
    study, results = judged(attached.say(), Told("b", 1, text=text).ask("deploy two").say())
    assert (reasons(study), counts(results, "needed_seen")) == ([["automatic"], ["automatic"]], (0, 0))


def test_so_is_one_that_is_named_without_its_folder(judged, tmp_path):
    project, text = Repository(tmp_path / "shop"), "Our rules:\n- `deploy.md`: how to deploy"
    project.commit(1, {"CLAUDE.md": text, ".claude/rules/deploy.md": "---\npaths: ops/*\n---\nTag it."})
    assert reasons(judged(Told(cwd=str(project.folder), text=text).ask("deploy").say())[0]) == [["automatic"]]


@pytest.mark.parametrize(("version", "expected"), [("2.1.63", ["automatic"]), ("2.1.138", [])])
def test_a_subfolders_claude_md_is_no_miss_where_the_client_kept_no_record(judged, tmp_path, server, version, expected):
    server.decide = lambda row: {"relevant": ["web/CLAUDE.md"]}
    files = {"CLAUDE.md": "For the site, read web/CLAUDE.md.", "web/CLAUDE.md": "Use tabs."}
    chat = Chat(version=version, cwd=str(write_files(tmp_path / "shop", files))).prompt("mend the site").say()
    assert reasons(judged(chat)[0]) == [expected]


def test_the_users_own_claude_md_is_no_miss_and_no_dead_link(judged, server):
    server.decide = lambda row: {"relevant": ["~/.claude/CLAUDE.md"]}
    study, results = judged(Told(text="For style, see ~/.claude/CLAUDE.md.").ask("mend it").say())
    assert (reasons(study), [use.flaws for use in results.catalogue.uses if use.flaws]) == ([["automatic"]], [])


@pytest.mark.parametrize("own_day", [0, 2])
def test_a_built_in_skill_is_kept_apart_from_the_users_own_of_that_name(judged, server, own_day):
    server.decide = lambda row: {"relevant": ["skill:review"]}
    settings = {"update-config": "Change settings"}
    own = Told("a", own_day, skills={"review": "Our review", **settings}).ask("one").say()
    built_in = Told("b", 1, skills={**settings, "review": "Review a PR"}, cwd="/other").ask("two").loads("review").say()
    study, results = judged(own, built_in)
    assert (counts(results, "needed_seen"), sorted(reasons(study))) == ((0, 1), [[], ["namesake"]])


def test_a_built_in_skill_is_known_by_its_description_where_one_listing_hides_it(judged, server):
    server.decide = lambda row: {"relevant": ["skill:review"]}
    settings, review = {"update-config": "Change settings"}, {"review": "Review a PR"}
    chats = Told("a", 0, skills=settings | review), Told("b", 1, skills=review | settings)
    _, results = judged(*(chat.ask(chat.session).say() for chat in chats))
    assert (counts(results, "needed_seen"), counts(results, "built_in_seen")) == ((0, 0), (0, 2))


@pytest.mark.parametrize(
    ("link", "expected"), [("../api/CLAUDE.md", []), (".claude/rules/gone.md", ["dead_link"])], ids=["other", "gone"]
)
def test_the_client_loads_no_other_projects_file_and_none_that_is_missing(judged, tmp_path, server, link, expected):
    server.decide = lambda row: {"relevant": list(row["catalogue"])}
    write_files(tmp_path / "api", {"CLAUDE.md": "Use tabs."})
    project = write_files(tmp_path / "shop", {"CLAUDE.md": f"First read {link}."})
    study, _ = judged(Chat(version="2.1.63", cwd=str(project)).prompt("mend it").say())
    assert [(len(row.relevant_notes), list(row.set_aside.values())) for row in study.export()] == [(1, expected)]


def test_a_sessions_last_prompt_is_no_miss_where_a_hook_stopped_it(judged):
    chat = Told().ask("hello").say().ask("totals").prompt("Operation stopped by hook: commit first")
    assert [row.unanswered for row in judged(chat)[0].export()] == [None, "interrupted"]


def test_of_two_prompts_before_one_reply_only_the_second_can_miss(judged):
    claude = Told().ask("totals one").ask("totals two").say()
    codex = Rollout().agents_md(CLAUDE_MD).prompt("deploy one").prompt("deploy two").say()
    unanswered = {row.prompt for row in judged(claude, codex)[0].export() if row.unanswered}
    assert unanswered == {"totals one", "deploy one"}


def test_a_prompt_that_a_hook_stopped_is_no_miss_and_the_hooks_message_is_no_prompt(judged):
    chat = Told().ask("totals one").prompt("Operation stopped by hook: commit first").ask("totals two").say()
    study, results = judged(chat)
    assert [(row.prompt, row.unanswered) for row in study.export()] == [
        ("totals one", "interrupted"),
        ("totals two", None),
    ]
    assert counts(results, "needed_seen") == (0, 1)


def test_a_load_after_a_background_task_has_ended_is_no_miss(judged):
    chat = Told().ask("totals").say().prompt("<task-notification>Done</task-notification>").loads("totals").say()
    assert counts(judged(chat)[1], "needed_seen") == (1, 1)


def test_the_work_of_a_turn_goes_on_after_a_background_task_has_ended(judged):
    chat = Told().ask("totals").say().prompt("<task-notification>Done</task-notification>").shell("make ledger").say()
    study, _ = judged(chat.ask("next").shell("make other").say(), evidence=True)
    works = [evidence.work for evidence in study.state().population.evidence.values()]
    assert sorted(("ledger" in work, "other" in work) for work in works) == [(False, True), (True, False)]


def test_the_work_after_a_sensitive_prompt_in_such_a_turn_is_withheld(judged):
    chat = Told().ask("totals").say().prompt("<task-notification>Done</task-notification>").shell("ls")
    chat.attach("queued_command", prompt="Ann's salary is 91000").shell("echo 91000").say()
    study, _ = judged(chat, evidence=True, protocol="[privacy]\nprompts = ['salary']\n")
    assert [evidence.work for evidence in study.state().population.evidence.values()] == [None]


def test_a_link_is_one_note_whether_a_transcript_or_a_clone_elsewhere_names_it(judged, tmp_path):
    clone = write_files(tmp_path / "clone", {"CLAUDE.md": CLAUDE_MD, "docs/deploy.md": "Tag it."})
    study, _ = judged(old_client("old").ask("deploy").say(), Told("new", 1).ask("deploy").say(), notes=[clone])
    assert [row.missed_notes for row in study.export()] == [["/work/docs/deploy.md"]] * 2


def test_the_clients_own_skills_stay_out_of_the_headline_and_the_fixes(judged):
    study, results = judged(
        Told(skills={"totals": "Add up", "update-config": "Settings"}).ask("update-config totals").say()
    )
    assert (counts(results, "needed_seen"), counts(results, "built_in_seen")) == ((0, 1), (0, 1))
    assert "update-config" not in first_screen(study).partition("You typed")[0]


def test_a_row_with_one_need_seen_and_one_missed_is_a_row_with_a_miss(judged):
    study, _ = judged(Told().ask("totals slides").loads("totals").say())
    assert [row.missed_notes for row in study.export("relevant and not seen")] == [["skill:slides"]]
