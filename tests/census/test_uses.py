"""How often each note was loaded or typed, which is counted with no judge."""

from tests.support.catalogues import Told
from tests.support.codex import Rollout
from tests.support.reports import first_screen
from tests.support.studies import frozen_from


def test_a_load_in_a_turn_whose_outcome_is_unknown_is_still_a_use(tmp_path):
    chat = Told().ask("go").loads("totals").call("Agent", {"prompt": "Add up"}).say()
    uses = frozen_from(tmp_path, chat, log=False).report().catalogue.uses
    assert [(use.loaded, use.other_loads) for use in uses if use.used] == [(0, 1)]


def test_a_study_with_only_the_clients_own_skills_says_so(tmp_path):
    chat = Told(skills={"code-review": "Review a diff."}, index=None, text=None).ask("go").say()
    study = frozen_from(tmp_path, chat, log=False)
    study.report()
    assert "told of no skill, memory or file of yours" in first_screen(study)


def test_a_load_after_a_prompt_in_the_middle_of_such_a_turn_counts_once(tmp_path):
    chat = Told().ask("go").call("Agent", {"prompt": "Add up"}).attach("queued_command", prompt="also this")
    uses = frozen_from(tmp_path, chat.loads("totals").say(), log=False).report().catalogue.uses
    assert [(use.loaded, use.other_loads) for use in uses if use.used] == [(1, 0)]


def test_a_load_in_a_session_that_was_not_told_of_the_note_is_still_a_use(tmp_path):
    untold = Told("b", 1, text="Nothing.").ask("go").read("/work/docs/deploy.md").say()
    uses = frozen_from(tmp_path, Told("a").ask("go").say(), untold, log=False).report().catalogue.uses
    assert [(use.kind, use.loaded, use.other_loads) for use in uses if use.used] == [("link", 0, 1)]


def test_a_skill_that_is_named_in_a_codex_prompt_counts_as_typed(tmp_path):
    file = "/work/.agents/skills/totals/SKILL.md"
    listing = f"<skills_instructions>\n### Available skills\n- totals: Add up (file: {file})\n</skills_instructions>"
    rollout = Rollout().told(listing, "developer").prompt("Use $totals")
    rollout.told(f"<skill>\n<name>totals</name>\n<path>{file}</path>\nAdd up.\n</skill>").say().prompt("More").say()
    catalogue = frozen_from(tmp_path, rollout, log=False).report().catalogue
    assert [(use.loaded, use.typed, bool(use.last_used)) for use in catalogue.uses] == [(0, 1, True)]
    assert catalogue.typed == []  # It was no slash command.
