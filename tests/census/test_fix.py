"""`census fix`. The prompts are run again by a stand-in here; tests/real runs them in the real client."""

import json
import subprocess
from datetime import UTC, datetime
from functools import partial

import pytest

from census import InputError, Stopped, Study
from census.fixing.triggers import conditions_met_by
from census.hooks import client_settings
from census.hooks.trigger import meets
from joins.acts import Act
from joins.clients.claude.rerun import ClaudePrompt
from tests.support.catalogues import Told
from tests.support.claude import START
from tests.support.git import write_files
from tests.support.judge_server import by_stem
from tests.support.reports import first_screen
from tests.support.studies import census, contents, frozen_from, remote

SKILLS = {"golang": "Apply to any Go file", "totals": "Add up an invoice", "slides": "Make a deck"}
TOTALS = ".claude/skills/totals/SKILL.md"
TOMORROW = (datetime.now(UTC) - START).days + 2


@pytest.fixture
def shop(tmp_path):
    files = {
        f".claude/skills/{name}/SKILL.md": f"---\r\ndescription: {about}\r\n---\r\nTEXT OF {name}\r\n"
        for name, about in SKILLS.items()
    }
    return write_files(tmp_path / "shop", files)


@pytest.fixture
def session(shop):
    return lambda day, **options: Told(
        f"s{day}", day, **{"skills": SKILLS, "index": None, "text": None} | options, cwd=str(shop)
    )


@pytest.fixture
def judged(tmp_path, server):
    def decide(row):
        edits_go = any(act.endswith(".go") for act in row.get("acts", ()))
        return {"relevant": ["skill:golang"]} if edits_go else by_stem(row)

    def judged(sessions, **options):
        server.decide = decide
        study = frozen_from(tmp_path, *sessions, log=False, **options)
        study.run(options=remote(server))
        return study

    return judged


def editing(session, shop, day):
    path = f"{shop}/part{day}.{'go' if day % 3 else 'py'}"
    return session(day).ask(f"Mend {day}").call("Edit", {"file_path": path, "old_string": "a", "new_string": "b"}).say()


@pytest.fixture
def go_study(judged, session, shop):
    return judged(editing(session, shop, day) for day in range(30))


def test_a_trigger_is_scored_on_other_sessions_and_applied_and_undone_to_the_byte(go_study, shop, server, tmp_path):
    write_files(shop, {".claude/settings.local.json": '{\r\n\t"model":  "mine"\r\n}'})
    before, asked = contents(shop), len(server.requests)
    remedy = go_study.fix()
    assert (remedy.name, remedy.facts["conditions"], remedy.proof) == ("skill:golang", ["edited *.go"], "holds")
    assert [(rate.k, rate.n) for rate in remedy.rates.values()] == [(10, 10), (10, 10)]
    assert (contents(shop), len(server.requests)) == (before, asked)
    go_study.apply_fix(remedy)
    assert '\t"model":  "mine"' in (shop / ".claude/settings.local.json").read_text()
    go_study.bundle(tmp_path / "b.zip")
    assert (go_study.verify().ok, Study(tmp_path / "b.zip").verify().ok) == (True, True)
    go_study.undo_fix()
    assert contents(shop) == before


def test_a_program_stands_for_all_of_its_subcommands():
    acts = ("ran tracker", "ran tracker create", "ran trackers")
    assert [meets(act, "ran tracker") for act in acts] == [True, True, False]
    assert [meets(act, "ran tracker create") for act in acts] == [False, True, False]
    conditions = [list(conditions_met_by(Act("ran", subject))) for subject in ("tracker create", "a script")]
    assert conditions == [["ran tracker create", "ran tracker"], ["ran a script"]]


def test_a_trigger_comes_before_the_edit_even_where_a_later_command_tells_more_turns(judged, session, shop):
    chats = [session(day).ask(f"golang {day}") for day in range(24)]
    for day, chat in enumerate(chats):
        if day % 4:
            chat.call("Write", {"file_path": f"{shop}/f{day}.go", "content": "x"})
        chat.shell("go test").say().ask("thanks").say()
    assert judged(chats).fix().facts["conditions"] == ["edited *.go", "ran go test"]


def test_the_trigger_gives_the_text_once_and_again_after_a_compaction(go_study, shop):
    go_study.apply_fix(go_study.fix())
    hooks = client_settings.read(shop / ".claude/settings.local.json")["hooks"]

    def hook(event, path=""):
        payload = {
            "hook_event_name": event,
            "session_id": str(shop),
            "tool_name": "Write",
            "tool_input": {"file_path": f"{shop}/{path}"},
        }
        done = subprocess.run(
            hooks[event][0]["hooks"][0]["command"],
            shell=True,
            input=json.dumps(payload),
            capture_output=True,
            text=True,
            check=True,
        )
        return "TEXT OF golang" in done.stdout

    write = partial(hook, "PreToolUse")
    assert [write("a.py"), write("a.go"), write("b.go"), hook("SessionStart"), write("c.go")] == [
        False,
        True,
        False,
        False,
        True,
    ]


def test_later_runs_report_what_followed_a_fix(go_study, session, shop, server, tmp_path):
    go_study.apply_fix(go_study.fix())
    for day in range(TOMORROW, TOMORROW + 30):
        editing(session, shop, day).loads("golang").say().save(tmp_path / "transcripts")
    go_study.run(options=remote(server))
    assert "seen in 0 of 20 turns before, and in 20 of 20 since. That is a clear gain." in first_screen(go_study)


def test_an_edit_by_hand_is_noticed_and_reported_in_the_same_way(judged, session):
    reworded = SKILLS | {"totals": "Use for any sum"}
    sessions = [session(day).ask(f"totals {day}").say() for day in range(3)]
    study = judged([*sessions, session(9, skills=reworded).ask("totals now").loads("totals").say()])
    assert "seen in 0 of 3 turns before, and in 1 of 1 since. It is too early to tell." in first_screen(study)


