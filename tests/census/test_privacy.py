"""Whichever way a rule was stated and the data were named, the prompt with SALARIES must not be sent."""

import json
import shutil
import subprocess

import pytest

from census import InputError, Study
from census.hooks.entry import respond
from census.hooks.install import install, project_data
from census.population import privacy
from census.protocol.keys import PrivacyTable
from frozen.catalogue import Described
from frozen.private_paths import check_path_pattern
from joins.clients.scan import find_transcripts, read_transcripts
from joins.sessions.timelines import Timeline, timelines
from tests.support.catalogues import Told
from tests.support.claude import Chat, write_lines
from tests.support.git import Repository
from tests.support.studies import amend, frozen_from, new_study, remote

RULES = "[privacy]\npaths = ['/finance/']\n"


def sent(study, server):
    """Which of the two prompts reached the judge, and why rows were withheld."""
    server.requests.clear()
    judged = study.judge(remote(server))
    return [word for word in ("SALARIES", "DRAINS") if word in json.dumps(server.requests)], judged.why_withheld


def private():
    return Chat("a").fire("invoices for SALARIES", "invoices.md").read("/work/finance/pay.csv")


def harmless():
    return Chat("b").fire("invoices for DRAINS", "invoices.md").say()


def hooked(project, *, ended):
    """Both sessions pass through the hook, whose own settings hold the rule. Returns its log."""
    (project / "notes").mkdir(parents=True)
    (project / "notes/invoices.md").write_text("# Invoices\n")
    install(data := project_data(project), [project / "notes"])
    with (project / ".census/hooks.toml").open("a") as file:
        file.write(f"\n{RULES}")
    for chat in (private(), harmless()):
        given = {"session_id": chat.session, "cwd": str(project), "prompt": chat.log[0]["prompt"]}
        given["transcript_path"] = str(chat.save(project / "transcripts"))
        for event in ("UserPromptSubmit", "SessionEnd")[: 1 + ended]:
            respond(data, json.dumps(given | {"hook_event_name": event}).encode())
    return project / ".census/firings.jsonl"


@pytest.mark.parametrize("ended", [True, False])
@pytest.mark.parametrize("fate", ["stays", "is copied", "loses its settings", "is deleted"])
def test_the_hooks_rule_holds_for_a_named_log_and_a_killed_client(tmp_path, server, ended, fate):
    log, study = hooked(project := tmp_path / "project", ended=ended), Study(tmp_path / "study")
    if fate == "is copied":
        log = shutil.copy(log, tmp_path / "copy.jsonl")
    study.freeze(log, project / "transcripts")
    if fate == "loses its settings":
        (project / ".census/hooks.toml").unlink()
    elif fate == "is deleted":
        shutil.rmtree(project)
    assert sent(study, server) == (["DRAINS"], {privacy.BY_PATH: 1})


def test_a_rule_that_the_hook_gains_after_the_freeze_holds_at_sending(tmp_path, server):
    log, study = hooked(project := tmp_path / "project", ended=False), Study(tmp_path / "study")
    settings = project / ".census/hooks.toml"
    study.freeze(log, project / "transcripts")
    settings.write_text(settings.read_text().replace("'/finance/'", "'/finance/', 'invoices'"))
    assert sent(study, server)[0] == []


def test_with_no_transcript_or_unreadable_settings_every_row_is_withheld_with_the_reason(tmp_path, server):
    log, study = hooked(project := tmp_path / "project", ended=False), Study(tmp_path / "study")
    study.freeze(log)
    assert sent(study, server) == ([], {privacy.NO_TRANSCRIPT: 2})
    study.freeze(log, project / "transcripts")
    (project / ".census/hooks.toml").write_text("[privacy\n")
    words, reasons = sent(study, server)
    assert (words, ["not valid TOML" in reason for reason in reasons]) == ([], [True])


def test_excluding_the_snapshot_that_holds_the_transcript_sends_nothing_more(tmp_path, server):
    study = frozen_from(tmp_path, private(), harmless(), protocol=RULES, name="old")
    study.freeze(tmp_path / "log.jsonl", name="new")
    amend(study, f"exclude = ['old']\n{RULES}")
    assert sent(study, server) == (["DRAINS"], {privacy.BY_PATH: 1})


def test_a_session_that_went_on_after_its_transcript_was_frozen_waits_for_the_rest_of_it(tmp_path, server):
    first, second = Chat("a").fire("hello", "a.md").say(), Chat("b").fire("hello", "a.md").say()
    study = frozen_from(tmp_path, first, second, protocol=RULES)
    first.fire("SALARIES", "a.md").read("/work/finance/pay.csv")
    second.fire("DRAINS", "a.md").say()
    study.freeze(write_lines(tmp_path / "log.jsonl", first.log + second.log))
    assert sent(study, server) == ([], {privacy.OLD_TRANSCRIPT: 4})
    assert sent(frozen_from(tmp_path, first, second, protocol=RULES), server) == (["DRAINS"], {privacy.BY_PATH: 2})


