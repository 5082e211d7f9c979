"""The judge server finds that a rule applied when the work holds its last word, and was broken after "not"."""

import json
import zipfile
from datetime import timedelta

import pytest

from benchmarks.rules import Scenario, measure
from census import InputError, Study
from reports.sections.report import Contents
from tests.support.catalogues import Told, old_client
from tests.support.claude import START
from tests.support.git import Repository
from tests.support.judge_server import catalogue_in
from tests.support.raters import hand_in_sheet, sheet
from tests.support.studies import amend, census, counts, frozen_from, remote

STANDING = "# Office\n\n- Always write metric\n- Greet visitors from Zanzibar\n"
ADDED = "- Before a push, run the linter\n"


def session(day, text, work, **options):
    return (
        Told(f"s{day}", day, text=text, **options).ask(f"Ship change {day * 7919 % 1000}").shell(f"echo {work}").say()
    )


def history(each=10, broken=(8, 1)):
    """`each` sessions without the added rule, the session that writes it, and `each` with it."""
    before = [session(day, STANDING, "not linter" if day < broken[0] else "linter") for day in range(each)]
    writer = Told("writer", each, text=STANDING).ask("Never again").shell("echo not linter")
    writer.call("Edit", {"file_path": "/work/CLAUDE.md", "old_string": "", "new_string": ADDED}).say()
    after = [
        session(each + 1 + day, STANDING + ADDED, "not linter, metric" if day < broken[1] else "linter, metric")
        for day in range(each)
    ]
    return [*before, writer, *after]


def judged_on_rules(folder, server, sessions, protocol="", **options):
    study = frozen_from(folder, *sessions, protocol=protocol, log=False, catalogue=True, evidence=True, **options)
    study.judge(remote(server), question="rules")
    return study


def turns_sent(server):
    """Passages of the instruction files are sent too, to be sorted and compared."""
    return [row for row in server.rows if "work" in row]


def by_last_word(study, results):
    texts = [rule.text for rule in study.state().written_rules.numbered]
    return {texts[count.number].split()[-1]: count for count in results.rules}


def test_a_rule_is_compared_with_itself_and_the_session_that_wrote_it_is_on_neither_side(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history(each=20, broken=(18, 1)))
    results = study.report()
    linter, metric, unused = (by_last_word(study, results)[word] for word in ("linter", "metric", "Zanzibar"))
    assert (linter.followed, linter.needed, linter.change.absent.k, linter.change.absent.n) == (19, 20, 2, 20)
    assert linter.change.difference.value == pytest.approx(0.85)
    assert (linter.change.finding, linter.prompts, results.written_rules.editing_sessions) == ("better", 20, 1)
    assert (metric.needed, metric.prompts, metric.change) == (20, 41, None)
    assert (unused.needed, unused.prompts, unused.tokens) == (0, 41, len("Greet visitors from Zanzibar") / 4)
    assert (counts(results, "rule_followed"), counts(results, "rule_followed.absent")) == ((39, 40), (2, 20))
    assert study.verify().ok


def test_the_judge_sees_the_same_rules_in_every_period_and_no_date_or_file(tmp_path, server):
    judged_on_rules(tmp_path, server, history())
    (offered,) = {tuple(catalogue_in(request).values()) for request in server.requests} - {()}
    assert [about.split()[-1] for about in offered] == ["metric", "linter", "Zanzibar"]
    assert {key for row in turns_sent(server) for key in row} == {"row", "before", "prompt", "circumstances", "work"}
    assert "2026" not in json.dumps(server.requests)


def test_a_change_in_a_few_sessions_is_not_tested(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history(each=4, broken=(4, 0)))
    results = study.report()
    assert (by_last_word(study, results)["linter"].change.finding, results.written_rules.tested) == ("too_few", 0)


def test_a_rule_with_few_sessions_is_not_tested_beside_one_that_is(tmp_path, server):
    sessions = history(each=20, broken=(18, 1))
    sessions[0].shell("echo not tabs")
    sessions.append(session(50, f"{STANDING}{ADDED}- Indent with tabs\n", "tabs"))
    study = judged_on_rules(tmp_path, server, sessions)
    rules = by_last_word(study, study.report())
    assert (rules["linter"].change.finding, rules["tabs"].change.finding) == ("better", "too_few")