def test_a_file_that_changed_after_its_diff_was_shown_is_left_alone(go_study, shop):
    census("fix", "--study", go_study.path)
    before = contents(write_files(shop, {".claude/settings.local.json": "{}"}))
    done = census("fix", "--apply", "--yes", "--study", go_study.path)
    assert (done.returncode, "has changed" in done.stderr, contents(shop)) == (2, True, before)


def test_a_dead_link_is_pointed_to_the_file_that_moved(judged, session, shop):
    text = "Be brief.\n\nBefore a deploy, read docs/deploy.md.\n"
    write_files(shop, {"CLAUDE.md": text, "guides/deploy.md": "Slowly."})
    study = judged([session(0, text=text).ask("deploy").say()])
    study.apply_fix(remedy := study.fix())
    assert (remedy.kind, (shop / "CLAUDE.md").read_text()) == ("repair", text.replace("docs/", "guides/"))


def test_front_matter_that_the_client_cannot_read_gets_its_quotes(judged, session, shop):
    write_files(shop, {TOTALS: "---\ndescription: [Sums] of invoices\nname: 'open\n---\n"})
    remedy = judged([session(0).ask("go").say()]).fix("totals")
    assert (remedy.kind, remedy.facts["flaw"]) == ("repair", "bad_front_matter")


@pytest.fixture
def agent(monkeypatch):
    """It loads `totals` for the prompts that its `loads` picks, given the description."""

    def run(past, wording, decide):
        run.made += 1
        if run.made == run.killed_at:
            raise KeyboardInterrupt
        if run.loads(wording.wanted, past._content):
            decide("Skill", {"skill": "totals"})

    run.made, run.killed_at = 0, None
    run.loads = lambda text, prompt: "always" in text or ("any sum" in text and "totals" in prompt)
    monkeypatch.setattr(ClaudePrompt, "run", run)
    monkeypatch.setattr(ClaudePrompt, "rehearse", lambda past, wording: None)
    monkeypatch.setattr(ClaudePrompt, "check_ready", classmethod(lambda kind: None))
    return run


@pytest.fixture
def sums(judged, session):
    prompts = ("totals", "totals", "slides", "hello")
    return judged(session(day).ask(f"{prompts[day % 4]} {day}").say() for day in range(32))


def agreed(study, description=None):
    return study.fix("totals", description=description, confirm=lambda plan: True)


def test_a_better_description_holds_and_changes_only_its_own_line(sums, agent, shop):
    remedy = agreed(sums, "Use for any sum: always")
    assert (remedy.proof, remedy.rates["unneeded_after"].k) == ("does not hold", 16)
    with pytest.raises(InputError, match="not applied"):
        sums.apply_fix(remedy)
    remedy = agreed(sums, "Use for any sum")
    assert (remedy.proof, [rate.k for rate in remedy.rates.values()]) == ("holds", [0, 16, 0, 0])
    assert remedy.facts["level"] > 0.99  # The second try must clear a higher bar.
    sums.apply_fix(remedy)
    assert (shop / TOTALS).read_bytes() == b"---\r\ndescription: Use for any sum\r\n---\r\nTEXT OF totals\r\n"


def test_a_wording_that_changes_nothing_cannot_be_told_from_the_old(sums, agent):
    assert agreed(sums, "Sums").proof == "cannot tell"


def test_nothing_runs_unasked_and_a_killed_rerun_goes_on_where_it_was(sums, agent):
    with pytest.raises(Stopped, match="Nothing was sent or run"):
        sums.fix("totals", description="Use for any sum")
    assert agent.made == 0
    agent.killed_at = 20
    with pytest.raises(KeyboardInterrupt):
        agreed(sums, "Use for any sum")
    assert (agreed(sums, "Use for any sum").proof, agent.made) == ("holds", 2 * 32 + 1)


def test_a_draft_is_made_from_some_sessions_and_scored_on_the_others(sums, agent, server, monkeypatch):
    shaped_by, rerun = [], set()

    def draft(request):
        shaped_by.extend(example[-1] for example in json.loads(request["messages"][0]["content"])[0]["missed"])
        return {"stop": "end_turn", "model": "m", "usage": (1, 1), "text": '{"reason": "", "text": "Use for any sum"}'}

    monkeypatch.setattr(server, "reply", draft)
    agent.loads = lambda text, prompt: rerun.add(prompt)
    remedy = agreed(sums)
    assert (len(shaped_by), remedy.rates["after"].n, rerun.isdisjoint(shaped_by)) == (8, 8, True)
    assert "+description: Use for any sum" in remedy.diff


RULES = "- Never push with --force, please\n- Always run the linter\n"


def test_a_rule_that_a_command_breaks_gets_a_backtested_hook_rule_and_one_left_undone_gets_none(judged, session, shop):
    def work(day):
        chat = session(day, text=RULES).ask(f"Ship {day}").shell("git push --force" if day % 2 else "git push")
        return chat.say("not please" * (day % 2) + " not linter" * (day % 3 == 0))

    study = judged(map(work, range(40)), evidence=True)
    names = {rule.text.split()[-1]: rule.name for rule in study.written_rules()}
    assert "No pattern can enforce it" in study.fix(names["linter"]).what
    remedy = study.fix(names["please"])
    assert ("force" in remedy.facts["pattern"], remedy.facts["good_acts_refused"]) == (True, 0)
    assert remedy.rates["recall"].k == remedy.rates["recall"].n == 10
    study.apply_fix(remedy)
    assert "A hook already covers it" in study.fix(names["please"]).what