def test_an_old_copy_of_a_transcript_cannot_clear_the_rest_of_its_session(tmp_path, server):
    (chat := Chat("a").fire("hello", "a.md").say()).save(tmp_path / "backup")
    harmless().save(tmp_path / "backup")
    chat.wait(minutes=2).fire("SALARIES", "a.md").read("/work/finance/pay.csv")
    study = new_study(tmp_path / "study", RULES)
    study.freeze(write_lines(tmp_path / "log.jsonl", chat.log + harmless().log), tmp_path / "backup")
    assert sent(study, server) == (["DRAINS"], {privacy.OLD_TRANSCRIPT: 2})


def copied(chat, name):
    copy = Chat(name, chat.now)
    named = ({"requestSessionId": chat.session} | row if row["type"] == "assistant" else row for row in chat.rows)
    copy.rows = [row | {"sessionId": name} for row in named]
    return copy


def test_the_forks_of_a_session_that_is_named_as_private_are_withheld(tmp_path, server):
    fork = copied(original := Chat("a").fire("hello", "a.md").say(), "f").prompt("more").say()
    second = copied(fork, "g").fire("SALARIES", "a.md").say()
    study = frozen_from(tmp_path, original, fork, second, harmless(), protocol="[privacy]\nsessions = ['^a$']")
    assert sent(study, server) == (["DRAINS"], {privacy.BY_SESSION: 1, privacy.BY_RELATIVE: 1})


def test_the_fork_of_a_harmless_session_is_sent(tmp_path, server):
    fork = copied(original := Chat("a").fire("hello", "a.md").say(), "f").fire("DRAINS", "a.md").say()
    assert sent(frozen_from(tmp_path, original, fork, protocol=RULES), server) == (["DRAINS"], {})


@pytest.mark.parametrize("frozen", [True, False])
def test_a_session_is_withheld_for_what_it_went_on_to_do_in_the_background(tmp_path, server, frozen):
    later = copied(chat := Chat("a").fire("SALARIES", "a.md").say(), "later").read("/work/finance/pay.csv")
    chat.rows.append({"type": "continued-in", "sessionId": "a", "continuedInSessionId": "later"})
    study = frozen_from(tmp_path, chat, harmless(), *[later] * frozen, protocol=RULES)
    assert sent(study, server) == (["DRAINS"], {privacy.BY_RELATIVE: 1})


@pytest.mark.parametrize("ended", [True, False])
def test_where_the_hooks_rules_are_lost_only_a_session_that_it_saw_end_is_cleared(ended):
    rules = privacy.PrivacyRules(lost="they are gone")
    assert rules.of_session("a", Timeline(ended=ended)) == (None if ended else "they are gone")


@pytest.mark.parametrize(
    ("name", "about", "is_private"),
    [
        ("CLAUDE.md", "For rates, read finance/pay.md.", True),
        ("CLAUDE.md", "Keep out of `finance/`", True),
        ("skill:pay", "Work out a wage", True),
        ("skill:paying", "Ask finance. Or see refinance/a.md", False),
    ],
)
def test_a_rule_or_a_note_is_private_by_a_path_that_it_mentions_or_a_skills_folder(name, about, is_private):
    rules = privacy.PrivacyRules(PrivacyTable(paths=("/finance/", "/skills/pay/")))
    assert rules.is_private_entry(Described(name, about)) == is_private


def test_a_cut_prompt_cannot_be_held_against_a_rule_on_prompts(tmp_path, server):
    row = {"timestamp": "2026-03-02T09:00:00Z", "session_id": "a", "recommended": ["a.md"], "action": "injected"}
    rows = [row | {"event_id": text[0], "trigger_match": text} for text in ("SALARIES".ljust(60, "."), "DRAINS")]
    study = new_study(tmp_path / "study", "[privacy]\nprompts = ['payroll']")
    study.freeze(write_lines(tmp_path / "fires.jsonl", rows))
    assert sent(study, server) == (["DRAINS"], {privacy.CUT_PROMPT: 1})


def test_a_cut_prompt_is_checked_whole_from_a_snapshot_that_is_excluded(tmp_path, server):
    chat = Chat("a").fire("SALARIES".ljust(60, ".") + " payroll", "a.md").fire("DRAINS".ljust(70, "."), "a.md").say()
    cut = {"session_id": "a", "recommended": ["a.md"], "action": "injected"}
    rows = [cut | {"timestamp": r["time"], "event_id": r["id"], "trigger_match": r["prompt"][:60]} for r in chat.log]
    study, log = new_study(tmp_path / "study"), write_lines(tmp_path / "fires.jsonl", rows)
    study.freeze(log, chat.save(tmp_path / "transcripts"), name="old")
    study.freeze(log)
    amend(study, "exclude = ['old']\n[privacy]\nprompts = ['payroll']")
    assert sent(study, server) == (["DRAINS"], {privacy.BY_PROMPT: 1})


