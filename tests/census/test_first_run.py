"""A bare `census run` in a project's folder."""

import json
import os

import pytest

from census import Study
from tests.support.catalogues import Told
from tests.support.codex import Rollout
from tests.support.git import Repository
from tests.support.studies import census
from tests.support.terminal import in_a_terminal

needs_a_terminal = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
ANSWERS = {"Read them?": "y", "Which judge?": "1", "work go too?": "n", "Open the report?": "n"}


@pytest.fixture
def shop(tmp_path, server, monkeypatch):
    """A project with a session of Claude Code and one of Codex, beside another project's."""
    shop = Repository(tmp_path / "shop").folder
    Told("a", cwd=str(shop)).ask("totals here").say().save(tmp_path / "claude/projects/shop")
    Told("b", cwd="/other").ask("totals elsewhere").say().save(tmp_path / "claude/projects/other")
    listing = "## Skills\n### Available skills\n- totals: Add up"
    Rollout(cwd=str(shop)).told(listing, "developer").prompt("totals in codex").say().save(tmp_path / "codex/sessions")
    variables = {"CLAUDE_CONFIG_DIR": tmp_path / "claude", "CODEX_HOME": tmp_path / "codex", "PATH": tmp_path}
    for name, value in (variables | {"ANTHROPIC_BASE_URL": server.url}).items():
        monkeypatch.setenv(name, str(value))
    return shop


def sent(server):
    return {row["prompt"] for row in server.rows}


@needs_a_terminal
def test_it_asks_once_and_sends_only_this_projects_sessions_of_the_judges_own_client(shop, server):
    code, screen = in_a_terminal(["run"], ANSWERS, shop)
    assert (code, sent(server), "1 prompt that Claude Code ran" in screen) == (0, {"totals here"}, True)
    assert "more requests, and longer ones, for up to about $" in screen
    assert (shop / "census-study/.gitignore").read_text().splitlines()[-1] == "*"
    Told("later", 1, cwd=str(shop)).ask("totals later").say().save(shop.parent / "claude/projects/shop")
    code, screen = in_a_terminal(["run"], {"Open the report?": "n"}, shop)
    assert (code, sent(server), "--all-sessions" in screen) == (0, {"totals here", "totals later"}, True)
    census("run", "--all-sessions", cwd=shop)
    assert sent(server) == {"totals here", "totals later", "totals in codex"}


@needs_a_terminal
def test_a_no_reads_nothing(shop):
    code, _ = in_a_terminal(["run"], {"Read them?": "n"}, shop)
    assert (code, (shop / "census-study").exists()) == (1, False)


@needs_a_terminal
def test_a_long_history_is_judged_newest_first_and_goes_on_when_asked(shop, server):
    for day in (1, 2):
        chat = Told(f"s{day}", day, cwd=str(shop))
        for number in range(150):
            chat.ask(f"job {day} {number}").say()
        chat.save(shop.parent / "claude/projects/shop")
    _, screen = in_a_terminal(["run"], ANSWERS, shop)
    assert ("the newest 300 of 301 prompts" in screen, "--older" in screen, "totals here" in sent(server)) == (
        True,
        True,
        False,
    )
    census("run", "--older", cwd=shop)
    assert len(sent(server)) == 301


def test_with_no_terminal_nothing_is_sent_or_guessed_and_the_command_is_printed(shop, server):
    done = census("run", "--transcripts", "claude", "--transcripts", "codex", "--project", ".", "--json", cwd=shop)
    answer = json.loads(done.stdout)
    assert (answer["judged"], answer["rate"], answer["fixes"], server.requests) == (False, None, [], [])
    assert "skill:totals" in {use["note"] for use in answer["uses"]}
    assert ("Next: census run --judge" in done.stderr, "with the sessions of Codex" in done.stderr) == (True, True)


def test_a_prompt_that_asks_for_the_census_is_no_row(shop):
    skills = {"totals": "Add up", "blind-census:census": "Runs blind-census"}
    chat = Told("own", skills=skills, cwd=str(shop)).ask("are my skills used?").loads("blind-census:census").say()
    chat.ask("go on").say().save(shop / "t")
    (study := Study(shop / "study")).run(transcripts=shop / "t")
    assert [(row.prompt, "skill:blind-census:census" in row.notes) for row in study.export()] == [("go on", False)]
