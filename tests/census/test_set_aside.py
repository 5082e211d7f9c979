"""What cannot be the agent's miss is counted beside the rate, and the misses that mattered come first."""

from datetime import timedelta

import pytest

from tests.support.catalogues import CLAUDE_MD, MEMORY, Told, old_client
from tests.support.claude import START, Chat
from tests.support.git import Repository, write_files
from tests.support.judge_server import by_stem
from tests.support.reports import first_screen
from tests.support.studies import amend, caveats, counts, frozen_from, remote


@pytest.fixture
def judged(tmp_path, server):
    def judged(*sessions, **options):
        study = frozen_from(tmp_path, *sessions, log=False, catalogue=True, **options)
        return study, study.run(options=remote(server)).results

    return judged


def reasons(study):
    return [list((row.set_aside or {}).values()) for row in study.export()]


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


def test_what_the_agent_has_just_written_is_no_miss_until_a_compaction(judged):
    chat = Told().ask("port").call("Write", {"file_path": f"{MEMORY}/port.md", "content": "8443"}).say().ask("port too")
    chat.say().add("system", subtype="compact_boundary").ask("port again").say()
    assert [len(row.missed_notes) for row in judged(chat)[0].export()] == [0, 0, 1]


def test_a_skill_is_not_missed_in_a_turn_that_started_the_subagent_of_its_name(judged):
    chat = Told()
    for subagent in ("totals", "reviewer"):
        chat.ask(f"totals by {subagent}").call("Agent", {"subagent_type": subagent, "prompt": "Add"}).say()
    helper = Chat("helper", START + timedelta(seconds=2)).prompt("Add").wait(seconds=60).say()
    helper.rows = [row | {"sessionId": "s", "isSidechain": True} for row in helper.rows]
    study, results = judged(chat, helper)
    assert (reasons(study), counts(results, "needed_seen")) == ([["as_subagent"], []], (0, 1))


def test_loading_a_plugins_copy_of_a_skill_is_loading_that_skill(judged):
    chat = Told(skills=dict.fromkeys(("totals", "office:totals"), "Add up")).ask("totals").loads("office:totals").say()
    assert counts(judged(chat)[1], "needed_seen") == (1, 1)


def test_a_need_that_several_notes_would_meet_is_met_by_whichever_was_seen(judged, server):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"], "answer": "no bearing"}
    chats = Told("a").ask("one").loads("slides").say(), Told("b", 1).ask("two").say()
    study, results = judged(*chats, Told("c", 2, skills={"slides": "Make a deck"}).ask("three").say())
    assert (counts(results, "needed_seen"), counts(results, "loaded_unneeded")) == ((1, 2), (0, 1))
    assert [(row.relevant_notes, row.missed_notes) for row in study.export()] == [
        (["skill:slides"], []),
        (["skill:totals"], ["skill:totals"]),
        ([], []),  # The best note was not in force, and a stand-in for it is never missed.
    ]
    assert study.verify().ok
    amend(study, '[catalogue]\nexclude = ["totals"]')
    study.report()
    assert [row.missed_notes for row in study.export()] == [[], [], []]


def test_a_raters_choice_is_met_by_a_note_that_the_judge_holds_equal_to_it(judged, server, tmp_path):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"]}
    study, _ = judged(*(Told(f"s{n}", n).ask(f"task {n}").loads("slides").say() for n in range(20)))
    sheet = tmp_path / "labels.csv"
    sheet.write_text("id,relevant,relevant_notes\n" + "".join(f"{row.id},yes,skill:totals\n" for row in study.export()))
    study.import_labels(sheet, by="human", name="rater")
    assert counts(study.report(), "needed_seen_corrected") == (20, 20)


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


def test_the_example_of_a_miss_has_a_prompt_that_says_something(judged):
    study, _ = judged(Told().ask("add up the totals for March").say().ask("totals").say())
    assert "You typed: “add up the totals for March”" in first_screen(study)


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


@pytest.mark.parametrize(("sessions", "advised"), [(3, False), (30, True)])
def test_only_a_skill_that_nothing_used_over_enough_sessions_is_advised_to_be_deleted(
    judged, tmp_path, sessions, advised
):
    skills = {name: f"About {name}" for name in ("loaded", "typed", "idle", "theirs:idle2")}
    files = {f".claude/skills/{name}/SKILL.md": f"About {name}" for name in ("loaded", "typed", "idle")}
    options = {"skills": skills, "index": None, "text": None, "cwd": str(write_files(tmp_path / "shop", files))}
    chats = [Told(f"s{day}", day, **options).ask(f"job {day}").say() for day in range(sessions)]
    chats[0].loads("loaded").say().types("typed").say()
    assert ("You could delete skill:idle: " in first_screen(judged(*chats)[0])) == advised