def test_what_another_study_withholds_stays_withheld_where_it_is_taken_in(tmp_path, server):
    laptop, team = frozen_from(tmp_path, private(), harmless()), Study(tmp_path / "team")
    team.freeze(laptop.path)
    amend(laptop, RULES)
    team.freeze()
    assert sent(team, server) == (["DRAINS"], {privacy.BY_OTHER_STUDY: 1})


@pytest.mark.parametrize("log_is_frozen", ["there", "here"])
def test_what_another_study_withholds_stays_withheld_under_another_id(tmp_path, server, log_is_frozen):
    laptop, team = frozen_from(tmp_path, private(), harmless(), protocol=RULES, log=False), Study(tmp_path / "team")
    log = write_lines(tmp_path / "log.jsonl", private().log + harmless().log)
    if log_is_frozen == "there":
        laptop.freeze(log, name="logged")
        team.freeze(laptop.path)
        amend(team, "exclude = ['logged']")
    else:
        team.freeze([laptop.path, log])
    assert sent(team, server) == (["DRAINS"], {privacy.BY_OTHER_STUDY: 1})


def test_a_firing_that_this_study_has_without_its_id_counts_once_and_is_withheld_as_there(tmp_path, server):
    laptop, team = frozen_from(tmp_path, private(), harmless(), protocol=RULES, evidence=True), Study(tmp_path / "team")
    team.freeze(write_lines(tmp_path / "bare.jsonl", [row | {"id": None} for row in private().log + harmless().log]))
    ids = [row.id for row in team.export()]
    assert [team.freeze(laptop.path).new for _ in range(2)] == [True, False]
    assert ([row.id for row in team.export()], team.verify().ok) == (ids, True)
    assert sent(team, server) == (["DRAINS"], {privacy.BY_OTHER_STUDY: 1})
    assert team.state().population.evidence.keys() < set(ids)


def test_a_note_that_another_catalogue_study_withholds_stays_out_of_the_catalogue(tmp_path, server):
    chat = Told(skills={"pay": "Work out SALARIES", "pipes": "Clear DRAINS"}).ask("Go on").say()
    laptop = frozen_from(tmp_path, chat, log=False, protocol="[privacy]\nprompts = ['SALARIES']")
    (team := Study(tmp_path / "team")).freeze(laptop.path)
    assert sent(team, server)[0] == ["DRAINS"]
    with pytest.raises(InputError, match="sensitive"):
        team.bundle(tmp_path / "team.zip", with_text=True)


def test_a_note_that_mentions_a_private_path_is_left_out_of_the_catalogue(tmp_path, server):
    chat = Told(skills={"pay": "SALARIES from finance/pay.csv", "pipes": "Clear DRAINS"}).ask("Go on").say()
    assert sent(frozen_from(tmp_path, chat, log=False, protocol=RULES), server) == (["DRAINS"], {})


def test_no_evidence_is_frozen_for_a_sensitive_row(tmp_path):
    study = frozen_from(tmp_path, private().say("Ana earns 900."), harmless(), protocol=RULES, evidence=True)
    held = b"".join(path.read_bytes() for path in study.path.glob("frozen/*/*"))
    assert (b"Done." in held, b"Ana earns" in held) == (True, False)


FIRST_GITIGNORE = "# Prompts, reasons, note names, paths and session ids. `census bundle` packs\n/frozen/*/*\n"


@pytest.mark.parametrize("gitignore", [None, FIRST_GITIGNORE, "*.pyc"], ids=["new", "of 1.0.0", "a project's own"])
def test_git_add_takes_no_private_text_from_a_study(tmp_path, server, gitignore):
    repository = Repository(tmp_path / "study")
    if gitignore:
        (repository.folder / ".gitignore").write_text(gitignore)
    study = frozen_from(tmp_path, private(), harmless(), protocol=RULES)
    study.run(options=remote(server))
    for name in ("paper.pdf", "paper.aux", "paper.log"):
        (study.path / "reports" / name).write_text("invoices.md")
    (study.path / "mine.py").write_text("")
    repository.git("add", ".")
    listed = subprocess.run(["git", "ls-files"], cwd=study.path, capture_output=True, text=True, check=True)
    names = listed.stdout.splitlines()
    held = b"".join((study.path / name).read_bytes() for name in names)
    assert [
        word for word in ("finance", "invoices", "SALARIES", "DRAINS", str(tmp_path)) if word.encode() in held
    ] == []
    assert {"ledger.jsonl", "reports/results.json", "judging/relevance-1/verdicts.jsonl"} <= set(names)
    assert ("mine.py" in names) == (gitignore == "*.pyc")