def test_one_breach_in_one_turn_does_not_lead_the_list(tmp_path, server):
    works = ["not Zanzibar", *["not metric"] * 6, *["metric"] * 9]
    study = judged_on_rules(tmp_path, server, [session(day, STANDING, work) for day, work in enumerate(works)])
    assert list(by_last_word(study, study.report())) == ["metric", "Zanzibar"]


def test_two_checkouts_of_a_repository_share_their_rules(tmp_path, server):
    sessions = [session(0, STANDING, "metric", cwd="/one/shop"), session(1, STANDING, "not metric", cwd="/two/shop")]
    rules = judged_on_rules(tmp_path, server, sessions).report().rules
    assert [(count.prompts, count.needed) for count in rules] == [(2, 2), (2, 0)]


def test_a_change_that_only_the_judge_sees_is_undone_by_a_person_s_labels(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history(each=20, broken=(18, 1)))
    assert by_last_word(study, study.report())["linter"].change.finding == "better"
    name = next(rule.name for rule in study.written_rules() if "linter" in rule.text)
    hand_in_sheet(study, [row | {"followed": name} for row in sheet(study, question="rules")], question="rules")
    results = study.report()
    change = by_last_word(study, results)["linter"].change
    assert (change.finding, change.corrected.value) == ("undecided", pytest.approx(0, abs=0.03))
    assert results.best("rule_followed.absent", "all").value == pytest.approx(1, abs=0.03)
    assert study.verify().ok


def test_a_larger_sample_keeps_the_verdicts_of_the_smaller_one(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history(), "[rules]\nsample = 8")
    first = {row["prompt"] for row in turns_sent(server)}
    assert (len(first), study.report().written_rules.eligible) == (8, 21)
    server.requests.clear()
    amend(study, "[rules]\nsample = 14")
    study.judge(remote(server), question="rules")
    assert len(turns_sent(server)) == 6
    assert first.isdisjoint(row["prompt"] for row in turns_sent(server))
    assert study.report().written_rules.judged == 14


def test_a_rule_that_is_left_out_or_sensitive_is_never_sent(tmp_path, server):
    protocol = '[rules]\nexclude = ["metric"]\n[privacy]\nprompts = ["Zanzibar"]'
    study = judged_on_rules(tmp_path, server, history(), protocol)
    assert [rule.text for rule in study.written_rules()] == ["Before a push, run the linter"]
    assert "Zanzibar" not in json.dumps(server.requests)
    assert study.report().written_rules.excluded == 2


def test_a_rule_of_a_subfolder_is_in_force_once_the_client_attaches_it(tmp_path, server):
    chat = Told(text=STANDING).ask("Tidy the root").shell("echo not tabs").say().ask("Tidy the api")
    nested = {"path": "/work/api/CLAUDE.md", "type": "Project", "content": "- Indent with tabs\n"}
    chat.read("/work/api/a.py").add(
        "attachment", attachment={"type": "nested_memory", "path": nested["path"], "content": nested}
    )
    study = judged_on_rules(tmp_path, server, [chat.shell("echo tabs").say()])
    tabs = by_last_word(study, study.report())["tabs"]
    assert (tabs.scoped, tabs.prompts, tabs.followed, tabs.change.absent.k, tabs.change.absent.n) == (
        True,
        1,
        1,
        0,
        1,
    )


def test_rules_that_the_client_did_not_store_are_dated_from_git(tmp_path, server):
    project = Repository(tmp_path / "project")
    project.commit((START - timedelta(days=1)).timestamp(), {"CLAUDE.md": STANDING})
    project.commit((START + timedelta(days=3.5)).timestamp(), {"CLAUDE.md": STANDING + ADDED})
    sessions = [old_client(f"s{day}", day).ask(f"Ship {day}").shell("echo linter").say() for day in range(7)]
    study = judged_on_rules(tmp_path, server, sessions, notes=project.folder / "CLAUDE.md")
    results = study.report()
    assert (counts(results, "rule_followed"), counts(results, "rule_followed.absent")) == ((3, 3), (4, 4))


def test_without_instructions_or_work_the_remedy_is_named(tmp_path, server):
    unknown = frozen_from(tmp_path / "a", old_client().ask("Ship").say(), log=False, catalogue=True, evidence=True)
    with pytest.raises(InputError, match="--notes"):
        unknown.judge(remote(server), question="rules")
    no_work = frozen_from(tmp_path / "b", *history(), log=False, catalogue=True)
    with pytest.raises(InputError, match="--evidence"):
        no_work.judge(remote(server), question="rules")
    assert not server.requests


