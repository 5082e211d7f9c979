"""What the report advises: the misses that mattered first, and only safe deletions."""

import pytest

from tests.support.catalogues import Told, old_client
from tests.support.claude import START
from tests.support.git import Repository, write_files
from tests.support.judge_server import by_stem
from tests.support.reports import first_screen
from tests.support.studies import caveats, counts


@pytest.mark.parametrize(("misses", "doubted"), [(2, True), (3, False)])
def test_one_or_two_misses_are_not_taken_for_a_sure_finding(judged, misses, doubted):
    study, _ = judged(*(Told(f"s{day}", day).ask(f"totals {day}").say() for day in range(misses)))
    assert ("may be the judge's error" in first_screen(study)) == doubted


def test_reading_a_skill_to_edit_it_is_neither_a_use_nor_a_needless_load(judged):
    path = "/work/.claude/skills/totals/SKILL.md"
    edit = {"file_path": path, "old_string": "a", "new_string": "b"}
    chats = (
        Told("a").ask("reword it").read(path).call("Edit", edit).say(),
        Told("b", 1).ask("look at it").read(path).say(),
        Told("c", 2).ask("run it and mend it").loads("totals").call("Edit", edit).say(),
    )
    _, results = judged(*chats)
    assert [(use.loaded, use.other_loads) for use in results.catalogue.uses if use.used] == [(2, 1)]
    assert counts(results, "loaded_unneeded") == (2, 2)


def test_the_example_of_a_miss_has_a_prompt_that_says_something(judged):
    study, _ = judged(Told().ask("add up the totals for March").say().ask("totals").say())
    assert "You typed: “add up the totals for March”" in first_screen(study)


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


def noon(day):
    return START.timestamp() + day * 86_400 + 10_000


@pytest.mark.parametrize(("deleted", "advised"), [(None, True), (40, False)])
def test_a_skill_that_has_been_deleted_since_is_not_advised_to_be_deleted(judged, tmp_path, deleted, advised):
    shop, file = Repository(tmp_path / "shop"), ".claude/skills/idle/SKILL.md"
    shop.commit(noon(-1), {file: "Rest"})
    if deleted:
        shop.commit(noon(deleted), {file: None})
    options = {"skills": {"idle": "Rest"}, "index": None, "text": None, "cwd": str(shop.folder)}
    study, _ = judged(*(Told(f"s{day}", day, **options).ask(f"job {day}").say() for day in range(30)))
    assert ("You could delete skill:idle" in first_screen(study)) == advised


@pytest.mark.parametrize(("written", "advised"), [(-1, True), (25, False)])
def test_sessions_from_before_a_skill_was_written_do_not_show_that_it_is_unused(judged, tmp_path, written, advised):
    shop = Repository(tmp_path / "shop")
    shop.commit(noon(-2), {".claude/skills/totals/SKILL.md": "Add up"})
    shop.commit(noon(written), {".claude/skills/idle/SKILL.md": "Rest"})
    chats = (old_client(f"s{day}", day, cwd=str(shop.folder)).ask(f"totals {day}").say() for day in range(30))
    assert ("You could delete skill:idle" in first_screen(judged(*chats)[0])) == advised


@pytest.mark.parametrize(("yours", "advised"), [(range(32), True), (range(30, 32), False), (range(31), False)])
def test_nor_do_sessions_that_had_the_clients_own_skill_of_its_name(judged, tmp_path, yours, advised):
    options = {"index": None, "text": None, "cwd": str(write_files(tmp_path / "shop", {"README": ""}))}
    if 31 in yours:
        write_files(tmp_path / "shop", {".claude/commands/review.md": "Our review"})
    own, built_in = (
        {"review": "Our review", "update-config": "Settings"},
        {"update-config": "Settings", "review": "A PR"},
    )
    chats = (Told(f"s{day}", day, own if day in yours else built_in, **options) for day in range(32))
    study, _ = judged(*(chat.ask(f"job {chat.session}").say() for chat in chats))
    assert ("You could delete skill:review" in first_screen(study)) == advised


def test_of_a_linked_file_only_the_link_is_advised_to_be_deleted(judged, tmp_path):
    text = "- Before a deploy, read docs/deploy.md.\n- Keep CHANGELOG.md current."
    project = write_files(tmp_path / "shop", {"CLAUDE.md": text, "docs/deploy.md": "Steps", "CHANGELOG.md": "News"})
    options = {"skills": {"theirs:idle": "Rest"}, "index": None, "text": text, "cwd": str(project)}
    study, _ = judged(*(Told(f"s{day}", day, **options).ask(f"job {day}").say() for day in range(30)))
    assert "You could delete the link to docs/deploy.md: " in first_screen(study)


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