def test_the_misses_whose_work_departed_come_first_with_both_quotes(judged, server, tmp_path):
    def decide(row):
        if "note_texts" not in row:
            return by_stem(row)
        departs = row["notes"] == ["skill:slides"]
        return {
            "answer": "not followed" if departs else "followed",
            "quote": "make it",
            "note_quote": "Use blue." * departs,
        }

    server.decide = decide
    files = {
        ".claude/skills/totals/SKILL.md": "Add up an invoice",
        ".claude/skills/slides/SKILL.md": "Make a deck\nUse blue.",
    }
    options = {"cwd": str(write_files(tmp_path / "shop", files)), "text": None}
    prompts = ["totals"] * 5 + ["slides"] * 3
    chats = (
        Told(f"s{n}", n, **options).ask(f"{prompt} {n}").shell("make it").say() for n, prompt in enumerate(prompts)
    )
    study, results = judged(*chats, evidence=True)
    said = first_screen(study)
    assert (counts(results, "missed_departed"), said.index("skill:slides") < said.index("skill:totals")) == (
        (3, 8),
        True,
    )
    assert "It says: “Use blue.” The agent did: “make it”" in said
    assert [one.says for row in study.export("departed") for one in row.departures] == ["Use blue."] * 3


@pytest.mark.parametrize(("protocol", "checked"), [("", ["totals after"]), ("[privacy]\nsessions = ['^loads$']", [])])
def test_a_missed_notes_text_can_come_from_an_earlier_session_that_is_not_sensitive(judged, server, protocol, checked):
    server.decide = lambda row: {"answer": "no bearing"} if "note_texts" in row else by_stem(row)
    missing = (
        Told(name, day).ask(f"totals {name}").shell("make it").say() for name, day in (("before", 0), ("after", 2))
    )
    judged(*missing, Told("loads", 1).ask("go").loads("totals").say(), evidence=True, protocol=protocol)
    sent = {row["prompt"]: row["note_texts"] for row in server.rows if "note_texts" in row}
    assert sent == {prompt: ["The text of totals."] for prompt in checked}


def test_a_miss_of_which_the_judge_cannot_tell_is_not_called_harmless(judged, server, tmp_path):
    server.decide = lambda row: {"answer": row["prompt"].partition(" ")[2]} if "note_texts" in row else by_stem(row)
    shop = write_files(tmp_path / "shop", {".claude/skills/totals/SKILL.md": "Add up an invoice"})
    chat = Told(cwd=str(shop), text=None)
    for answer in ("cannot tell", "cannot tell", "no bearing"):
        chat.ask(f"totals {answer}").shell("make it").say()
    assert counts(judged(chat, evidence=True)[1], "missed_departed") == (0, 1)


def test_a_project_that_has_no_instruction_file_is_not_asked_for_one(judged, tmp_path):
    shop = write_files(tmp_path / "shop", {".claude/skills/totals/SKILL.md": "Add up an invoice"})
    assert "catalogue_unknown" not in caveats(judged(old_client(cwd=str(shop)).ask("totals").say())[1])


def test_misses_in_incomplete_transcripts_are_flagged_beside_the_answer(judged):
    chat = Told().ask("totals").say()
    chat.rows.append({"type": "assistant", "sessionId": "s", "message": {"content": 5}})
    assert "may have loaded" in first_screen(judged(chat)[0])


def test_a_turn_whose_subagent_left_no_transcript_is_unknown_and_no_miss(judged):
    chat = Told().ask("totals one").call("Agent", {"prompt": "Add up"}).say().ask("totals two").say()
    study, results = judged(chat)
    assert [row.missed_notes for row in study.export()] == [None, ["skill:totals"]]
    assert (counts(results, "needed_seen"), "damaged" in caveats(results)) == ((0, 1), False)


def test_such_a_turn_is_unknown_too_where_another_turns_subagent_left_one(judged):
    chat = Told()
    for number in ("one", "two"):
        chat.ask(f"totals {number}").call("Agent", {"prompt": "Add up"}).say().wait(seconds=60)
    helper = Chat("helper", START + timedelta(seconds=5)).prompt("Add up").say()
    helper.rows = [row | {"sessionId": "s", "isSidechain": True} for row in helper.rows]
    assert [row.missed_notes for row in judged(chat, helper)[0].export()] == [["skill:totals"], None]


def test_a_further_question_on_equal_notes_is_not_paid_for_again_after_a_join(tmp_path, server):
    server.decide = lambda row: {"relevant": ["skill:totals | skill:slides"], "answer": "yes"}
    protocol = '[questions.apt]\ntext = "Apt?"\nanswers = ["yes", "no"]'
    study = frozen_from(tmp_path, Told().ask("go").loads("slides").say(), log=False, catalogue=True, protocol=protocol)
    study.judge(remote(server))
    study.judge(remote(server), question="apt")
    study.join()
    assert study.judge(remote(server), question="apt").requests == 0