def touched(pattern, chat, tmp_path):
    sessions = timelines(read_transcripts(find_transcripts([chat.save(tmp_path)])))
    return privacy.PrivacyRules(PrivacyTable(paths=(pattern,))).of_session("a", sessions["a"]) == privacy.BY_PATH


@pytest.mark.parametrize(
    ("pattern", "private_path", "other_path"),
    [
        ("~/finance", "/home/ana/finance/pay.csv", "/home/ana/shop/finance.md"),
        ("$HOME/finance/", "/Users/ana/finance/pay.csv", "/srv/finance/pay.csv"),
        ("/home/ana/finance", "~/finance/pay.csv", "~/shop/pay.csv"),
        ("/finance/*.csv", "/work/finance/pay.csv", "/work/finance/pay.md"),
        ("*.key", "/work/a.key", "/work/a.keyboard.md"),
        ("**/hr/**/*.{csv,xlsx}", "/work/hr/2026/may/pay.xlsx", "/work/chr/pay.xlsx"),
        ("^finance/", "/work/finance/pay.csv", "/work/src/finance/pay.py"),
        ("^/finance/", "/work/.claude/worktrees/x/finance/pay.csv", "/work/src/finance/pay.py"),
        ("./finance/", "/work/finance/pay.csv", "/work/refinance/pay.csv"),
        (r"D:\finance\tax", r"D:\finance\tax\pay.csv", r"D:\shop\pay.csv"),
        ("Clients (old)/", "/work/Clients (old)/a.md", "/work/Clients/a.md"),
        (r"pay\d+\.csv$", "/work/pay12.csv", "/work/pay.csv"),
    ],
)
def test_a_path_pattern_means_what_its_writer_meant(tmp_path, pattern, private_path, other_path):
    check_path_pattern(pattern, "paths")
    found = [
        touched(pattern, Chat("a").prompt("go").read(path), tmp_path / str(place))
        for place, path in enumerate((private_path, other_path))
    ]
    assert found == [True, False]


@pytest.mark.parametrize("pattern", ["$DATA/finance", "%APPDATA%/pay", "!public/", "C:\finance", "(finance"])
def test_a_path_pattern_that_cannot_be_honoured_is_refused(pattern):
    with pytest.raises(InputError, match="paths"):
        check_path_pattern(pattern, "paths")


@pytest.mark.parametrize(
    ("tool", "given", "output", "reached"),
    [
        ("Bash", {"command": "cat fin*/pay.csv"}, "900", True),
        ("Bash", {"command": "python load.py /work/*/pay.csv"}, "900", True),
        ("Bash", {"command": "cat $HOME/finance/pay.csv"}, "900", True),
        ("Bash", {"command": "cat src/*.go docs/*"}, "package a", False),
        ("Bash", {"command": "grep -r Ana ."}, "./src/a.go:// Ana\n./finance/pay.csv:Ana,900", True),
        ("Bash", {"command": "grep -r Ana ."}, "./src/a.go:// Ana", False),
        ("Grep", {"pattern": "Ana"}, "Found 1 file\nfinance/May pay.csv", True),
        ("Glob", {"pattern": "**/*.csv"}, "/work/finance/pay.csv", True),
    ],
)
def test_a_path_that_a_wildcard_or_a_search_reached_is_touched(tmp_path, tool, given, output, reached):
    assert touched("/finance/", Chat("a").prompt("go").call(tool, given, output), tmp_path) == reached


def test_work_that_could_repeat_a_sensitive_prompt_or_that_matches_is_not_sent(tmp_path, server):
    rule = "- Never force-push."
    later = Told("a", text=rule).ask("First").say("BEFORE it").ask("Her salary is 91000").say().ask("Note it")
    unasked = Told("b", text=rule).ask("Sum it up").say("The salary is 77000")
    chats = later.say("Noted 91000"), unasked
    study = frozen_from(tmp_path, *chats, log=False, evidence=True, protocol="[privacy]\nprompts = ['salary']")
    study.judge(remote(server), question="rules")
    assert [word for word in ("BEFORE", "91000", "77000") if word in json.dumps(server.requests)] == ["BEFORE"]


def test_a_bundle_with_text_is_refused_for_work_that_matches(tmp_path):
    chat = Told(skills={"pipes": "Clear drains"}).ask("Sum it up").say("The salary is 77000")
    study = frozen_from(tmp_path, chat, log=False, evidence=True, protocol="[privacy]\nprompts = ['salary']")
    with pytest.raises(InputError, match="sensitive"):
        study.bundle(tmp_path / "b.zip", with_text=True)