def test_the_report_quotes_the_breaches_and_points_to_its_fix(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history(each=20, broken=(20, 3)))
    said = " ".join(census("report", "--study", study.path).stdout.split())
    assert "Before a push, run the linter: written rule, broken in 3 of the 20 turns" in said
    assert "census fix rule-" in said
    assert "expected by chance alone" in said
    name = next(rule.name for rule in study.written_rules() if "linter" in rule.text)
    assert sorted(row.session for row in study.export(rule=name)) == ["s21", "s22", "s23"]
    assert "not linter" in (study.path / "reports/report.html").read_text(encoding="utf-8")


def test_a_bundle_verifies_and_holds_no_word_or_name_of_a_rule(tmp_path, server):
    study = judged_on_rules(tmp_path, server, history())
    study.rejudge(remote(server), question="rules")
    study.bundle(tmp_path / "out.zip")
    assert Study(tmp_path / "out.zip").verify().ok
    with zipfile.ZipFile(tmp_path / "out.zip") as bundle:
        everything = b"".join(map(bundle.read, bundle.namelist()))
    private = ["linter", "Zanzibar", "/work", *(rule.name for rule in study.written_rules())]
    assert [text for text in private if text.encode() in everything] == []


def test_a_planted_change_is_recovered():
    measured = measure(Scenario("planted", before=0.4, change=0.45), studies=60)
    assert measured.found >= 0.6
    assert measured.difference == pytest.approx(0.45, abs=0.03)


@pytest.mark.parametrize("scenario", [Scenario("many rules", rules=8), Scenario("weekly looks", looks=3)])
def test_no_change_is_seldom_claimed_however_many_rules_are_tested_and_however_often(scenario):
    assert measure(scenario, studies=40).false_claims <= 0.05


def test_a_description_is_no_rule_and_its_cost_is_told(tmp_path, server):
    study = judged_on_rules(tmp_path, server, [session(0, f"{STANDING}- The office is in Lima\n", "metric")])
    assert [rule.text for rule in study.written_rules(descriptions=True)] == ["The office is in Lima"]
    assert "Lima" not in json.dumps([catalogue_in(request) for request in server.requests])
    assert study.report().written_rules.description_tokens == 6


def test_rules_that_say_the_same_are_one_finding_and_opposites_are_named(tmp_path, server):
    text = "- Always write units metric\n- Write all units metric\n- Indent with tabs\n- Never indent with tabs\n"
    study = judged_on_rules(tmp_path, server, [session(day, text, "not metric") for day in range(3)])
    results = study.report()
    assert (counts(results, "rule_followed"), len(Contents(results).answer.fixes)) == ((0, 3), 1)
    assert "contradicts" in census("report", "--study", study.path).stdout


def test_a_rule_whose_command_failed_is_at_fault_itself_and_an_exception_is_no_breach(tmp_path, server):
    works = ["failed metric", "failed metric", "excused Zanzibar"]
    results = judged_on_rules(tmp_path, server, [session(day, STANDING, one) for day, one in enumerate(works)]).report()
    (fix,) = Contents(results).answer.fixes
    assert (counts(results, "rule_followed"), "The fault is the rule's" in fix.remedy) == ((0, 0), True)


def test_a_new_line_costs_only_the_new_turns_and_its_comparison_is_made_on_request(tmp_path, server):
    sessions = history(each=20, broken=(18, 1))
    study = judged_on_rules(tmp_path, server, sessions[:20])
    for chat in sessions[20:]:
        chat.save(tmp_path / "transcripts")
    server.requests.clear()
    study.freeze()
    study.judge(remote(server), question="rules")
    assert (len(turns_sent(server)), by_last_word(study, study.report())["linter"].change) == (21, None)
    server.requests.clear()
    study.judge(remote(server), question=next(rule.name for rule in study.written_rules() if "linter" in rule.text))
    assert {len(catalogue_in(request)) for request in server.requests} == {1}
    assert by_last_word(study, study.report())["linter"].change.finding == "better"


def test_a_rater_who_marks_the_wrong_rule_does_not_agree(tmp_path, server):
    study = judged_on_rules(tmp_path, server, [session(day, STANDING, "metric") for day in range(25)])
    wrong = next(rule.name for rule in study.written_rules() if "Zanzibar" in rule.text)
    hand_in_sheet(study, [row | {"followed": wrong} for row in sheet(study, question="rules")], question="rules")
    (measured,) = (pair for pair in study.report().agreement if pair.kind == "human")
    assert (measured.agree, measured.kappa <= 0) == (0, True)
